"""Joins grow with their input, not its square. The measure is SQLite's count of VM steps."""

import re

import pytest

from harness import results, rows, run_python, shell
from reports import RACKET_LOG

GROWTH = 4
MOST_STEP_GROWTH = GROWTH * 1.5  # a quadratic join grows 16 times

SAME_PROFILE = "b.profile = a.profile AND "
JOINS = [
    ("nodes", "edges", SAME_PROFILE + "b.callee_id = a.id"),
    ("nodes", "edges", SAME_PROFILE + "b.caller_id = a.id"),
    ("edges", "nodes", SAME_PROFILE + "b.id = a.callee_id"),
    ("samples", "nodes", SAME_PROFILE + "b.id = a.node_id"),
    ("nodes", "samples", SAME_PROFILE + "b.node_id = a.id"),
    ("samples", "frames", SAME_PROFILE + "b.sample_id = a.id"),
    ("frames", "samples", SAME_PROFILE + "b.id = a.sample_id"),
    ("nodes", "frames", SAME_PROFILE + "b.node_id = a.id"),
    ("nodes", "nodes", SAME_PROFILE + "b.name = a.name"),
    ("nodes", "lines", SAME_PROFILE + "b.node_id = a.id"),
    ("lines", "nodes", SAME_PROFILE + "b.id = a.node_id"),
    ("nodes", "lines", "b.name = a.name"),
    ("nodes", "nodes", "b.name = a.name"),
    ("nodes", "nodes", "b.key = a.key"),
    ("nodes", "edges", "b.caller = a.name"),
    ("nodes", "edges", "b.callee = a.name"),
    ("nodes", "samples", "b.name = a.name"),
    ("nodes", "frames", "b.name = a.name"),
    ("profiles", "nodes", "b.profile = a.profile"),
    ("nodes", "profiles", "b.profile = a.profile"),
    ("nodes", "metrics", "b.profile = a.profile"),
    ("edges", "nodes", "b.name IN (a.caller, a.callee)"),
    ("edges", "nodes", SAME_PROFILE + "b.id IN (a.caller_id, a.callee_id)"),
    (
        "nodes",
        "edges",
        SAME_PROFILE + "b.callee_id = a.id AND b.caller_id IN (SELECT id FROM nodes)",
    ),
    ("samples", "frames", "b.sample_id = a.id AND b.name = a.name"),
]


def write_profiles(write, directory, files, stacks):
    """No name comes twice, so every join's result is as large as its input."""
    for file in range(files):
        lines = (f"f{file}_{n};g{file}_{n} (g.c:1) 1\n" for n in range(stacks))
        write(f"{directory}/{file}", "".join(lines))


def vm_steps(directory, queries):
    script = f"SELECT prof_open('{directory}');\n.stats vmstep\n" + ";\n".join(queries) + ";\n"
    process = shell(script, flags=("-bail",))
    found = re.findall(r"^(\d+)\nVM-steps: (\d+)", process.stdout, re.MULTILINE)
    assert len(found) == len(queries), process.stderr
    assert all(int(count) > 0 for count, _ in found)
    return [int(steps) for _, steps in found]


@pytest.mark.parametrize("grows", ["one file", "many files"])
@pytest.mark.parametrize(
    "shape",
    [
        "SELECT count(*) FROM {0} a JOIN {1} b ON {2}",
        "SELECT count(b.profile) FROM {0} a LEFT JOIN {1} b ON {2}",
        "SELECT sum((SELECT count(*) FROM {1} b WHERE {2})) FROM {0} a",
    ],
    ids=["inner", "left", "subquery"],
)
def test_joins_use_look_ups(shape, grows, write):
    for directory, size in (("small", 50), ("large", 50 * GROWTH)):
        write_profiles(write, directory, *((1, size) if grows == "one file" else (size, 3)))
    queries = [shape.format(*join) for join in JOINS]
    steps = zip(queries, vm_steps("small", queries), vm_steps("large", queries), strict=True)
    assert [query for query, small, large in steps if large > small * MOST_STEP_GROWTH] == []


def test_joins_of_explicit_sources_use_look_ups(write):
    write_profiles(write, "small", 2, 50)
    write_profiles(write, "large", 2, 50 * GROWTH)
    query = "SELECT count(*) FROM nodes('{0}') a JOIN nodes('{0}/1') b USING (key)"
    small, large = vm_steps("small", [query.format("small"), query.format("large")])
    assert large <= small * MOST_STEP_GROWTH


def test_look_ups_across_many_files_find_the_right_rows(write):
    write_profiles(write, "runs", 40, 3)
    for number in range(20):
        write(f"runs/notes{number}", "")
    assert results(
        "SELECT prof_open('runs')",
        "SELECT count(*), sum(a.profile = b.profile AND b.is_leaf)"
        " FROM samples a CROSS JOIN frames b ON b.sample_id = a.id AND b.name = a.name",
        "SELECT count(*) FROM problems a CROSS JOIN problems b USING (path)",
    )[1:] == [[(120, 120)], [(20,)]]


@pytest.mark.parametrize(
    ("declared", "names"),
    [("INTEGER", ["03", "3", "3.0", "x"]), ("TEXT", ["3", "x"]), ("", ["3", "x"])],
)
def test_in_converts_numbers_as_on_a_plain_table(declared, names, write):
    write("f", "3;03;3.0;x;y 1\n")
    assert rows(
        f"CREATE TABLE wanted(name {declared})",
        "INSERT INTO wanted VALUES (3), ('3'), ('x'), (NULL), (x'79')",
        "SELECT name FROM nodes('f') WHERE name IN (SELECT name FROM wanted) ORDER BY 1",
    ) == [(name,) for name in names]


def test_in_gives_a_row_once(write):
    write("log", RACKET_LOG)
    query = "SELECT profile FROM nodes('log') WHERE name = 'main' AND profile IN {}"
    assert rows(query.format("('log', 'log#1', 'log#01')")) == [("log#1",)]


@pytest.mark.parametrize("order", [("short", "full"), ("full", "short")])
def test_an_index_of_stacks_serves_only_its_spelling_of_names(order, write):
    write("p", "".join(f"main (m.py:1);f{n} (a.py:{n}) 1\n" for n in range(1, 21)))
    join = "SELECT count(*) FROM samples({0}) a CROSS JOIN samples({0}) b ON a.stack = b.stack"
    assert results(*(join.format(f"'p', 'names={names}'") for names in order)) == [[(20,)]] * 2


def test_problems_are_found_by_each_spelling_of_their_path(write):
    write("p", "main;a 1\nmain;odd\n" * 20 + "main;a 1\n")
    query = "SELECT count(*) FROM problems('{0}') WHERE path = '{0}'"
    assert results(*map(query.format, ["p", "p", "./p"])) == [[(20,)]] * 3


@pytest.mark.parametrize("mark", ["?{}", ":p{}"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            "SELECT sum(a.self * b.self) FROM nodes({0}) a JOIN nodes({1}) b USING (name)",
            [[1 * 3 + 2 * 4]],
        ),
        # SQLite copies these into one buffer, and still marks them as bound.
        (
            """WITH s(report) AS (VALUES ({0}), ({1})) SELECT sum(n.self) FROM s, nodes(s.report) n
                WHERE instr(upper(s.report), 'F') GROUP BY s.report ORDER BY 1""",
            [[1 + 2], [3 + 4]],
        ),
        (
            "SELECT (SELECT sum(self) FROM nodes(iif(value, {0}, {1}))) FROM json_each('[0,1,0]')",
            [[3 + 4], [1 + 2], [3 + 4]],
        ),
    ],
    ids=["join", "copies", "choice"],
)
def test_bound_sources_of_one_length_are_told_apart(mark, query, expected):
    reports = [b"main;f 1\nmain;g 2\n", b"main;f 3\nmain;g 4\n"]
    values = reports if mark.startswith("?") else dict(zip(["p1", "p2"], reports, strict=True))
    sql = query.format(mark.format(1), mark.format(2))
    assert run_python(f"print(json.dumps(db.execute({sql!r}, {values!r}).fetchall()))") == expected
