"""Every profile in a log is read, whatever its format."""

import json
from collections import defaultdict
from itertools import product

import pytest

from harness import error, results, rows
from manifests import Syntax, name_of, spellings

# Those that have a start and an end of their own.
IN_LOGS = [s for s in spellings(Syntax.JSON, Syntax.REPORT) if not s.example_fixture().options]
EXAMPLES = {spelling.name: spelling.example_fixture().text() for spelling in IN_LOGS}
BLOCK_SIZE = 128 * 1024


def summaries(source, options="on_error=skip"):
    """For each file, a row for each of its profiles."""
    found = defaultdict(list)
    query = f"SELECT path, format, total, warnings FROM profiles('{source}', '{options}')"
    for path, *summary in rows(query):
        found[path.partition("/")[2]].append(summary)
    return found


@pytest.fixture
def alone(write):
    for name, text in EXAMPLES.items():
        write(f"alone/{name}", text)
    found = summaries("alone")
    assert set(found) == set(EXAMPLES)
    return found


def assert_logs_hold(alone, names_by_log):
    found = summaries("logs")
    wrong = [
        log
        for log, names in names_by_log.items()
        if found[log] != [summary for name in names for summary in alone[name]]
    ]
    assert not wrong, "; ".join(wrong)


@pytest.mark.parametrize("gap", [0, 10_000], ids=["adjacent", "far apart"])
def test_any_two_profiles(gap, alone, write):
    pairs = {f"{a} then {b}": (a, b) for a, b in product(EXAMPLES, repeat=2)}
    for name in (s.name for s in IN_LOGS if s.merges):
        del pairs[f"{name} then {name}"]
    for log, (first, second) in pairs.items():
        write(f"logs/{log}", EXAMPLES[first] + "\n" + "and then\n" * gap + EXAMPLES[second])
    assert_logs_hold(alone, pairs)


def test_a_profile_deep_in_a_log(alone, write):
    for name, text in EXAMPLES.items():
        write(f"logs/{name}", "nothing to see here\n" * 20_000 + text)
    assert_logs_hold(alone, {name: [name] for name in EXAMPLES})


def test_a_profile_that_starts_across_two_blocks(alone, write):
    first = spellings(Syntax.REPORT)[0].name
    logs = {}
    for name, shift in product(EXAMPLES, range(1, 60, 11)):
        padded = EXAMPLES[first].encode().ljust(BLOCK_SIZE - shift, b"\n")
        write(f"logs/{name} at {shift}", padded + EXAMPLES[name].encode())
        logs[f"{name} at {shift}"] = [first, name]
    assert_logs_hold(alone, logs)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_log_that_is_read_ahead(threads, alone, write):
    write("log", ("\n" * BLOCK_SIZE).join(EXAMPLES.values()))
    query = "SELECT format, total, warnings FROM profiles('log')"
    found = rows(f"SELECT prof_config('threads', {threads})", query)
    assert found == [tuple(summary) for name in EXAMPLES for summary in alone[name]]


def test_naming_a_format_chooses_among_profiles(alone, write):
    write("log", "\n".join(EXAMPLES.values()))
    every = [tuple(summary) for name in EXAMPLES for summary in alone[name]]
    formats = sorted({spelling.format for spelling in IN_LOGS})
    query = "SELECT format, total, warnings FROM profiles('log', 'format={}')"
    found = results(*map(query.format, formats))
    assert found == [[row for row in every if row[0] == format] for format in formats]


@pytest.mark.parametrize(
    "between", ["\ufeff", "\n\ufeff", "\nRun 2\r\n", '\n{"a":\n{}}\n$ cat b\n']
)
def test_json_profiles_with_text_between_them(between, alone, write):
    names = [s.name for s in IN_LOGS if s.syntax is Syntax.JSON and not s.merges]
    for name in names:
        write(f"logs/{name}", between.join([EXAMPLES[name]] * 3))
    assert_logs_hold(alone, {name: [name] * 3 for name in names})


def test_a_mention_of_a_profiler_is_no_profile(alone, write):
    for name, text in EXAMPLES.items():
        write(f"logs/{name}", text + "\nLots of CPU time! Try speedscope.app next.\n")
    assert_logs_hold(alone, {name: [name] for name in EXAMPLES})


@pytest.mark.parametrize("spelling", spellings(Syntax.LINES), ids=name_of)
def test_a_report_below_a_file_of_lines_is_not_lost_in_silence(spelling, alone, write):
    for name, text in EXAMPLES.items():
        write(f"logs/{name}", spelling.long_profile(3000) + text.encode())
    found = summaries("logs", "on_error=skip partial=1")
    noticed = {path for (path,) in rows("SELECT path FROM problems('logs')")}
    assert [n for n in EXAMPLES if alone[n][0] not in found[n] and f"logs/{n}" not in noticed] == []


GPROF_GRAPH = """\
index  % time    self  children called     name
                                             <spontaneous>
[1]    100.00    0.50     0.00    1      main [1]
-----------------------------------------------
"""
GPROF_FLAT = """\
Flat profile:

Each sample counts as 0.01 seconds.
  %   cumulative   self              self     total
 time   seconds   seconds    calls  Ts/call  Ts/call  name
100.00      0.50     0.50                             main
"""
PSTATS_HEADS = "ncalls tottime percall cumtime percall filename:lineno(function)\n"


def pstats_rows(count):
    return "".join(f"1 0.001 0.001 0.001 0.001 app.py:{i}(f{i})\n" for i in range(count))


def behind(prefix, text):
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())


def test_a_long_report_loses_every_prefix(write):
    report = "2000 function calls in 2.000 seconds\n" + PSTATS_HEADS + pstats_rows(2000)
    shifts = range(0, 60, 10)
    for shift in shifts:
        write(f"logs/{shift}", "\n" * shift + behind("Jan  2 03:04:05 host app[7]: ", report))
    assert summaries("logs") == {str(shift): [["pstats", 2000, 0]] for shift in shifts}


def test_a_profile_just_past_the_head(alone, write):
    for name, text in EXAMPLES.items():
        write(f"logs/{name}", "\n" * 70_000 + text + "\n" * 20_000)
    assert_logs_hold(alone, {name: [name] for name in EXAMPLES})


@pytest.mark.parametrize("name", EXAMPLES)
def test_rows_with_no_heading_above_another_profile(name, alone, write):
    write("log", pstats_rows(3) + "\n" + EXAMPLES[name])
    found = rows("SELECT format, total FROM profiles('log')")
    assert found == [("pstats", None)] + [(format, total) for format, total, _ in alone[name]]


def test_call_graph_heads_with_other_spacing(write):
    write("log", behind("> ", GPROF_GRAPH))
    assert rows("SELECT name, self FROM nodes('log')") == [("main", 500)]


def test_a_title_goes_with_its_report(write):
    write("logs/log", "events: Ir\nfn=main\n1 5\n" + GPROF_FLAT)
    assert summaries("logs")["log"] == [["callgrind", 5, 0], ["gprof", 500, 0]]


@pytest.mark.parametrize("above", ["starting\n", GPROF_FLAT], ids=["alone", "below a report"])
def test_json_of_several_lines_behind_a_prefix_is_refused(above, write):
    profile = json.dumps(json.loads(EXAMPLES["cpuprofile-json"]), indent=2)
    write("log", behind("web-1 | ", above + profile))
    line = above.count("\n") + 1
    assert f"log:{line}: this JSON profile has a log's prefix" in error(
        "SELECT * FROM nodes('log')"
    )


def test_a_wiped_heading_names_the_cause(write):
    write("log", "running the program\n" * 50 + "12 ti\0\0\0\0\nmain 100.0%\n")
    assert "NUL bytes" in error("SELECT * FROM nodes('log')")


def test_folded_stacks_above_a_report_are_read(write):
    write("log", "main;work 3\nmain;rest 4\n" + GPROF_FLAT)
    assert rows("SELECT format, total FROM profiles('log')") == [("folded", 7), ("gprof", 500)]


def test_a_report_below_a_large_callgrind_file_gets_a_warning(write):
    write("log", "events: Ir\nfn=f\n" + "1 1\n" * 300_000 + GPROF_FLAT)
    assert rows("SELECT severity, line FROM problems('log')") == [("warning", 300_003)]
