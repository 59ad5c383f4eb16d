"""Fresh recordings of callgrind, cachegrind and Xdebug, against Valgrind's own scripts."""

import re
import subprocess
from collections import Counter

import pytest

from harness import FORMATS_DIR, each_version, need, quote, rows

PROGRAMS = FORMATS_DIR / "callgrind" / "record"
ROW = re.compile(r"^ *([\d,]+|\.) +(?:\([ \d.%,-]+\) +)?(\S.*?)(?: \[[^\]]*\])?$", re.MULTILINE)


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture(params=each_version("valgrind"))
def valgrind(request):
    need(request.param)
    return request.param


@pytest.fixture(scope="module")
def kiln(tmp_path_factory):
    need("gcc", "callgrind_annotate")
    program = tmp_path_factory.mktemp("kiln") / "kiln"
    run("gcc", "-g", "-O0", "-pthread", PROGRAMS / "kiln.c", "-o", program)
    return program


def annotate(profile, event, *flags):
    """The cost of each (file, function). The script has a row for each inlined file too."""
    # From an empty directory, since the script shortens the paths below the current one.
    empty = profile.parent / "empty"
    empty.mkdir(exist_ok=True)
    command = ["callgrind_annotate", "--threshold=100", "--auto=no", f"--show={event}"]
    command += [f"--sort={event}", *flags, profile]
    report = subprocess.run(command, cwd=empty, check=True, capture_output=True, text=True).stdout
    costs = {}
    for cost, place in ROW.findall(report.split("file:function")[1]):
        file, name = re.fullmatch("(php:internal|[^:]*):(.*)", place).groups()
        costs[file, name] = 0 if cost == "." else int(cost.replace(",", ""))
    return costs


def nodes(profile, event):
    columns = "coalesce(file, '???'), name, self, total"
    return rows(f"SELECT {columns} FROM nodes({quote(profile)}, 'metric={event}')")


def by_name(costs):
    sums = Counter()
    for name, cost in costs:
        sums[name] += cost
    return +sums


def check_self(profile, event, scale=1):
    ours = by_name((name, round(cost * scale)) for _, name, cost, _ in nodes(profile, event))
    assert ours
    assert ours == by_name((name, cost) for (_, name), cost in annotate(profile, event).items())
    assert rows(f"SELECT message FROM problems({quote(profile)})") == []


def check_totals(profile, event, scale=1, slack=0):
    """Under recursion the script counts work many times. Elsewhere we differ only by the cap."""
    source = f"{quote(profile)}, 'metric={event}'"
    [(whole,)] = rows(f"SELECT total FROM profiles({source})")
    recursive = rows(
        f"""SELECT name FROM nodes({source}) WHERE extra ->> 'cycle'
            UNION SELECT caller FROM edges({source}) WHERE caller_id = callee_id"""
    )
    theirs = annotate(profile, event, "--inclusive=yes")
    ours = nodes(profile, event)
    places = Counter((file, name) for file, name, _, _ in ours)
    for file, name, _, total in ours:
        expected = min(theirs.get((file, name), 0), round(whole * scale))
        if (name,) in recursive or places[file, name] > 1:
            assert round(total * scale) <= expected + slack, name
        elif name.startswith("clone"):  # a new thread starts inside it, with no call to it
            assert total >= expected
        else:
            assert abs(round(total * scale) - expected) <= slack, name


@pytest.mark.parametrize(
    ("flags", "events"),
    [
        ([], ["Ir"]),
        (["--dump-instr=yes", "--collect-jumps=yes", "--cache-sim=yes"], ["Ir", "Dw", "D1mr"]),
        (["--compress-strings=no", "--compress-pos=no", "--separate-callers=2"], ["Ir"]),
    ],
)
def test_callgrind(valgrind, kiln, tmp_path, flags, events):
    profile = tmp_path / "out"
    run(valgrind, "--tool=callgrind", f"--callgrind-out-file={profile}", *flags, kiln, "thread")
    for event in events:
        check_self(profile, event)
        check_totals(profile, event)


def test_parts_add_up_to_the_single_dump(valgrind, kiln, tmp_path):
    """The script reads one part only."""
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    command = [valgrind, "--tool=callgrind", "--toggle-collect=work"]
    flags = ["--separate-threads=yes", "--combine-dumps=yes", "--dump-after=fib"]
    run(*command, f"--callgrind-out-file={whole}", kiln, "thread")
    run(*command, f"--callgrind-out-file={parts}", *flags, kiln, "thread")
    check_self(whole, "Ir")
    assert {row for row in nodes(parts, "Ir") if row[2]} == {
        row for row in nodes(whole, "Ir") if row[2]
    }


def test_cachegrind(valgrind, kiln, tmp_path):
    profile = tmp_path / "out"
    run(valgrind, "--tool=cachegrind", "--cache-sim=yes", f"--cachegrind-out-file={profile}", kiln)
    for event in ["Ir", "D1mw"]:
        check_self(profile, event)


def test_xtree(valgrind, tmp_path):
    need("gcc")
    source = tmp_path / "keep.c"
    source.write_text("#include <stdlib.h>\nint main(void) { return !malloc(1000); }\n")
    run("gcc", "-g", "-O0", source, "-o", tmp_path / "keep")
    profile = tmp_path / "out.kcg"
    flags = ["--tool=massif", f"--massif-out-file={tmp_path / 'massif'}", "--xtree-memory=full"]
    run(valgrind, *flags, f"--xtree-memory-file={profile}", tmp_path / "keep")
    for metric, unit, total in [("curB", "bytes", 1000), ("totBk", "count", 1)]:
        found = f"nodes({quote(profile)}, 'metric={metric}') WHERE name = 'main'"
        assert rows(f"SELECT unit, total, calls FROM {found}") == [(unit, total, None)]


def test_xdebug(tmp_path):
    need("php", "callgrind_annotate")
    if "xdebug" not in run("php", "-m"):
        pytest.skip("php has no Xdebug")
    settings = ["mode=profile", f"output_dir={tmp_path}", "use_compression=0"]
    settings.append("profiler_output_name=out")
    run("php", *(f"-dxdebug.{setting}" for setting in settings), PROGRAMS / "shop.php")
    check_self(tmp_path / "out", "Time_(10ns)", scale=1e5)
    # Xdebug rounds each line by itself, so a call and its parts differ by up to a unit a line.
    lines = len(re.findall(r"(?m)^\d", (tmp_path / "out").read_text()))
    check_totals(tmp_path / "out", "Time_(10ns)", scale=1e5, slack=lines)


def annotated_lines(profile, source):
    """The self cost, and the cost of the calls, that the script prints for each line."""
    empty = profile.parent / "empty"
    empty.mkdir(exist_ok=True)
    command = ["callgrind_annotate", "--auto=yes", "--threshold=100", "--context=100000"]
    command += ["--show-percs=no", profile]
    report = subprocess.run(command, cwd=empty, check=True, capture_output=True, text=True).stdout
    listing = report.split(f"-- Auto-annotated source: {source}\n")[1].split("\n-----")[0]
    selfs, calls, number = Counter(), Counter(), 0
    for cost, text in re.findall(r"(?m)^ *([\d,]+|\.)(?: +(.*))?$", listing):
        is_call = text.startswith("=> ")
        number += not is_call
        (calls if is_call else selfs)[number] += int(cost.replace(",", "").replace(".", "0"))
    return selfs, calls


@pytest.mark.parametrize("flags", [[], ["--dump-instr=yes", "--collect-jumps=yes"]])
def test_lines(kiln, tmp_path, flags):
    profile = tmp_path / "out"
    run("valgrind", "--tool=callgrind", f"--callgrind-out-file={profile}", *flags, kiln)
    for source in (PROGRAMS / "kiln.c", PROGRAMS / "kiln.h"):
        selfs, calls = annotated_lines(profile, source)
        # Where f and f'2 call one function from one line, the script prints only one of the two.
        ours = rows(
            "SELECT line, sum(self), iif(count(*) = 1 OR min(total IS self), sum(total), NULL)"
            f" FROM lines({quote(profile)}) WHERE file = {quote(source)} GROUP BY line"
        )
        assert {line: cost for line, cost, _ in ours if cost} == +selfs
        totals = {line: total for line, _, total in ours if total is not None}
        assert len(totals) > len(ours) / 2
        assert totals == {line: selfs[line] + calls[line] for line in totals}
