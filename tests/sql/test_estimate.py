"""stacks=estimate. Reports are summed from stacks that the tests make, so the truth is known."""

import marshal
import random
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import pairwise

import pytest
from pytest import approx

from harness import PRELOAD, error, fixture, fixtures, quote, results, rows, value
from manifests import Shape, all_fixtures
from reports import FOLDED, RACKET

EXTRA_STACKS = 4096
MOST_REPEATS = 4
ESTIMATE = "'stacks=estimate'"
WORST_MISS = "SELECT meta ->> 'worst_miss_pct' FROM profiles({}, 'stacks=estimate')"
SUMMARIES = [
    f.path for f in all_fixtures() if f.spelling.shape is not Shape.STACKS and not f.options
]


def summarise(stacks):
    """Self costs, totals and edge totals of {"a;b": cost}. Recursion counts a stack once."""
    selfs, totals, edges = Counter(), Counter(), Counter()
    for stack, cost in stacks.items():
        names = stack.split(";")
        selfs[names[-1]] += cost
        totals.update(dict.fromkeys(names, cost))
        edges.update(dict.fromkeys(pairwise(names), cost))
    return selfs, totals, edges


def pstats(stacks, *, calls=None, hidden=(), absent=()):
    """A saved Python profile, with a second for each unit of cost.

    With `calls`, edges have those counts and no times. A `hidden` function goes with its edges;
    an `absent` one loses only its own entry.
    """
    selfs, totals, edges = summarise(stacks)
    callers = defaultdict(dict)
    for (caller, callee), total in edges.items():
        if caller not in hidden:
            edge = calls[caller, callee] if calls else (1, 1, 0.0, float(total))
            callers[callee]["app.py", 1, caller] = edge
    return marshal.dumps(
        {
            ("app.py", 1, name): (1, 1, float(selfs[name]), float(total), callers[name])
            for name, total in totals.items()
            if name not in (*hidden, *absent)
        }
    )


def callgrind(selfs, edges):
    calls = defaultdict(str)
    for (caller, callee), total in edges.items():
        calls[caller] += f"cfn={callee}\ncalls=1 1\n1 {total}\n"
    body = "".join(f"fn={name}\n1 {cost}\n{calls[name]}" for name, cost in selfs.items())
    return f"# callgrind format\nevents: Ir\nfl=app.c\n{body}"


def estimate(path, unit=1):
    stacks = Counter()
    for stack, cost in rows(f"SELECT stack, value FROM samples({quote(path)}, {ESTIMATE})"):
        stacks[stack] += cost / unit
    return dict(stacks)


def estimate_pstats(write, stacks, **options):
    return estimate(write("p", pstats(stacks, **options)), unit=1000)


def random_program(seed, size, back_calls):
    """Stacks of a program in which what a function calls depends on who called it."""
    rng = random.Random(seed)
    callees = [
        [
            rng.randrange(1, size) if rng.random() < back_calls else at + rng.randint(1, 12)
            for _ in range(3)
        ]
        for at in range(size)
    ]
    habits = defaultdict(lambda: [rng.random() ** 4 for _ in range(3)])
    stacks = Counter()
    for _ in range(3000):
        stack = [0]
        while stack[-1] < size and rng.random() < 0.93:
            stack += rng.choices(callees[stack[-1]], habits[tuple(stack[-2:])])
        stacks[";".join(f"f{at}" for at in stack)] += rng.randint(1, 9)
    return stacks


def test_a_tree_is_recovered_and_marked(write):
    path = quote(write("report.txt", RACKET))
    assert estimate("report.txt") == {"main": 30, "main;work": 70}
    assert rows(
        f"SELECT has_stacks, total, meta ->> 'estimated', meta ->> 'worst_miss_pct' "
        f"FROM profiles({path}, {ESTIMATE})"
    ) == [(1, 100, 1, 0)]


def test_recorded_stacks_stay(write):
    path = write("stacks.txt", FOLDED)
    assert estimate(path) == dict(rows(f"SELECT stack, value FROM samples({quote(path)})"))
    assert value(WORST_MISS.format(quote(path))) is None


def test_a_shared_function_is_divided_by_its_edges(write):
    stacks = {"main;a": 5, "main;a;c": 30, "main;b;c": 60, "main;a;c;d": 10, "main;b;c;d": 20}
    assert estimate_pstats(write, stacks) == approx(stacks, abs=0.05)


def test_filters_see_the_estimate(write):
    write("p", pstats({"main;a;leaf": 1, "main;b;leaf": 3}))
    assert rows("SELECT stack, value FROM samples('p', 'stacks=estimate focus=^b$')") == [
        ("main;b;leaf", approx(3000, abs=3))
    ]


def test_calls_stand_in_for_edge_totals(write):
    # The functions' totals would hold as well if each leaf were divided equally.
    stacks = {"a;x": 2, "b;x": 6, "a;y": 6, "b;y": 2}
    calls = {("a", "x"): 10, ("b", "x"): 30, ("a", "y"): 3, ("b", "y"): 1}
    assert estimate_pstats(write, stacks, calls=calls) == approx(stacks, abs=0.01)


def test_totals_overrule_calls(write):
    stacks = {"main;a;leaf": 90, "main;b;leaf": 10}
    calls = {("main", "a"): 1, ("main", "b"): 1, ("a", "leaf"): 1, ("b", "leaf"): 1_000_000}
    assert estimate_pstats(write, stacks, calls=calls) == approx(stacks, abs=0.5)


def test_a_graph_without_weights_gives_equal_shares(write):
    labels = [r"a\n0.0% (0.00s)", r"b\n0.0% (0.00s)", r"leaf\n100.0% (8.00s)"]
    nodes = "".join(
        f'n{at} [shape = "box", label = "{label}\\n", color = "Black"]\n'
        for at, label in enumerate(labels)
    )
    edges = "n0 -> n2 []\nn1 -> n2 []\nn2 -> n2 []\n"
    path = write("p.dot", f'digraph "call-stack graph" {{\n{nodes}{edges}}}\n')
    assert estimate(path) == approx({"a;leaf": 4000, "b;leaf": 4000}, abs=8)


def test_without_edges_each_function_stands_alone():
    path = fixtures("pstats") / "bakery.txt"
    assert value(f"SELECT max(depth) FROM samples({quote(path)}, {ESTIMATE})") == 1
    gap = value(f"SELECT max(total_pct - self_pct) FROM nodes({quote(path)})")
    assert value(WORST_MISS.format(quote(path))) == approx(gap, abs=0.005)


def test_a_function_on_the_stack_only_through_recursion(write):
    stacks = {"main;eval;apply;eval;add": 80, "main;eval;add": 20}
    estimated = estimate_pstats(write, stacks)
    assert summarise(estimated)[1] == approx(summarise(stacks)[1], abs=0.5)


def test_a_cycle_with_no_root_starts_at_its_costliest_function(write):
    stacks = {"ping;pong;ping": 3, "ping;pong": 2, "ping": 5}
    estimated = estimate_pstats(write, stacks)
    assert all(stack.startswith("ping") for stack in estimated)
    assert summarise(estimated)[1] == approx({"ping": 10, "pong": 5}, abs=0.05)


def test_among_equals_a_cycle_starts_where_callers_explain_least(write):
    # Every sample is guard;thunk;guard, so only half of guard's time has a caller.
    report = """\
Profiling results
-----------------
  Total cpu time observed: 100ms (out of 120ms)
  Number of samples taken: 10 (once every 10ms)

==========================================================
                                  Caller
 Idx    Total       Self      Name+src              Local%
        ms(pct)     ms(pct)       Callee
==========================================================
                                  guard [2]         100.0%
 [1]  100(100.0%)    0(0.0%)  thunk /src/a.rkt:1:0
                                  guard [2]         100.0%
----------------------------------------------------------
                                  thunk [1]          50.0%
 [2]  100(100.0%) 100(100.0%) guard /src/a.rkt:9:0
                                  thunk [1]          50.0%
----------------------------------------------------------
"""
    assert {stack.split(";")[0] for stack in estimate(write("p", report))} == {"guard"}


@pytest.mark.parametrize("loss", ["hidden", "absent"])
def test_stacks_start_below_a_missing_caller(write, loss):
    stacks = {"main;leaf": 6, "gone;leaf": 2, "gone;other": 1}
    assert estimate_pstats(write, stacks, **{loss: ["gone"]}) == approx(
        {"main;leaf": 6, "leaf": 2, "other": 1}, abs=0.01
    )


def test_totals_that_leave_out_the_rest_of_a_cycle_are_not_fitted():
    path = quote(fixtures("gprof") / "orchard.txt")
    misses = rows(
        f"SELECT n.extra ->> 'cycle', e.total_pct - n.total_pct FROM nodes({path}) n "
        f"JOIN nodes({path}, {ESTIMATE}) e USING (id) WHERE n.total IS NOT NULL"
    )
    assert max(abs(miss) for cycle, miss in misses if not cycle) < 2
    assert min(miss for cycle, miss in misses if cycle) > -2


def test_negative_costs_keep_their_sign(write):
    selfs = {"main": 0, "a": 5, "b": 0, "release": -4096}
    edges = {("main", "a"): 0, ("main", "b"): 0, ("a", "release"): -9, ("b", "release"): -4087}
    assert estimate(write("p", callgrind(selfs, edges))) == {
        "main;a": 5,
        "main;a;release": -2048,
        "main;b;release": -2048,
    }


@pytest.mark.parametrize("cost", [1, 7, 1025, 2**53 - 1, 2**62 + 2**10])
def test_parts_add_up_without_rounding(write, cost):
    selfs = {"a": 0, "b": 0, "c": 0, "leaf": cost}
    path = write("p", callgrind(selfs, {(name, "leaf"): cost // 3 + 1 for name in "abc"}))
    parts = [
        Fraction(whole) + Fraction(rest, 2**20)
        for whole, rest in rows(
            "SELECT CAST(value AS INT), CAST((value - CAST(value AS INT)) * 1048576 AS INT) "
            f"FROM samples({quote(path)}, {ESTIMATE})"
        )
    ]
    assert len(parts) == 3
    assert sum(parts) == cost
    assert cost < 1024 or all(part.denominator == 1 for part in parts)


@pytest.mark.parametrize("back_calls", [0, 0.1, 0.4])
@pytest.mark.parametrize("seed", range(1 if PRELOAD else 4))
def test_generated_programs(write, seed, back_calls):
    stacks = random_program(seed, 40 if PRELOAD else 150, back_calls)
    selfs, totals, edges = summarise(stacks)
    estimated = estimate_pstats(write, stacks)
    estimated_selfs, estimated_totals, estimated_edges = summarise(estimated)
    assert estimated_selfs == approx(selfs)
    assert set(estimated_edges) <= set(edges)
    assert len(estimated) <= len(selfs) + EXTRA_STACKS
    assert max(max(Counter(stack.split(";")).values()) for stack in estimated) <= MOST_REPEATS
    worst = max(abs(estimated_totals[name] - totals[name]) for name in totals)
    worst_pct = 100 * worst / stacks.total()
    assert worst_pct < 1
    assert value(WORST_MISS.format("'p'")) == approx(worst_pct, abs=0.006)
    if seed == 0:  # another process gives the same stacks
        assert estimate("p", unit=1000) == estimated


@pytest.mark.parametrize("path", SUMMARIES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_fixtures_keep_ids_self_costs_and_calls(path):
    source = quote(path)
    before, after, invented = results(
        f"SELECT id, name, ifnull(self, 0.0) FROM nodes({source})",
        f"SELECT id, name, self FROM nodes({source}, {ESTIMATE})",
        f"SELECT caller_id, callee_id FROM edges({source}, {ESTIMATE}) "
        f"EXCEPT SELECT caller_id, callee_id FROM edges({source})",
    )
    assert after == before
    assert invented == []


@pytest.mark.parametrize(
    "name",
    [
        "racket/recursion.txt",
        "racket/threads.txt",
        "racket-json/recursion.json",
        "callgrind/plain.out",
        "callgrind/xdebug3.out",
        "pstats/bakery.pstats",
    ],
)
def test_recorded_totals_are_met(name):
    source = quote(fixture(name))
    worst = value(
        "SELECT max(abs(e.total_pct - n.total_pct)) "
        f"FROM nodes({source}) n JOIN nodes({source}, {ESTIMATE}) e USING (id)"
    )
    assert worst < 1


def test_a_very_deep_chain_is_exact(write):
    depth = 10_000 if PRELOAD else 100_000
    selfs = {f"f{at}": 1 for at in range(depth)}
    edges = {(f"f{at - 1}", f"f{at}"): depth - at for at in range(1, depth)}
    write("p", callgrind(selfs, edges))
    assert results(
        f"SELECT count(*), max(depth) FROM samples('p', {ESTIMATE})",
        f"SELECT count(*) FROM nodes('p', {ESTIMATE}) WHERE total = {depth} - substr(name, 2)",
    ) == [[(depth, depth)], [(depth,)]]


def test_a_graph_with_countless_paths_stays_bounded(write):
    layers = [(f"a{at}", f"b{at}") for at in range(60)]
    selfs = {name: 0 for layer in layers for name in layer} | dict.fromkeys(layers[-1], 2**20)
    edges = {(a, b): 2**19 for above, below in pairwise(layers) for a in above for b in below}
    write("p", callgrind(selfs, edges))
    assert value(f"SELECT count(*) FROM samples('p', {ESTIMATE})") <= 2 + EXTRA_STACKS
    assert value(WORST_MISS.format("'p'")) < 0.5


def test_thousands_of_impossible_totals_lose_no_cost(write):
    callers = [f"f{at}" for at in range(3000)]
    selfs = dict.fromkeys(callers, 0) | {"leaf": 10**6}
    write("p", callgrind(selfs, {(caller, "leaf"): 10**6 for caller in callers}))
    assert value(f"SELECT sum(value) FROM samples('p', {ESTIMATE})") == 10**6
    assert value(WORST_MISS.format("'p'")) > 99


@pytest.mark.parametrize("more", ["", " by=name", " invert=1"])
def test_a_large_miss_is_a_warning(more, write):
    # With `lost` go the 6 of 100 seconds that it adds to the total of `main`.
    write("p", pstats({"main;a": 94, "main;lost": 6}, hidden=["lost"]))
    options = quote("stacks=estimate" + more)
    count, [(severity, message)], plain = results(
        f"SELECT warnings FROM profiles('p', {options})",
        f"SELECT severity, message FROM problems('p', {options})",
        "SELECT * FROM problems('p')",
    )
    assert (count, severity, plain) == ([(1,)], "warning", [])
    assert "'main' is 7 points off" in message  # 6 / 94, rounded up
    assert "points off" in error(f"SELECT * FROM nodes('p', {options} || ' strict=1')")


def test_a_small_miss_is_no_warning(write):
    write("p", pstats({"main;a": 96, "main;lost": 4}, hidden=["lost"]))
    assert value("SELECT warnings FROM profiles('p', 'stacks=estimate strict=1')") == 0


def test_no_call_graph_is_a_warning_after_the_reports_own(write):
    header = "1.00 seconds of CPU time (0.00 seconds GC)\nfunction  cur\n-------- -----\n"
    write("p", header + "f        60.0%\ng        40.0%\n")
    own, estimated = results(
        "SELECT message FROM problems('p')", f"SELECT message FROM problems('p', {ESTIMATE})"
    )
    assert estimated[:-1] == own
    assert "no call graph" in estimated[-1][0]
