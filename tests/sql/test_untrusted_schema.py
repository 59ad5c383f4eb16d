"""Only direct SQL reads files: nothing that is stored in a database can."""

import re
import sqlite3
from contextlib import closing

import pytest

from harness import error, results, value
from reports import FOLDED, TABLES
from watch import counting_opens

FILE_TABLES = [prefix + table for table in (*TABLES, "problems") for prefix in ("", "prof_")]


@pytest.fixture(autouse=True)
def private_file(write):
    write("private", FOLDED)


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
