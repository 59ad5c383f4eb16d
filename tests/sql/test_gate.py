"""prof_gate and is_cause: which function is blamed, and when there is no verdict."""

import marshal
import random

import pytest

from harness import error, fixtures, quote, results, rows, value
from simulated_runs import EDITS, random_change, write_runs

PROGRAM = {
    "main;serve;parse": 300,
    "main;serve;parse;lex": 400,
    "main;serve;parse;lex;alloc": 200,
    "main;serve;check": 500,
    "main;serve;solve": 1000,
    "main;serve;solve;sort": 500,
    "main;serve;solve;sort;compare": 500,
    "main;serve;solve;hash": 600,
    "main;report": 5000,
    "main;report;hash": 600,
    "main;report;alloc": 400,
}


def folded(stacks):
    return "".join(f"{stack} {count}\n" for stack, count in stacks.items())


def scaled(prefix, factor=2):
    return {stack: count * factor for stack, count in PROGRAM.items() if stack.startswith(prefix)}


def gate(options="", columns="name, measure, callee"):
    return rows(f"SELECT {columns} FROM prof_gate('before', 'after', {quote(options)})")


def causes(before="before", after="after"):
    query = f"SELECT name FROM prof_diff('{before}', '{after}') WHERE is_cause"
    return {name for (name,) in rows(query)}


@pytest.fixture
def edit(write):
    def write_sides(changes, before=PROGRAM):
        write("before", folded(before))
        write("after", folded(before | changes))

    return write_sides


def test_columns(edit):
    edit({"main;serve;solve": 2000})
    [row] = gate(columns="*")
    assert row[:8] == ("solve", None, None, "self", 1000, 2000, "samples", 100)
    assert row[8] == value("SELECT p_value FROM prof_diff('before', 'after') WHERE name = 'solve'")


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"main;serve;check": 1500}, [("check", "self", None)]),
        (scaled("main;serve;solve;sort"), [("solve", "total", "sort")]),
        ({"main;serve;solve;hash": 1600}, [("solve", "total", "hash")]),
        ({"main;serve;solve;hash": 1200, "main;report;hash": 1200}, [("hash", "self", None)]),
        (
            {"main;serve;check;compile;read": 500, "main;serve;check;compile;alloc": 500},
            [("check", "total", "compile")],
        ),
        (
            {"main;serve;check;log": 1000},
            [("log", "self", None), ("check", "total", "log")],
        ),
        (
            {"main;serve;check": 1100, "main;serve;parse;lex": 1400},
            [("lex", "self", None), ("check", "self", None)],
        ),
    ],
    ids=["same", "loop", "calls", "shared", "callee", "library", "new", "two"],
)
def test_the_function_where_a_change_starts_is_named(edit, changes, expected):
    edit(changes)
    assert gate() == expected
    assert causes() == causes("after", "before") == {name for name, *_ in expected}
    assert rows("SELECT * FROM prof_gate('after', 'before')") == []


def test_a_call_made_by_a_large_function(edit):
    edit({"main;report;format;a": 250, "main;report;format;b": 250})
    assert gate(columns="name, callee, before, after") == [("report", "format", 6000, 6500)]


def test_a_cycle_is_not_blamed_for_what_it_contains(edit):
    before = {"main;eval;apply;eval;add": 1000, "main;eval;apply": 900, "main;other": 8000}
    edit({"main;eval;apply;eval;add": 2000}, before)
    assert gate() == [("add", "self", None)]


def test_gos_preemption_is_part_of_the_loop(edit):
    before = {"main;store;sum": 600, "main;store;sum;runtime.asyncPreempt": 400, "main;store": 9000}
    edit({"main;store;sum": 1200, "main;store;sum;runtime.asyncPreempt": 800}, before)
    assert gate() == [("sum", "self", None)]


@pytest.mark.parametrize(("calls", "blamed"), [(10, "leaf"), (20, "caller")])
def test_counted_calls_tell_a_slower_leaf_from_one_called_more(write, calls, blamed):
    def dump(calls, cost):
        caller, leaf = ("app.py", 1, "caller"), ("app.py", 9, "leaf")
        return marshal.dumps(
            {
                caller: (1, 1, 9.0, 9 + cost, {}),
                leaf: (calls, calls, cost, cost, {caller: (calls, calls, cost, cost)}),
            }
        )

    write("before", dump(10, 1.0))
    write("after", dump(calls, 2.0))
    assert gate(columns="name, p_value") == [(blamed, None)]


def test_a_function_that_is_nearly_the_whole_run(edit):
    edit({"main;hot": 12276}, {"main;hot": 9900, "main;other": 100})
    assert gate() == [("hot", "self", None)]
    edit({"main;hot": 19800, "main;other": 200}, {"main;hot": 9900, "main;other": 100})
    assert gate("max_total=inf") == []


def test_only_growth_that_no_function_explains_is_the_whole_runs(edit):
    edit(scaled("main"))
    assert gate(columns="name, before, after") == [("(the whole run)", 10000, 20000)]
    assert gate("max_total=100") == gate("max_total=1e999") == []
    edit({"main;serve;check": 9000})
    assert gate() == [("check", "self", None)]


def test_several_runs_show_a_small_slowdown_of_everything(write):
    for run, pace in enumerate((0.99, 1, 1.01)):
        write(f"before/{run}", folded(scaled("main", pace)))
        write(f"after/{run}", folded(scaled("main", 1.2 * pace)))
    assert gate() == [("(the whole run)", "total", None)]
    assert gate("max_total=25") == gate("min_growth=21") == []
    write("after/0", folded(scaled("main", 0.9)))
    assert gate() == []


@pytest.mark.parametrize("path", ["serve;wrap", "serve;outer;inner", "report", "renamed"])
def test_a_cost_that_only_moved_to_another_caller_passes(edit, path):
    def with_solve(factor):
        solve = scaled("main;serve;solve", factor)
        moved = {stack.replace("serve", path): count for stack, count in solve.items()}
        return dict.fromkeys(solve, 0) | moved

    edit(with_solve(1))
    assert gate() == []
    edit(with_solve(2))
    assert gate("max_total=inf") != []


def test_thresholds_can_change_from_row_to_row(edit):
    edit({"main;serve;solve": 1500})
    query = """SELECT (SELECT count(*) FROM prof_gate('before', 'after', 'min_growth=' || value))
                 FROM json_each('[50, 51, 10]')"""
    assert rows(query) == [(1,), (0,), (1,)]


@pytest.mark.parametrize(
    "content",
    [b"", b"Segmentation fault\n", (fixtures("racket") / "empty.txt").read_bytes()],
    ids=["empty", "crashed", "no samples"],
)
@pytest.mark.parametrize("side", ["before", "after"])
def test_a_run_that_failed_gives_no_verdict(write, side, content):
    write("before/1", folded(PROGRAM))
    write("after/1", folded(PROGRAM))
    write(f"{side}/2", content)
    assert f"{side}/2: " in error("SELECT * FROM prof_gate('before', 'after')")
    assert gate("on_error=skip") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'before'", "two sources"),
        ("'before', NULL", "NULL"),
        ("'before', './before'", "both sides"),
        ("'before', '*', 'merge=mean'", "both sides"),
        ("'before', 'after', 'max_totl=1'", "max_total"),
        ("'before', 'after', 'max_p=2'", "max_p=2"),
        ("'before', 'after', 'min_share=-1'", "min_share=-1"),
        ("'before', 'after', 'focus=typo'", "no samples"),
    ],
)
def test_errors(edit, arguments, message):
    edit({})
    assert message in error(f"SELECT * FROM prof_gate({arguments})")


def test_simulated_edits_are_caught_with_any_number_of_runs(tmp_path):
    trials = 21
    statements = {}
    for number in range(trials):
        rng = random.Random(number)
        change = random_change(rng, EDITS[number % len(EDITS)], functions=50)
        write_runs(rng, change.before, tmp_path / f"{number}" / "old", 6)
        write_runs(rng, change.after, tmp_path / f"{number}" / "new", 3)
        for before, after in (("0", "3"), ("01", "3"), ("012", "345")):
            old = quote(f"{tmp_path}/{number}/old/run[{before}]*")
            again = quote(f"{tmp_path}/{number}/old/run[{after}]*")
            new = quote(f"{tmp_path}/{number}/new/run[0-{len(after) - 1}]*")
            statements[f"SELECT name FROM prof_gate({old}, {new})"] = change
            statements[f"SELECT name FROM prof_gate({old}, {again})"] = None
    verdicts = list(zip(statements.values(), results(*statements), strict=True))
    edited = [(change, [name for (name,) in found]) for change, found in verdicts if change]
    assert all(names for _, names in edited)
    named = [c.edited in names[:3] and c.mere_callers.isdisjoint(names) for c, names in edited]
    assert sum(named) >= 0.85 * len(named)
    assert sum(bool(found) for change, found in verdicts if not change) <= 0.05 * len(named)
