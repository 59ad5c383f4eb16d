"""Only direct SQL reads files: nothing that is stored in a database can."""

import re
import sqlite3
from contextlib import closing

import pytest

from harness import error, results, rows, shell, value
from reports import FOLDED, TABLES
from watch import counting_opens

FILE_TABLES = [
    prefix + table for table in (*TABLES, "lines", "problems") for prefix in ("", "prof_")
]


@pytest.fixture(autouse=True)
def private_file(write):
    write("private", FOLDED)
    write("mine", FOLDED)


def refusal(stored, query):
    """The error of a query on a database that holds the given schema. No file may be read."""
    results(*stored, database="theirs.db")
    with counting_opens() as opens:
        message = error("PRAGMA trusted_schema = ON", query, database="theirs.db")
    assert "private" not in opens
    return message


@pytest.mark.parametrize("table", FILE_TABLES)
def test_a_stored_view(table):
    stored = [f"CREATE VIEW v AS SELECT * FROM {table}('private')"]
    assert "unsafe use" in refusal(stored, "SELECT * FROM v")


@pytest.mark.parametrize(
    "table", ["prof_diff", "prof_diff_stacks", "prof_gate", "prof_series", "prof_trend"]
)
def test_a_stored_view_of_a_comparison(table):
    stored = [f"CREATE VIEW v AS SELECT * FROM {table}('mine', 'private')"]
    assert "unsafe use" in refusal(stored, "SELECT * FROM v")


def test_a_stored_trigger():
    stored = [
        "CREATE TABLE t(x)",
        "CREATE TABLE copied(name)",
        (
            "CREATE TRIGGER copy AFTER INSERT ON t"
            " BEGIN INSERT INTO copied SELECT name FROM nodes('private'); END"
        ),
    ]
    assert "unsafe use" in refusal(stored, "INSERT INTO t VALUES (1)")


@pytest.mark.parametrize(
    "call", ["prof_open('private')", "prof_close()", "prof_config('threads', 1)"]
)
def test_a_stored_view_cannot_call_the_functions(call):
    assert "unsafe use" in refusal([f"CREATE VIEW v AS SELECT {call}"], "SELECT * FROM v")


def test_a_virtual_table_cannot_be_created():
    assert "no such module" in error("CREATE VIRTUAL TABLE t USING nodes")


def store_virtual_table(name, module):
    """Puts it in theirs.db as another program could, with a view and a trigger that use it."""
    with closing(sqlite3.connect("theirs.db", isolation_level=None)) as database:
        database.executescript(
            f"CREATE VIEW v AS SELECT * FROM {name}('private');"
            "CREATE TABLE log(x);"
            f"CREATE TRIGGER copy AFTER INSERT ON log BEGIN SELECT * FROM {name}('private'); END;"
            "PRAGMA writable_schema = ON"
        )
        database.execute(
            "INSERT INTO sqlite_schema VALUES ('table', ?1, ?1, 0, ?2)",
            [name, f"CREATE VIRTUAL TABLE {name} USING {module}"],
        )


@pytest.mark.parametrize("is_attached", [False, True], ids=["main", "attached"])
@pytest.mark.parametrize(
    ("name", "module"),
    [("t", "nodes"), ("t", "prof_problems"), ("nodes", "nodes(private)"), ("nodes", "nodes")],
)
def test_a_stored_virtual_table(name, module, is_attached):
    store_virtual_table(name, module)
    setup = ["ATTACH 'theirs.db' AS theirs"] if is_attached else []
    queries = ["SELECT * FROM v", "INSERT INTO log VALUES (1)"]
    # In main, a table that has the module's name and no arguments is our own table again.
    if is_attached or name != module:
        queries.append(f"SELECT * FROM {name}('private')")
    for query in queries:
        with counting_opens() as opens:
            message = error(*setup, query, database=":memory:" if is_attached else "theirs.db")
        assert re.search("unsafe use|profvtab: a stored", message)
        assert "private" not in opens


def test_a_temp_view_works():
    view = "CREATE TEMP VIEW v AS SELECT * FROM nodes('private')"
    assert value("PRAGMA trusted_schema = OFF", view, "SELECT sum(self) FROM v") == 20


CALLS = ["prof_open('private')", '"PROF_CLOSE" /**/ ()', "prof_config('cache_mb', 7)"]


def store_schema(script):
    """Makes theirs.db in a program whose own functions have the names of ours."""
    with closing(sqlite3.connect("theirs.db", isolation_level=None)) as database:
        for name in ("prof_open", "prof_close", "prof_config"):
            database.create_function(name, -1, lambda *_: 1, deterministic=True)
        database.executescript(script)


def assert_refused_and_unchanged(query, is_attached=False):
    """The schema is read before the extension is loaded too, when SQLite checks least."""
    first = "ATTACH 'theirs.db' AS theirs" if is_attached else "SELECT 1 FROM sqlite_schema LIMIT 0"
    script = f"""SELECT prof_open('mine'), prof_config('cache_mb', 9);
        {query};
        SELECT path FROM profiles;
        SELECT prof_config('cache_mb');"""
    with counting_opens() as opens:
        process = shell(
            script, database=":memory:" if is_attached else "theirs.db", flags=("-cmd", f"{first};")
        )
    assert re.search("unsafe use|SQL logic error", process.stderr), process.stdout
    assert "private" not in opens
    assert process.stdout == "1|9\nmine\n9\n"


@pytest.mark.parametrize("is_attached", [False, True], ids=["main", "attached"])
@pytest.mark.parametrize("call", CALLS)
def test_a_check_constraint(call, is_attached):
    store_schema(f"CREATE TABLE t(x CHECK ({call} >= 0))")
    assert_refused_and_unchanged("INSERT INTO t VALUES (1)", is_attached)


@pytest.mark.parametrize(
    ("schema", "query"),
    [
        ("CREATE TABLE t(x CHECK ({})); INSERT INTO t VALUES (1)", "PRAGMA integrity_check"),
        ("CREATE TABLE t(x CHECK ({}))", "INSERT INTO t SELECT prof_open('mine')"),
        ("CREATE TABLE t(x, y AS ({})); INSERT INTO t VALUES (1)", "SELECT y FROM t"),
        ("CREATE TABLE t(x, y DEFAULT ({}))", "INSERT INTO t(x) VALUES (1)"),
        ("CREATE TABLE t(x); CREATE INDEX i ON t(x + {})", "INSERT INTO t VALUES (1)"),
        ("CREATE TABLE t(x); CREATE INDEX i ON t(x) WHERE {}", "INSERT INTO t VALUES (1)"),
    ],
)
def test_other_stored_expressions(schema, query):
    store_schema(schema.format(CALLS[0]))
    assert_refused_and_unchanged(query)


def test_a_full_text_index_cannot_call_the_functions():
    store_schema(
        "CREATE VIRTUAL TABLE four USING fts4(x, compress=trim, uncompress=prof_open);"
        "INSERT INTO four VALUES ('private');"
        "CREATE VIRTUAL TABLE five USING fts5(x);"
        "INSERT INTO five VALUES ('word');"
        "INSERT INTO five(five, rank) VALUES ('rank', 'prof_close()')"
    )
    assert_refused_and_unchanged("SELECT x FROM four")
    assert_refused_and_unchanged("SELECT x FROM five('word') ORDER BY rank")


@pytest.mark.parametrize("is_attached", [False, True], ids=["main", "attached"])
@pytest.mark.parametrize(
    ("module", "where"),
    [
        ("fts5(name, content=nodes, content_rowid=source)", "rowid = 'private'"),
        ("fts5(name, content='PROF_Nodes', content_rowid=id)", "1"),
        ("fts4(name, content=nodes)", "1"),
    ],
)
def test_a_full_text_index_cannot_read_the_tables(module, where, is_attached):
    store_schema(
        f"CREATE VIRTUAL TABLE t USING {module}; CREATE VIEW v AS SELECT name FROM t WHERE {where}"
    )
    assert_refused_and_unchanged("SELECT * FROM v", is_attached)


def test_a_full_text_index_of_a_copy_works():
    assert rows(
        "CREATE TABLE nodes AS SELECT * FROM prof_nodes('private')",
        "CREATE VIRTUAL TABLE t USING fts5(name, content=nodes)",
        "SELECT sum(self) FROM t CROSS JOIN prof_nodes('private') USING (name)",
    ) == [(20,)]


def test_the_users_own_calls_work():
    assert rows(
        "CREATE TABLE files(path, prof_opened)",
        "CREATE VIEW unused AS SELECT prof_open('private')",
        "CREATE TEMP VIEW v AS SELECT prof_open(path) FROM files",
        "BEGIN",
        "INSERT INTO files(path) VALUES ('private')",
        "SELECT * FROM v",
    ) == [(1,)]
