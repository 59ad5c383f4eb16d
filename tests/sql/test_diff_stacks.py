"""prof_diff_stacks."""

import pytest

from harness import error, fixture, quote, rows, value

REPORT = quote(fixture("racket/recursion.txt"))


def stacks(options=""):
    return sorted(rows(f"SELECT * FROM prof_diff_stacks('old', 'new', '{options}')"))


def test_a_side_is_the_mean_of_its_runs(write):
    write("old/1", "main;a 10\nmain;gone 3\n")
    write("old/2", "main;a 20\n")
    write("new/1", "main;a 7\nmain;a;b 2\n")
    assert stacks() == [
        ("main;a", 15, 7, "samples"),
        ("main;a;b", 0, 2, "samples"),
        ("main;gone", 1.5, 0, "samples"),
    ]


def test_matched_functions_have_their_later_name(write):
    write("old", "main (m.rkt);run47 (m.rkt);step (m.rkt) 5\n")
    write("new", "main (m.rkt);run39 (m.rkt);step (m.rkt) 8\n")
    assert value("SELECT before_name FROM prof_diff('old', 'new') WHERE name = 'run39'") == "run47"
    assert stacks() == [("main;run39;step", 5, 8, "samples")]
    assert stacks("names=full")[0][0] == "main (m.rkt);run39 (m.rkt);step (m.rkt)"


def test_namesakes_stay_apart(write):
    write("old", "main;f (a.c) 1\nmain;f (b.c) 2\n")
    write("new", "main;f (b.c) 5\n")
    assert stacks() == [("main;f (a.c)", 1, 0, "samples"), ("main;f (b.c)", 2, 5, "samples")]


def test_a_summary_needs_estimated_stacks():
    query = f"SELECT sum(before), sum(after) FROM prof_diff_stacks({REPORT}, {REPORT}, '{{}}')"
    assert "stacks=estimate" in error(query.format(""))
    whole = pytest.approx(value(f"SELECT sum(value) FROM samples({REPORT}, 'stacks=estimate')"))
    assert rows(query.format("stacks=estimate")) == [(whole, whole)]
