"""Fresh recordings of Linux perf, read as they are, against `perf report` and `perf script`."""

import subprocess
from collections import Counter

import pytest

from harness import FORMATS_DIR, need, quote, rows

NS_PER_MS = 1e6
WAYS = {
    "flat": [],
    "frame pointers": ["-g"],
    "compressed": ["-g", "-z", "-m", "8"],
    "build-ids in mappings": ["-g", "--buildid-mmap"],
    "pipe": ["-g"],
    "dwarf": ["--call-graph", "dwarf"],
    "compressed dwarf": ["--call-graph", "dwarf", "-z"],
}


def run(*command):
    return subprocess.run(command, capture_output=True, check=True).stdout


@pytest.fixture(scope="module", params=WAYS)
def recording(request, tmp_path_factory):
    need("perf", "cc")
    place = tmp_path_factory.mktemp("perf-data")
    frames = "-fomit-frame-pointer" if "dwarf" in request.param else "-fno-omit-frame-pointer"
    source = FORMATS_DIR / "perf-data" / "record" / "kiln.c"
    run("cc", "-O1", frames, "-pthread", source, "-o", place / "kiln")
    data = place / "perf.data"
    is_pipe = request.param == "pipe"
    options = ["-N", "-e", "cpu-clock:u", "-F", "999", "-o", "-" if is_pipe else data]
    try:
        output = run("perf", "record", *options, *WAYS[request.param], place / "kiln")
    except subprocess.CalledProcessError as failure:
        pytest.skip(f"perf cannot record here: {failure.stderr.decode().strip()}")
    if is_pipe:
        data.write_bytes(output)
    return data


def test_self_costs_are_those_of_perf_report(recording):
    options = ["--stdio", "--no-children", "-g", "none", "-t", "|", "-F", "period,sym"]
    expected = Counter()
    for line in run("perf", "report", "-i", recording, *options).decode().splitlines():
        period, _, symbol = line.partition("|")
        if "[.] kiln_" in symbol:
            expected[symbol.split()[1]] += int(period) / NS_PER_MS
    query = f"SELECT name, self FROM nodes({quote(recording)}) WHERE name GLOB 'kiln_*' AND self"
    assert expected["kiln_fire"] > 0
    assert dict(rows(query)) == pytest.approx(dict(expected))


def test_threads_and_stacks_are_those_of_perf_script(recording):
    text = recording.with_name("script")
    fields = "comm,pid,tid,time,period,event,ip,sym,dso"
    text.write_bytes(run("perf", "script", "-i", recording, "--no-inline", "--ns", "-F", fields))

    def in_own_code(path):
        """perf ends some stacks in a frame that is nowhere."""
        query = "SELECT thread, pid, tid, time, value, replace(stack, '[unknown];', '') "
        return rows(f"{query} FROM samples({quote(path)}) WHERE name GLOB 'kiln_*' ORDER BY 4, 3")

    expected = in_own_code(text)
    assert len({row[1:3] for row in expected}) == 3
    for (*ours, stack), (*theirs, their_stack) in zip(
        in_own_code(recording), expected, strict=True
    ):
        assert ours == theirs
        # After an exec, perf's unwinder can stop early.
        is_cut_short = ";main;kiln_stack" in stack and stack.endswith(f";{their_stack}")
        assert stack == their_stack or is_cut_short
