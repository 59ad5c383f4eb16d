"""prof_diff's columns, its means over runs, and the calibration of its p-values."""

import marshal
import math
import random
from collections import Counter

import pytest

from harness import error, fixtures, quote, results, rows, value

RACKET = fixtures("racket") / "recursion.txt"


def folded(counts):
    return "".join(f"main;{name} {count}\n" for name, count in counts.items())


def p_values(before="before", after="after"):
    return dict(rows(f"SELECT name, p_value FROM prof_diff('{before}', '{after}')"))


def test_columns(write):
    write("before", "main;parse 10\nmain;solve 20\nmain;solve;legacy 10\n")
    write("after", "main;parse 10\nmain;solve 60\nmain;cache 30\n")
    assert rows(
        """SELECT name, match, before_name, before_self, after_self, delta_self, before_total,
                  after_total, delta_total, before_pct, after_pct, delta_pct, unit
             FROM prof_diff('before', 'after') ORDER BY name"""
    ) == [
        ("cache", "added", None, 0, 30, 30, 0, 30, 30, 0, 30, 30, "samples"),
        ("legacy", "removed", "legacy", 10, 0, -10, 10, 0, -10, 25, 0, -25, "samples"),
        ("main", "same", "main", 0, 0, 0, 40, 100, 60, 0, 0, 0, "samples"),
        ("parse", "same", "parse", 10, 10, 0, 10, 10, 0, 25, 10, -15, "samples"),
        ("solve", "same", "solve", 20, 60, 40, 30, 60, 30, 50, 60, 10, "samples"),
    ]


def test_a_profile_against_itself():
    source = quote(RACKET)
    diff, nodes = results(
        f"""SELECT name, file, before_line, after_line, after_self, match, delta_total, p_value
              FROM prof_diff({source}, readfile({source}))""",
        f"SELECT name, file, line, line, self, 'same', 0, 1 FROM nodes({source})",
    )
    assert diff == nodes


def test_many_runs_show_their_mean_with_0_where_a_run_lacks_the_function(write):
    write("before/1", folded({"a": 10, "b": 30}))
    write("before/2", folded({"a": 20}))
    write("after", folded({"a": 30}))
    assert rows(
        "SELECT name, before_self, before_pct FROM prof_diff('before', 'after') ORDER BY name"
    ) == [("a", 15, 62.5), ("b", 15, 37.5), ("main", 0, 0)]


def test_options_apply_to_both_sides(write):
    write("before", "main;a;lib 1\n")
    write("after", "main;a;lib 5\n")
    query = "SELECT delta_self FROM prof_diff('before', 'after', 'hide=lib') WHERE name = 'a'"
    assert value(query) == 4


def test_sources_from_a_join_and_the_hidden_columns(write):
    for number in (1, 2, 3):
        write(str(number), folded({"a": number * number}))
    assert rows(
        """SELECT before_source, after_source, delta_self
             FROM generate_series(1, 2) g, prof_diff(g.value || '', (g.value + 1) || '') d
            WHERE d.name = 'a'"""
    ) == [("1", "2", 3), ("2", "3", 5)]
    assert rows("SELECT * FROM prof_diff(NULL, '1')") == []


def test_errors(write):
    write("p", folded({"a": 1}))
    message = error(f"SELECT * FROM prof_diff('p', {quote(RACKET)})")
    assert "samples" in message and " ms" in message and "recursion.txt" in message
    assert "two sources" in error("SELECT * FROM prof_diff('p')")
    assert "missing" in error("SELECT * FROM prof_diff('p', 'missing')")
    assert "no profile" in error("SELECT * FROM prof_diff('p', 'missing', 'on_error=skip')")


def test_no_p_value_without_samples_or_runs(write):
    write("before", folded({"a": 1.5, "b": 2}))
    write("after", folded({"a": 9.5, "b": 2}))
    assert set(p_values().values()) == {None}


def test_single_runs_against_the_binomial_distribution(write):
    write("before", folded({"a": 3, "rest": 9997}))
    write("after", folded({"a": 12, "rest": 9988}))
    mid_tail = (sum(math.comb(15, hits) for hits in range(3)) + math.comb(15, 3) / 2) / 2**15
    assert p_values()["a"] == pytest.approx(2 * mid_tail)


def test_neither_a_longer_recording_nor_another_function_is_a_change(write):
    write("before", folded({"a": 500, "b": 500}))
    write("longer", folded({"a": 1000, "b": 1000}))
    write("after", folded({"a": 1500, "b": 500}))
    assert p_values(after="longer") == {"main": 1, "a": 1, "b": 1}
    assert p_values()["b"] == 1
    assert p_values()["a"] < 1e-9


def test_several_runs_against_students_distribution(write):
    for side, costs in (("before", (9.5, 11.5)), ("after", (13.5, 15.5))):
        for run, cost in enumerate(costs):
            write(f"{side}/{run}", folded({"a": cost}))
    # With two degrees of freedom the tail has a closed form, and with one it is Cauchy's.
    t = 4 / math.sqrt(2)
    assert p_values()["a"] == pytest.approx(1 - t / math.sqrt(2 + t * t))
    t = 3 / math.sqrt(2 * 1.5)
    assert p_values(after="after/0")["a"] == pytest.approx(1 - 2 * math.atan(t) / math.pi)
    assert p_values("after/0", "before")["a"] == p_values(after="after/0")["a"]


FUNCTION_COUNT = 4000
NAMES = [f"f{number}x" for number in range(FUNCTION_COUNT)]


def sampled_run(chance, samples_each, slower=1):
    """`slower` multiplies the cost of every hundredth function."""
    weights = [slower if number % 100 == 0 else 1 for number in range(FUNCTION_COUNT)]
    drawn = Counter(chance.choices(NAMES, weights, k=samples_each * FUNCTION_COUNT))
    return folded({name: drawn[name] for name in NAMES})


def noisy_run(chance, slower=1):
    return folded(
        {
            name: round(chance.gauss(100 * (slower if number % 100 == 0 else 1), 10), 3)
            for number, name in enumerate(NAMES)
        }
    )


def rates(label):
    """Of the unchanged functions, how many pass 0.05 and 0.01; of the slower, how many 0.05."""
    found = p_values()
    unchanged = [found[name] for number, name in enumerate(NAMES) if number % 100]
    slower = [found[name] for name in NAMES[::100]]
    shares = [
        sum(p < level for p in group) / len(group)
        for group, level in ((unchanged, 0.05), (unchanged, 0.01), (slower, 0.05))
    ]
    print(f"\ncalibration, {label}: " + ", ".join(f"{share:.1%}" for share in shares))
    return shares


@pytest.mark.parametrize(("before", "after"), [(5, 5), (100, 100), (50, 100)])
def test_single_runs_are_calibrated(before, after, write):
    chance = random.Random(before)
    write("before", sampled_run(chance, before))
    write("after", sampled_run(chance, after, slower=2))
    at_5, at_1, power = rates(f"one run each, {before} and {after} samples a function")
    assert 0.025 < at_5 < 0.062
    assert at_1 < 0.016
    assert power > (0.9 if before > 5 else 0.1)


@pytest.mark.parametrize(("before", "after"), [(5, 5), (10, 1)])
def test_several_runs_are_calibrated(before, after, write):
    chance = random.Random(before)
    for run in range(before):
        write(f"before/{run}", noisy_run(chance))
    for run in range(after):
        write(f"after/{run}", noisy_run(chance, slower=2))
    at_5, at_1, power = rates(f"{before} runs and {after}")
    assert 0.035 < at_5 < 0.062
    assert at_1 < 0.016
    assert power > 0.9


def test_lines_that_shift_and_shift_back_within_a_side(write):
    def run(shift):
        loops = ((10, 1), (20, 30), (30, 500))
        places = [("first", 5, 7), *(("loop", line, cost) for line, cost in loops), ("last", 45, 9)]
        return marshal.dumps(
            {
                ("app.py", line + shift, name): (1, 1, float(cost), float(cost), {})
                for name, line, cost in places
            }
        )

    for name, shift in (("before/1", 0), ("before/2", 10), ("before/3", 0), ("after", 0)):
        write(name, run(shift))
    assert rows("SELECT match, delta_self FROM prof_diff('before', 'after')") == [("same", 0)] * 5


def test_two_metrics_of_one_unit_are_not_compared(write):
    def report(*events):
        return f"# callgrind format\nevents: {' '.join(events)}\nfn=f\n1{' 5' * len(events)}\n"

    write("both", report("Ir", "Dr"))
    write("reads", report("Dr"))
    write("writes", report("Dw"))
    for sides in ("'both', 'reads'", "'reads', 'both'"):
        assert "all of them have metric=Dr" in error(f"SELECT * FROM prof_diff({sides})")
        assert value(f"SELECT delta_self FROM prof_diff({sides}, 'metric=Dr')") == 0
    assert "different things" in error("SELECT * FROM prof_diff('reads', 'writes')")


def test_only_a_metric_that_all_files_have_is_advised(write):
    for name, events in (("before/1", "Ir Dr Dw"), ("before/2", "Dr Dw"), ("after", "Ir Dw")):
        write(name, f"# callgrind format\nevents: {events}\nfn=f\n1 5 5\n")
    assert "have metric=Dw\n" in error("SELECT * FROM prof_diff('before', 'after')")


def test_a_second_baseline_does_not_hide_what_one_shows(write):
    for name, hot in (("before/1", 900), ("before/2", 1100), ("after", 2200)):
        write(name, folded({"hot": hot, **{f"f{number}x": 900 for number in range(10)}}))
    assert p_values()["hot"] < 0.001


def test_several_runs_show_a_slowdown_of_everything(write):
    for run, drift in enumerate((0.99, 1, 1.01)):
        write(f"before/{run}", folded({name: round(1000 * drift) for name in "abc"}))
        write(f"after/{run}", folded({name: round(1300 * drift) for name in "abc"}))
    assert p_values()["a"] < 0.001
    assert value("SELECT total(is_cause) FROM prof_diff('before', 'after')") == 0


def test_p_total_is_the_same_test_of_the_total(write):
    write("before", "main;a;x 2\nmain;a;y 1\nmain;rest 9997\n")
    write("after", "main;a;x 6\nmain;a;y 6\nmain;rest 9988\n")
    mid_tail = (sum(math.comb(15, hits) for hits in range(3)) + math.comb(15, 3) / 2) / 2**15
    query = "SELECT p_value, p_total FROM prof_diff('before', 'after') WHERE name = 'a'"
    assert rows(query) == [(1, pytest.approx(2 * mid_tail))]


def test_the_later_spelling_is_that_of_the_last_run_in_natural_order(write):
    for name, line in (("before", 1), ("after/run9", 2), ("after/run10", 3)):
        write(name, marshal.dumps({("app.py", line, "solve"): (1, 1, 1.0, 1.0, {})}))
    assert value("SELECT after_line FROM prof_diff('before', 'after')") == 3
