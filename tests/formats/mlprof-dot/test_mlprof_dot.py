"""mlprof's call graph. The fixtures are written to its layout, for a program that does not exist."""

import pytest

from harness import error, fixtures, quote, results, rows

NODES = "id, name, file, line, self, total"


def fixture(name="time-stack-raw-line"):
    return (fixtures("mlprof-dot") / f"{name}.dot").read_text()


def select(columns, table, text, order="", options=""):
    return rows(f"SELECT {columns} FROM {table}({quote(text.encode())}, {quote(options)}) {order}")


def messages(text):
    return [message for (message,) in select("message", "problems", text)]


def test_nodes_have_the_files_ids_and_no_numbers_means_zero():
    assert select(NODES, "nodes", fixture(), "ORDER BY id") == [
        (0, "Maze.solve.step", "maze.sml", 41, 4550, 8000),
        (1, "Queue.push", "lib/queue.fun", 12, 1550, 1850),
        (2, "<main>", None, None, 0, 8000),
        (3, "Grid.at", "grid.sml", 7, 400, 400),
        (4, "<gc>", None, None, 1500, 1500),
        (12, "Maze.usage", "maze.sml", 3, 0, 0),
    ]


@pytest.mark.parametrize(
    ("name", "unit", "cost"),
    [
        ("time-stack-raw-line", "ms", 4550),
        ("percent-titled", "percent", 56.9),
        ("alloc-raw", None, 455_000),
    ],
)
def test_units(name, unit, cost):
    text = fixture(name)
    assert select("format, total, warnings", "profiles", text) == [("mlprof-dot", None, 0)]
    assert select("unit, self, self_pct", "nodes", text, "WHERE id = 0") == [(unit, cost, 56.9)]


def test_edges_have_no_weight_and_dashed_ones_are_marked():
    columns = "caller_id, callee_id, total, extra ->> 'dashed'"
    assert select(columns, "edges", fixture(), "ORDER BY 1, 2") == [
        (0, 0, None, None),
        (0, 1, None, None),
        (0, 3, None, 1),
        (2, 0, None, None),
        (2, 12, None, None),
    ]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", " "),
        lambda text: text.replace("\n", "\r\n\r\n"),
        lambda text: "job-7 | " + text.replace("\n", "\njob-7 | "),
        lambda text: f'digraph "other" {{\na -> b\n}}\n$ cat maze.dot\n{text}$ exit\n',
    ],
)
def test_saved_forms_read_alike(save):
    assert select(NODES, "nodes", save(fixture())) == select(NODES, "nodes", fixture())
    assert messages(save(fixture())) == []


def test_graphs_one_after_another():
    text = fixture() + fixture("percent-titled")
    assert select("unit, meta ->> 'title'", "profiles", text) == [
        ("ms", "maze call-stack graph"),
        ("percent", "Nightly run"),
    ]


def test_escapes_in_a_name():
    text = fixture().replace("Grid.at", r"Grid.\\.<case \"]\">")
    assert select("name", "nodes", text, "WHERE id = 3") == [('Grid.\\.<case "]">',)]


def test_a_node_that_is_never_declared():
    text = fixture().replace("n2 -> n12", "n2 -> n99")
    [message] = messages(text)
    assert "n99 is never declared" in message
    assert select("count(*)", "nodes", text, options="partial=1") == [(6,)]
    assert select("caller, callee", "edges", text, "WHERE callee_id = 99", "partial=1") == [
        ("<main>", None)
    ]


def test_a_node_that_is_declared_twice():
    [message] = messages(fixture().replace("n4 [", "n3 ["))
    assert "declared twice" in message


def test_a_cut_graph_warns_and_invents_nothing():
    text = fixture()
    queries = ["id, name, self FROM nodes", "caller_id, callee_id FROM edges"]
    queries.append("warnings > 0 FROM profiles")
    cuts = [quote(text[:at].encode()) for at in range(len(text), text.index("{"), -1)]
    found = results(*(f"SELECT {query}({cut}, 'partial=1')" for cut in cuts for query in queries))
    for at in range(3, len(found), 3):
        assert set(found[at]) <= set(found[0])
        assert set(found[at + 1]) <= set(found[1])
        assert found[at + 2] == [(1,)]


@pytest.mark.parametrize(
    "text",
    [
        "digraph G {\n  a -> b;\n}\n",
        'digraph "cpu" {\nnode [style=filled]\nN1 [label="main\\n1s (50%)" shape=box]\n}\n',
        'digraph "f" {\nlabel = "f"\nn0 [fontcolor = "Black", shape = "box", label = "L_1\\n"]\n}',
    ],
)
def test_other_graphs_are_no_profiles(text):
    assert "profvtab:" in error(f"SELECT * FROM nodes({quote(text.encode())})")


def test_modules_and_unknown_positions():
    text = fixture().replace("grid.sml: 7", "<unknown>")
    assert select("name, module, file", "nodes", text, "WHERE id IN (1, 3, 4) ORDER BY id") == [
        ("Queue.push", "Queue", "lib/queue.fun"),
        ("Grid.at", "Grid", None),
        ("<gc>", "<gc>", None),
    ]
