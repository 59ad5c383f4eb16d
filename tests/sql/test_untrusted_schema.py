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


@pytest.mark.parametrize("module", ["nodes", "prof_problems"])
def test_a_stored_virtual_table(module):
    with closing(sqlite3.connect("theirs.db", isolation_level=None)) as database:
        database.execute("CREATE VIEW v AS SELECT * FROM t('private')")
        database.execute("PRAGMA writable_schema = ON")
        database.execute(
            "INSERT INTO sqlite_schema VALUES ('table', 't', 't', 0, ?)",
            [f"CREATE VIRTUAL TABLE t USING {module}"],
        )
    for query in ("SELECT * FROM v", "SELECT * FROM t('private')"):
        assert re.search("unsafe use|no such module|profvtab: ", refusal([], query))


def test_a_temp_view_works():
    view = "CREATE TEMP VIEW v AS SELECT * FROM nodes('private')"
    assert value("PRAGMA trusted_schema = OFF", view, "SELECT sum(self) FROM v") == 20
