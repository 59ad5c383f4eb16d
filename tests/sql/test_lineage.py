"""Which functions of several runs are one."""

import json
import marshal
import random
from collections import Counter

import pytest

from harness import results, rows


def dump(costs):
    """A pstats file, from {(file, line, name): seconds}."""
    return marshal.dumps({key: (1, 1, float(cost), float(cost), {}) for key, cost in costs.items()})


def racket_json(costs):
    nodes = [
        {
            "id": name,
            "src": f"{file}:{line}:0",
            "total": cost,
            "self": cost,
            "callers": [],
            "callees": [],
        }
        for (file, line, name), cost in costs.items()
    ]
    total = sum(costs.values())
    nodes.insert(0, {**nodes[0], "id": False, "src": False, "total": total, "self": 0})
    return json.dumps(
        {"total_time": total, "cpu_time": total, "sample_number": total, "nodes": nodes}
    )


@pytest.fixture
def compare(write):
    def run(before, after, saved=dump):
        for side, runs in (("before", before), ("after", after)):
            for number, costs in enumerate(runs):
                write(f"{side}/{number}", saved(costs))
        return rows(
            """SELECT name, file, before_line, after_line, before_self, after_self
                 FROM prof_diff('before', 'after') ORDER BY 1, 2, 3, 4"""
        )

    return run


def test_parts_differ_nowhere_from_their_sum_in_any_order(write):
    statements = []
    for trial in range(30):
        rng = random.Random(trial)
        functions = [
            (f"/p/{directory}/{file}.py", line, rng.choice(["loop", "visit", "apply", f"f{line}x"]))
            for directory in "ab"
            for file in ("util", "main")
            for line in rng.sample(range(1, 9), 4)
        ]
        parts = [
            {function: rng.randint(1, 99) for function in rng.sample(functions, rng.randint(1, 8))}
            for _ in range(8)
        ]
        whole = sum(map(Counter, parts), Counter())
        write(f"{trial}/mean", dump({key: cost / len(parts) for key, cost in whole.items()}))
        for number, part in enumerate(parts):
            write(f"{trial}/parts/{number}", dump(part))
        statements += [
            f"""SELECT count(*) = {len(whole)}, total(match <> 'same' OR delta_self <> 0)
                  FROM prof_diff('{trial}/{before}', '{trial}/{after}')"""
            for before, after in (("parts", "mean"), ("mean", "parts"))
        ]
    assert results(*statements) == [[(1, 0)]] * len(statements)


def test_parts_from_a_checkout_each_differ_nowhere_from_their_sum(compare):
    rng = random.Random(1)
    functions = [(f"{file}.py", line, f"{file}{line}x") for file in "ab" for line in range(1, 9)]
    functions += [(f"{file}.py", line, "loop") for file in "ab" for line in range(10, 14)]
    parts = [
        dict.fromkeys([("m.py", 1, "start"), *rng.sample(functions, 6)], 16) for _ in range(16)
    ]
    mean = {key: cost / len(parts) for key, cost in sum(map(Counter, parts), Counter()).items()}
    runs = [
        {(f"/job{number}/{file}", line, name): cost for (file, line, name), cost in costs.items()}
        for number, costs in enumerate([*parts, mean])
    ]
    found = compare(runs[:-1], runs[-1:])
    assert len(found) == len(mean)
    assert all(before == after for *_, before, after in found)


def test_two_cuts_of_one_place_in_one_run_stay_apart(compare):
    def run(checkout):
        path = f"{checkout}/lib/map.rkt"
        return {(path, 9, "gather"): 1, (path, 40, "loop"): 2, (".../lib/map.rkt", 40, "loop"): 3}

    assert compare([run("/old")], [run("/new")], racket_json) == [
        ("gather", "/new/lib/map.rkt", 9, 9, 1, 1),
        ("loop", ".../lib/map.rkt", 40, 40, 3, 3),
        ("loop", "/new/lib/map.rkt", 40, 40, 2, 2),
    ]


def test_namesakes_of_one_version_stay_apart_though_no_run_has_both(compare):
    main, first, second = ("/p/m.py", 1, "main"), ("/p/a.py", 37, "apply"), ("/q/b.py", 57, "apply")
    assert compare([{main: 1, first: 4}, {main: 1, second: 2}], [{main: 1, first: 3}]) == [
        ("apply", "/p/a.py", 37, 37, 2000, 3000),
        ("apply", "/q/b.py", 57, None, 1000, 0),
        ("main", "/p/m.py", 1, 1, 1000, 1000),
    ]


def test_a_function_does_not_pass_one_that_stayed(compare):
    middle = {("a.py", 20, "middle"): 1}
    found = compare([middle | {("a.py", 10, "visit"): 1}], [middle | {("a.py", 30, "visit"): 1}])
    assert [row[2:4] for row in found] == [(20, 20), (None, 30), (10, None)]


def test_functions_that_a_third_run_has_side_by_side_are_not_joined(compare):
    def run(main_line, *files):
        return {("/p/m.py", main_line, "main"): 1} | {(file, 5, "apply_all"): 1 for file in files}

    found = compare([run(1, "/p/a.py", "/p/b.py"), run(2, "/p/a.py")], [run(3, "/p/b.py")])
    assert [(row[1], *row[4:]) for row in found[:2]] == [
        ("/p/a.py", 1000, 0),
        ("/p/b.py", 500, 1000),
    ]


@pytest.mark.parametrize("other", ["/builds/8/src/a.rkt", "...7/src/a.rkt", "...c/a.rkt"])
def test_one_version_whatever_the_checkout_or_the_cut(compare, other):
    def run(file, loop_line):
        return {(file, 3, "errors"): 10, (file, loop_line, "loop"): 20}

    here = "/builds/7/src/a.rkt"
    found = compare([run(other, 5), run(here, 9), run(other, 9)], [run(here, 9)], racket_json)
    assert sorted((row[0], *row[2:]) for row in found) == [
        ("errors", 3, 3, 10, 10),
        ("loop", 5, None, pytest.approx(20 / 3), 0),
        ("loop", 9, 9, pytest.approx(40 / 3), 20),
    ]


@pytest.mark.parametrize("checkout", ["/a", "/b"])
def test_a_compilers_suffix_makes_no_other_function(write, checkout):
    for run, (top, suffix) in enumerate([("/a", 47), (checkout, 39), (checkout, 58)]):
        write(f"runs/{run}", f"main ({top}/m.rs);run.llvm.{suffix} ({top}/m.rs) {run + 1}\n")
    merged = rows("SELECT name, self FROM nodes('runs', 'merge=sum') WHERE self")
    assert merged == [("run.llvm.58", 6)]
    series = rows("SELECT name, self FROM prof_series('runs') WHERE name <> 'main'")
    assert series == [("run.llvm.58", cost) for cost in (1, 2, 3)]
    diff = "SELECT before_name, before_self FROM prof_diff('runs/[01]', 'runs/2') WHERE after_self"
    assert rows(diff) == [("run.llvm.39", 1.5)]


def test_instances_stay_apart_if_any_run_has_two(write):
    write("runs/1", "main;drop.llvm.1 1\n")
    write("runs/2", "main;drop.llvm.2 2\n")
    write("runs/3", "main;drop.llvm.3 3\nmain;drop.llvm.4 4\n")
    merged = rows("SELECT name, self FROM nodes('runs', 'merge=sum') WHERE self")
    assert merged == [(f"drop.llvm.{n}", n) for n in (1, 2, 3, 4)]


def test_a_function_is_found_again_after_many_versions_without_it(compare):
    def version(shift, has_rare):
        rare = {("a.py", 50 + shift, "rare"): 10} if has_rare else {}
        return {("a.py", 1 + shift, "main"): 1} | rare

    found = compare([version(shift, shift == 0) for shift in range(10)], [version(10, True)])
    assert found[1] == ("rare", "a.py", 50, 60, 1000, 10000)
