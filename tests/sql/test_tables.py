"""Every table and column, on profiles whose numbers can be worked out by hand."""

import gzip
import json
import os

import pytest

from harness import LIBRARY, error, fixtures, quote, results, rows, value
from reports import FOLDED, RACKET, TABLES, TWO_METRICS

COLUMNS = {
    "profiles": "profile path format metric unit total samples duration has_stacks warnings mtime"
    " digest read_options meta mtime_ns",
    "metrics": "profile metric unit total is_default",
    "nodes": "profile id name file line col module self total self_pct total_pct calls unit metric"
    " key extra",
    "edges": "profile caller_id callee_id caller callee total pct_of_caller pct_of_callee calls"
    " unit metric",
    "samples": "profile id node_id name stack depth value unit metric count time pid tid thread"
    " labels",
    "frames": "profile sample_id depth node_id name file line is_leaf inlined",
    "lines": "profile node_id name file line self total self_pct total_pct unit metric",
    "problems": "path profile severity line message",
    "formats": "format description has_stacks produced_by",
}


@pytest.fixture(autouse=True)
def files(write):
    write("f", FOLDED)
    write("r", RACKET)
    write("two", TWO_METRICS)


@pytest.mark.parametrize("table", COLUMNS)
def test_columns_come_in_the_documented_order(table):
    expected = COLUMNS[table].split()
    for name in (table, f"prof_{table}"):
        columns = rows(f"SELECT name, hidden FROM pragma_table_xinfo('{name}')")
        assert [column for column, hidden in columns if not hidden][: len(expected)] == expected
        hidden = [column for column, hidden in columns if hidden]
        assert hidden == ([] if table == "formats" else ["source", "options"])


@pytest.mark.parametrize("table", TABLES)
def test_a_users_table_hides_ours_but_not_its_prof_name(table):
    before, _, _, mine, ours = results(
        f"SELECT * FROM {table}('f')",
        f"CREATE TABLE {table}(x)",
        f"INSERT INTO {table} VALUES ('mine')",
        f"SELECT * FROM {table}",
        f"SELECT * FROM prof_{table}('f')",
    )
    assert mine == [("mine",)]
    assert ours == before != []


@pytest.mark.parametrize("table", TABLES)
def test_tables_cannot_be_changed(table):
    assert "may not be modified" in error("SELECT prof_open('f')", f"DELETE FROM {table}")


def test_profiles():
    os.utime("r", (0, 86400 + 3661))
    query = "SELECT profile, path, format, unit, total, has_stacks, warnings FROM profiles"
    assert rows(f"{query}('f')") == [("f", "f", "folded", "samples", 20, 1, 0)]
    assert rows(f"{query}('r')") == [("r", "r", "racket", "ms", 100, 0, 0)]
    [(metric, samples, mtime, meta)] = rows(
        "SELECT metric, samples, mtime, meta FROM profiles('r')", env={"TZ": "JST-9"}
    )
    assert (metric, samples) == ("time", 10)
    assert mtime.startswith("1970-01-02T01:01:01") and mtime.endswith("Z")
    assert 120 in json.loads(meta).values()


def test_digest_is_of_the_unpacked_content(write):
    write("packed", gzip.compress(FOLDED.encode()))
    sources = ["'f'", "'packed'", "readfile('f')", "'two'"]
    plain, packed, blob, other = results(*(f"SELECT digest FROM profiles({s})" for s in sources))
    assert plain == packed == blob != other


def test_metrics():
    assert rows("SELECT profile, metric, unit, total, is_default FROM metrics('two')") == [
        ("two", "before", "samples", 5, 0),
        ("two", "after", "samples", 9, 1),
    ]


def test_two_metrics_join_on_id():
    assert rows(
        "SELECT a.name, b.name, b.self, a.self, b.metric, a.metric FROM nodes('two') a"
        " JOIN nodes('two', 'metric=before') b USING (profile, id) ORDER BY 1"
    ) == [
        ("both", "both", 1, 2, "before", "after"),
        ("main", "main", 0, 0, "before", "after"),
        ("new", "new", 0, 7, "before", "after"),
        ("old", "old", 4, 0, "before", "after"),
    ]


def test_nodes_of_stacks_count_a_recursive_sample_once():
    assert rows(
        "SELECT name, key, self, total, self_pct, total_pct FROM nodes('f') ORDER BY 1"
    ) == [
        ("eval", "eval", 10, 11, 50, pytest.approx(55)),
        ("lex", "lex", 5, 5, 25, 25),
        ("main", "main", 2, 20, 10, 100),
        ("parse", "parse", 3, 7, 15, 35),
    ]


def test_nodes_of_a_summary():
    assert rows("SELECT id, name, file, line, col, self, total, unit, key FROM nodes('r')") == [
        (1, "main", "/src/app.rkt", 3, 0, 30, 100, "ms", "main@app.rkt"),
        (2, "work", "/src/lib/work.rkt", 12, 2, 70, 70, "ms", "work@work.rkt"),
    ]


def test_percentages_with_negative_values_are_of_the_absolute_sum(write):
    write("signed", "main;up 6\nmain;down -2\n")
    assert rows("SELECT name, self_pct FROM nodes('signed') WHERE self <> 0 ORDER BY 1") == [
        ("down", -25),
        ("up", 75),
    ]


def test_edges():
    assert rows(
        "SELECT caller, callee, total, round(pct_of_caller, 1), round(pct_of_callee, 1)"
        " FROM edges('f') ORDER BY 1, 2"
    ) == [
        ("eval", "eval", 10, 90.9, 90.9),
        ("eval", "lex", 1, 9.1, 20),
        ("main", "eval", 11, 55, 100),
        ("main", "parse", 7, 35, 100),
        ("parse", "lex", 4, 57.1, 80),
    ]
    assert rows("SELECT caller_id, callee_id, total, unit, metric FROM edges('r')") == [
        (1, 2, 70, "ms", "time")
    ]


def test_samples():
    assert rows("SELECT name, stack, depth, value FROM samples('f') ORDER BY id") == [
        ("main", "main", 1, 2),
        ("parse", "main;parse", 2, 3),
        ("lex", "main;parse;lex", 3, 4),
        ("eval", "main;eval;eval", 3, 10),
        ("lex", "main;eval;lex", 3, 1),
    ]


def test_a_summary_has_a_sample_for_each_function_with_self_cost():
    assert rows("SELECT node_id, stack, depth, value, count FROM samples('r')") == [
        (1, "main", 1, 30, 3),
        (2, "work", 1, 70, 7),
    ]


def test_a_semicolon_in_a_name_is_a_colon_in_the_stack_only(write):
    write("odd", RACKET.replace("main", "a;b"))
    assert rows("SELECT name, stack FROM samples('odd') WHERE node_id = 1") == [("a;b", "a:b")]


def test_frames(write):
    write("lines", "main (app.py:3);work (lib.py:8) 1\nmain (app.py:4) 2\n")
    assert rows(
        "SELECT depth, name, file, line, is_leaf FROM frames('lines') ORDER BY sample_id, depth"
    ) == [(0, "main", "app.py", 3, 0), (1, "work", "lib.py", 8, 1), (0, "main", "app.py", 4, 1)]
    assert rows("SELECT name, line FROM nodes('lines') ORDER BY 1") == [
        ("main", None),
        ("work", None),
    ]


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("profiles", "duration"),
        ("nodes", "file, line, col, module, calls"),
        ("edges", "calls"),
        ("samples", "time, pid, tid, thread, labels"),
        ("frames", "file, line"),
    ],
)
def test_what_the_file_does_not_say_is_null(table, columns):
    [row] = rows(f"SELECT DISTINCT {columns} FROM {table}('f')")
    assert set(row) == {None}


@pytest.mark.parametrize(
    ("table", "reals", "integers"),
    [
        ("profiles", "total", "samples has_stacks warnings"),
        ("metrics", "total", "is_default"),
        ("nodes", "self total self_pct total_pct", "id line col"),
        ("edges", "total pct_of_caller pct_of_callee", "caller_id callee_id"),
        ("samples", "value", "id node_id depth count"),
    ],
)
def test_costs_are_real_and_ids_are_integers(table, reals, integers):
    for kind, columns in (("real", reals), ("integer", integers)):
        types = ", ".join(f"typeof({column})" for column in columns.split())
        [row] = rows(f"SELECT DISTINCT {types} FROM {table}('r')")
        assert set(row) == {kind}


def test_whole_numbers_are_exact_to_2_to_the_53(write):
    write("big", f"a;b {2**53 - 2}\na;c 1\n")
    assert value("SELECT CAST(total AS INTEGER) FROM nodes('big') WHERE name = 'a'") == 2**53 - 1


def test_text_is_valid_utf8(write):
    write("latin1", b"main;caf\xe9 1\n")
    assert value("SELECT stack FROM samples('latin1')") == "main;café"


@pytest.mark.parametrize("source", ["f", fixtures("racket"), fixtures("racket-json")], ids=str)
def test_tables_agree_with_each_other(source):
    checks = [
        (
            "SELECT min(abs((SELECT total(self) FROM nodes WHERE profile = p.profile)"
            " - (SELECT total(value) FROM samples WHERE profile = p.profile)) < 1e-6) FROM profiles p"
        ),
        (
            "SELECT min(n.name IS s.name) FROM samples s"
            " LEFT JOIN nodes n ON n.profile = s.profile AND n.id = s.node_id"
        ),
        (
            "SELECT min(n.name IS f.name) FROM frames f"
            " LEFT JOIN nodes n ON n.profile = f.profile AND n.id = f.node_id"
        ),
        (
            "SELECT min(a.name IS e.caller AND b.name IS e.callee) FROM edges e"
            " LEFT JOIN nodes a ON a.profile = e.profile AND a.id = e.caller_id"
            " LEFT JOIN nodes b ON b.profile = e.profile AND b.id = e.callee_id"
        ),
        (
            "SELECT min(s.depth = (SELECT count(*) FROM frames f"
            " WHERE f.profile = s.profile AND f.sample_id = s.id)) FROM samples s"
        ),
        "SELECT count(*) = count(DISTINCT profile || ' ' || id) FROM nodes",
        "SELECT min(extra IS NULL OR json_valid(extra)) FROM nodes",
    ]
    assert results(f"SELECT prof_open({quote(source)})", *checks)[1:] == [[(1,)]] * len(checks)


def test_formats():
    formats = {name: rest for name, *rest in rows("SELECT * FROM formats")}
    assert {"racket", "racket-json", "mlprof", "mlprof-dot", "folded"} <= set(formats)
    assert (formats["racket"][1], formats["folded"][1]) == (0, 1)
    assert all(description and command for description, _, command, *_ in formats.values())


def test_hidden_columns_echo_the_arguments():
    assert rows("SELECT source, options FROM profiles('f', 'strict=1')") == [("f", "strict=1")]


def test_version():
    assert value("SELECT prof_version() GLOB '[0-9]*.[0-9]*.[0-9]*'") == 1


@pytest.mark.parametrize(
    "load",
    [f".load {quote(LIBRARY)}", f"SELECT load_extension({quote(LIBRARY)})"],
    ids=["dot", "sql"],
)
def test_loading_twice_leaves_tables_and_functions_with_one_open_set(load):
    assert results(
        "SELECT count(*) FROM nodes('r')",
        load,
        "SELECT prof_open('f')",
        "SELECT count(*) FROM nodes",
    )[2:] == [[(1,)], [(4,)]]


def test_loading_works_on_a_read_only_connection_and_adds_nothing_to_it():
    assert results(
        "PRAGMA query_only = 1",
        f".load {quote(LIBRARY)}",
        "SELECT count(*) FROM nodes('f')",
        "SELECT name FROM sqlite_schema UNION ALL SELECT name FROM sqlite_temp_schema",
    )[2:] == [[(4,)], []]
