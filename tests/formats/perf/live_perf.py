"""Fresh recordings of Linux perf, against `perf report`."""

import itertools
import re
import subprocess
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

from harness import FORMATS_DIR, need, quote, rows

NS_PER_MS = 1e6
ROUNDING = 0.0051  # of a percentage with two decimals
CALL_GRAPHS = {"fp": ["-g"], "dwarf": ["--call-graph", "dwarf"], "none": []}


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module", params=CALL_GRAPHS)
def recording(request, tmp_path_factory):
    need("perf", "cc")
    place = tmp_path_factory.mktemp("perf")
    source = FORMATS_DIR / "perf" / "record" / "mill.c"
    run("cc", "-O0", "-g", "-fno-omit-frame-pointer", "-pthread", source, "-o", place / "mill")
    data = place / "perf.data"
    options = ["-e", "cpu-clock", "-F", "999", "-N", "-d", "--sample-cpu", "-o", data]
    try:
        run("perf", "record", *options, *CALL_GRAPHS[request.param], place / "mill", "50")
    except subprocess.CalledProcessError as failure:
        pytest.skip(f"perf cannot record here: {failure.stderr.strip()}")
    return data


def script(data, *options):
    path = data.with_name("script")
    path.write_text(run("perf", "script", "-i", data, *options))
    return quote(path)


def report(data, *options):
    """The rows of `perf report`, without those of bare addresses, which `perf script` lumps."""
    text = run("perf", "report", "-i", data, "--stdio", "-g", "none", "-t", "|", *options)
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    table = [[cell.strip() for cell in line.split("|")] for line in lines]
    return [(*row[:-1], row[-1][4:]) for row in table if not row[-1][4:].startswith("0x")]


def reported_self(data, *options):
    periods = Counter()
    for period, name in report(data, "--no-children", "--no-inline", "-F", "period,sym", *options):
        periods[name] += int(period)
    return periods


def test_self_equals_perf_report(recording):
    source = script(recording, "--no-inline")
    found = rows(
        f"SELECT name, round(sum(self) * {NS_PER_MS}) FROM nodes({source})"
        " WHERE self > 0 AND name != '[unknown]' GROUP BY name"
    )
    assert dict(found) == reported_self(recording)
    assert {"grind", "sift"} <= dict(found).keys()


def sliced_self(source, options):
    return dict(
        rows(
            f"SELECT name, round(sum(self) * {NS_PER_MS}) FROM nodes({source}, '{options}')"
            " WHERE self > 0 AND name != '[unknown]' GROUP BY name"
        )
    )


def test_a_thread_equals_perf_report(recording):
    source = script(recording, "--no-inline")
    tids = set(run("perf", "script", "-i", recording, "-F", "tid").split())
    assert len(tids) > 1
    for tid in tids:
        # perf filters rows and not samples, so the thread must be among the keys of a row.
        fields = ["--no-children", "--no-inline", "-s", "pid,sym", "-F", "period,pid,sym"]
        theirs = Counter()
        for period, _, name in report(recording, *fields, "--tid", tid):
            theirs[name] += int(period)
        assert sliced_self(source, f"tid={tid}") == theirs


def test_a_window_equals_perf_report(recording):
    source = script(recording, "--no-inline", "--ns")
    printed = run("perf", "script", "-i", recording, "--ns", "-F", "time")
    times = sorted(Decimal(time.rstrip(":")) for time in printed.split())
    start, end = times[len(times) // 4], times[len(times) // 2]
    # perf's end is inside its window.
    theirs = reported_self(recording, "--time", f"{start},{end - Decimal('1e-9')}")
    window = f"from={(start - times[0]) * 1000} to={(end - times[0]) * 1000}"
    assert theirs
    assert sliced_self(source, window) == theirs


@pytest.mark.parametrize("inlining", ["--inline", "--no-inline"])
def test_total_equals_perf_report(recording, inlining):
    if "\t" not in run("perf", "script", "-i", recording):
        table = report(recording, "-F", "overhead,sym")
    else:
        table = report(recording, "--children", inlining, "-s", "sym")
    source = script(recording, inlining)
    printed = recording.with_name("script").read_text()
    # With --inline, perf can give a symbol two rows, which may or may not share their samples.
    shares = defaultdict(list)
    for row in table:
        name = row[-1].split()[0]  # without "(inlined)"
        # Where a leaf has another name in the debug information, `perf script` prints only that.
        if f" {name}+" in printed:
            shares[name].append(float(row[0].removesuffix("%")))
    found = rows(
        f"SELECT name, sum(total_pct) FROM nodes({source}) WHERE name != '[unknown]' GROUP BY name"
    )
    assert {"grind", "sift"} <= shares.keys()
    assert dict(found).keys() == shares.keys()
    for name, pct in found:
        pcts = shares[name]
        assert max(pcts) - ROUNDING <= pct <= sum(pcts) + ROUNDING * len(pcts), name


def test_lines_equal_perf_report(recording):
    # Only our own program's samples, which spares perf the look-ups that it can die of.
    only = ["--no-inline", "--dsos", "mill"]
    source = script(recording, *only, "--max-stack", "1", "-F", "+srcline")
    options = ["--stdio", "-g", "none", "--no-children", "-s", "srcline", "-F", "period,srcline"]
    text = run("perf", "report", "-i", recording, *only, *options)
    theirs = Counter()
    for period, line in re.findall(r"(?m)^ *(\d+) +mill\.c:(\d+)", text):
        theirs[int(line)] += int(period)
    ours = rows(
        f"SELECT line, round(sum(self) * {NS_PER_MS}) FROM lines({source})"
        " WHERE self > 0 AND file = 'mill.c' AND line GROUP BY line"
    )
    assert len(ours) > 1
    assert dict(ours) == theirs


def field_choices():
    optional = ["comm", "pid,tid", "cpu", "time", "period", "event"]
    for size in range(len(optional) + 1):
        for chosen in itertools.combinations(optional, size):
            yield ",".join([*chosen, "ip", "sym"])
    yield from ["tid,ip,sym,dso", "comm,tid,ip,sym,symoff", "comm,tid,period,ip,sym"]
    # With +srcline, perf 6.1 itself dies of SIGPIPE on some recordings; fixtures cover that field.
    yield from ["+addr", "+misc", "+insn,+insnlen", "+data_src", "+srccode", "+flags"]


def test_every_choice_of_fields_gives_the_same_samples(recording):
    columns = {"comm": "thread", "tid": "tid", "cpu": "labels ->> 'cpu'", "time": "time"}
    default = f"samples({quote(recording.with_name('default'))})"
    recording.with_name("default").write_text(run("perf", "script", "-i", recording, "--no-inline"))
    for fields in field_choices():
        source = script(recording, "--no-inline", "-F", fields)
        kept = [sql for field, sql in columns.items() if field in fields or "+" in fields]
        query = f"SELECT {', '.join(['stack', *kept])} FROM {{}} WHERE depth > 0"
        assert rows(query.format(f"samples({source})")) == rows(query.format(default)), fields
        assert rows(f"SELECT message FROM problems({source})") == [], fields
