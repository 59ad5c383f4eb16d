"""prof_series and prof_trend."""

import json
import marshal
import math
import os
import random

import pytest

from harness import error, results, rows, value
from reports import RACKET

RUNS = {
    "runs/host=a/version=9/cpu": "main;parse 10\nmain;solve 30\n",
    "runs/host=a/version=10/cpu": "main;solve 50\nmain;solve;sort 10\n",
    "runs/host=b/version=10/cpu": "main;solve 20\n",
}


@pytest.fixture
def fleet(write):
    for path, content in RUNS.items():
        write(path, content)
    write("runs/README", "What these runs are.\n")


def series(columns, name, options=""):
    return rows(f"SELECT {columns} FROM prof_series('runs', '{options}') WHERE name = '{name}'")


def test_a_function_has_a_row_in_every_profile(fleet):
    assert series("position, profile, node_id IS NULL, self, total, total_pct", "parse") == [
        (1, "runs/host=a/version=9/cpu", 0, 10, 10, 25),
        (2, "runs/host=a/version=10/cpu", 1, 0, 0, 0),
        (3, "runs/host=b/version=10/cpu", 1, 0, 0, 0),
    ]


def test_node_ids_lead_to_the_same_costs(write):
    write("runs/1", RACKET)
    write("runs/2", RACKET)
    columns = "profile, {}, name, file, line, self, total, self_pct, total_pct, unit, metric, tags"
    ours, nodes = results(
        f"SELECT {columns.format('node_id')} FROM prof_series('runs') ORDER BY 1, 2",
        f"SELECT {columns.format('id')} FROM nodes('runs') ORDER BY 1, 2",
    )
    assert ours and ours == nodes


def test_a_position_is_the_mean_of_its_runs(fleet):
    assert series(
        "profile, tags, node_id, runs, self, total, self_pct", "solve", "per=version"
    ) == [
        ("runs#version=9", '{"host":"a","version":9}', None, 1, 30, 30, 75),
        ("runs#version=10", '{"version":10}', None, 2, 35, 40, 87.5),
    ]
    assert series("self", "solve", "per=version merge=sum") == [(30,), (70,)]
    assert series("self", "sort", "merge=mean") == [(pytest.approx(10 / 3),)]


def test_filters_apply_to_each_run_of_a_position(fleet):
    assert series("self", "solve", "per=version hide=sort") == [(30,), (40,)]
    assert series("total", "main", "per=version focus=sort") == [(0,), (5,)]


def test_order_by_time_of_change(fleet):
    for age, path in enumerate(RUNS):
        os.utime(path, (1000 - age, 1000 - age))
    assert series("self", "solve", "order=mtime") == [(20,), (50,), (30,)]


def test_a_function_that_moves_keeps_its_id_in_both_tables(write):
    for run, line in enumerate((10, 14, 19)):
        main, solve = ("app.py", 1, "main"), ("app.py", line, "solve")
        calls = {main: (3, 3, 3.0, 3.0)}
        write(
            f"runs/{run}",
            marshal.dumps({main: (1, 1, 1.0, 4.0, {}), solve: (3, 3, 3.0, 3.0, calls)}),
        )
    assert rows(
        "SELECT t.name, s.name, s.line, count(*) FROM prof_trend('runs') t"
        " JOIN prof_series('runs') s USING (function_id) GROUP BY function_id ORDER BY 1"
    ) == [("main", "main", 1, 3), ("solve", "solve", 19, 3)]


def test_the_open_profiles_are_a_series(fleet):
    assert value("SELECT prof_open('runs')", "SELECT count(*) FROM prof_series") == 4 * 3


@pytest.mark.parametrize("table", ["prof_series", "prof_trend"])
def test_what_cannot_be_followed_is_an_error(table, fleet, write):
    write("notes/README", "No runs yet.\n")
    write("mixed/1", RACKET)
    write("mixed/2", "main;solve 20\n")
    assert "no profile found" in error(f"SELECT * FROM {table}('notes')")
    assert "different things" in error(f"SELECT * FROM {table}('mixed')")
    assert "no tag 'day'" in error(f"SELECT * FROM {table}('runs', 'per=day')")


def test_a_trend_of_sums_is_refused(fleet):
    assert "leave out merge=sum" in error("SELECT * FROM prof_trend('runs', 'merge=sum')")


@pytest.mark.parametrize("table", ["prof_series", "prof_trend"])
def test_look_ups_give_the_rows_of_a_plain_copy(table, write):
    for run in range(3):
        write(f"runs/{run}", "".join(f"main;f{n} {n + run}\nmain;F{n} 7\n" for n in range(1, 12)))
    call = f"{table}('runs')"
    for query in (
        "SELECT * FROM {0} WHERE name = 'f3' COLLATE NOCASE OR function_id = 2",
        "SELECT * FROM {0} WHERE function_id IN (-1, 0, 1, 23, 24, NULL) AND file IS NULL",
        "SELECT x.position, y.position FROM {0} x JOIN {0} y USING (name)",
        (
            "SELECT x.name, y.name FROM {0} x LEFT JOIN {0} y ON y.function_id = x.function_id + 1"
            " AND y.position = x.position"
        ),
    ):
        copy = f"CREATE TABLE copy AS SELECT * FROM {call}"
        *_, ours, plain = results(copy, query.format(call), query.format("copy"))
        assert plain and sorted(ours, key=str) == sorted(plain, key=str), query


def write_versions(write, make, count=6):
    for version in range(1, count + 1):
        write(f"runs/version={version}/cpu", make(version))


def test_a_step_is_blamed_on_the_caller_that_began_it(write):
    write_versions(
        write,
        lambda version: (
            "main;other 5000\nmain;check 1000\n"
            + "main;check;compile;scan 600\nmain;check;compile;emit 400\n" * (version >= 5)
            + "main;other;compile;scan 60\nmain;other;compile;emit 40\n"
        ),
    )
    assert rows(
        "SELECT name, spark, position, before, after, growth_pct, measure, changed_at"
        " FROM prof_trend('runs', 'per=version') WHERE is_cause"
    ) == [
        ("check", "▅▅▅▅██", 5, 1000, 2000, 100, "total", '{"version":5,"profile":"runs#version=5"}')
    ]
    assert rows(
        "SELECT spark, changed_at, before, after, growth_pct, p_value"
        " FROM prof_trend('runs') WHERE name = 'other'"
    ) == [("██████", None, 5100, 5100, 0, 1)]


def test_each_function_has_its_own_step(write):
    write_versions(
        write,
        lambda version: (
            "main;rest 9000\n"
            + "main;gone 500\n" * (version < 3)
            + "main;new 700\n" * (version >= 6)
        ),
    )
    assert rows(
        "SELECT name, changed_at ->> 'version', before, after, growth_pct"
        " FROM prof_trend('runs') WHERE is_cause AND name != 'main' ORDER BY 2"
    ) == [("gone", 3, 500, 0, -100), ("new", 6, 0, 700, None)]


def test_major_steps_do_not_hide_a_smaller_one(write):
    def run(version):
        costs = {
            "first": 30000 if version >= 4 else 1000,
            "second": 1300 if version >= 8 else 1000,
            "third": 1000 if version >= 12 else 15000,
            **{f"steady{n}": 2000 for n in range(10)},
        }
        return "".join(f"main;{name} {cost}\n" for name, cost in costs.items())

    write_versions(write, run, 15)
    assert rows(
        "SELECT name, position, before, after FROM prof_trend('runs') WHERE is_cause ORDER BY 2"
    ) == [("first", 4, 1000, 30000), ("second", 8, 1000, 1300), ("third", 12, 15000, 1000)]


def test_two_positions_are_a_diff(write):
    write("runs/1", "main;a 100\nmain;b 200\nmain;c 250\n")
    write("runs/2", "main;a 180\nmain;b 210\nmain;c 240\n")
    trend, diff = results(
        "SELECT name, before, after, p_value, is_cause FROM prof_trend('runs') ORDER BY 1",
        "SELECT name, before_total, after_total, p_total, is_cause"
        " FROM prof_diff('runs/1', 'runs/2') ORDER BY 1",
    )
    assert trend == diff
    changed_at = value("SELECT changed_at FROM prof_trend('runs') WHERE name = 'a'")
    assert json.loads(changed_at) == {"profile": "runs/2"}


def test_a_report_without_totals_is_followed_by_self(write):
    def flat_profile(version):
        seconds = 6 if version >= 4 else 3
        return (
            "Flat profile:\n\nEach sample counts as 0.01 seconds.\n"
            "  %   cumulative   self              self     total\n"
            " time   seconds   seconds    calls  ms/call  ms/call  name\n"
            f"{900 / (9 + seconds):6.2f}      9.00     9.00                             rest\n"
            f"{100 * seconds / (9 + seconds):6.2f}     {9 + seconds}.00     {seconds}.00"
            "                             solve\n"
        )

    write_versions(write, flat_profile)
    assert rows(
        "SELECT name, measure, position, before, after FROM prof_trend('runs') WHERE is_cause"
    ) == [("solve", "self", 4, 3000, 6000)]


def test_one_position_has_no_step():
    assert (
        rows("SELECT spark, changed_at, p_value, is_cause FROM prof_trend(CAST('a;b 5' AS BLOB))")
        == [("█", None, None, 0)] * 2
    )


def test_a_long_spark_is_of_means(write):
    write_versions(
        write, lambda version: f"a;b {700 if version > 60 else version % 2 * 200}\na 9\n", 80
    )
    assert value("SELECT spark FROM prof_trend('runs') WHERE name = 'b'") == "▂" * 30 + "█" * 10


FLEETS = int(os.environ.get("TREND_FLEETS", "2"))
FUNCTIONS = 300
STEPPED = 5
MAJOR_STEPS = (9, 22)  # positions at which the last function adds to the run


def simulated_run(chance, costs, is_sampled):
    if is_sampled:
        counts = (round(chance.gauss(cost, math.sqrt(cost))) for cost in costs)
        return "".join(f"main;f{n} {count}\n" for n, count in enumerate(counts))
    body = "".join(f"fn=f{n}\n1 {round(cost * 1000)}\n" for n, cost in enumerate(costs))
    return "# callgrind format\nevents: Ir\n" + body


def simulate_fleet(write, fleet, positions, replicates, is_sampled, drift, major):
    """Returns the position of the step of each function that has one."""
    chance = random.Random(f"{fleet} {positions} {replicates} {is_sampled} {drift}")
    usual = [chance.uniform(100, 400) for _ in range(FUNCTIONS)]
    steps = {n: chance.randint(3, positions - 1) for n in range(STEPPED)}
    pace = 1
    for position in range(1, positions + 1):
        usual[-1] += major * sum(usual) if position in MAJOR_STEPS else 0
        pace *= chance.lognormvariate(0, drift)
        for replicate in range(replicates):
            whole = pace * chance.lognormvariate(0, drift)
            costs = [
                cost
                * whole
                * chance.gauss(1, 0.05)
                * (1.5 if position >= steps.get(n, math.inf) else 1)
                for n, cost in enumerate(usual)
            ]
            write(f"{fleet}/v={position}/{replicate}", simulated_run(chance, costs, is_sampled))
    return {f"f{n}": position for n, position in steps.items()}


@pytest.mark.parametrize(
    ("positions", "replicates", "is_sampled", "drift", "major"),
    [
        (8, 1, True, 0, 0),
        (8, 1, False, 0, 0),
        (8, 4, True, 0, 0),
        (8, 4, False, 0, 0),
        (100, 1, True, 0, 0),
        (100, 1, False, 0, 0),
        (30, 1, True, 0.03, 0),
        (10, 3, False, 0.03, 0),
        (30, 1, True, 0, 0.4),
    ],
)
def test_the_trend_is_calibrated(positions, replicates, is_sampled, drift, major, write):
    unchanged, stepped = [], []
    for fleet in range(FLEETS):
        steps = simulate_fleet(write, fleet, positions, replicates, is_sampled, drift, major)
        for name, position, p_value, is_cause in rows(
            f"SELECT name, position, p_value, is_cause FROM prof_trend('{fleet}', 'per=v')"
            f" WHERE name NOT IN ('main', 'f{FUNCTIONS - 1}')"
        ):
            if name in steps:
                stepped.append((position == steps[name], is_cause))
            else:
                unchanged.append((p_value < 0.05, p_value < 0.01, is_cause))
    at_5, at_1, blamed = (sum(column) / len(unchanged) for column in zip(*unchanged, strict=True))
    placed, found = (sum(column) / len(stepped) for column in zip(*stepped, strict=True))
    print(
        f"| {positions} | {replicates} | {'sampled' if is_sampled else 'exact'}"
        f"{', drifting' if drift else ''}{', two major steps' if major else ''}"
        f" | {at_5:.1%} | {at_1:.1%} | {blamed:.2%}"
        f" | {placed:.0%} | {found:.0%} |"
    )
    assert 0.015 < at_5 < 0.075
    assert at_1 < 0.025
    assert blamed < 0.004
    assert placed >= 0.8
    assert found >= 0.7
