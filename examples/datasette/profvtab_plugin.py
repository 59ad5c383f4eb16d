"""A Datasette plugin: SQL over the profiles in one directory, and over no other file.

PROFVTAB_ROOT=examples/profiles datasette --plugins-dir examples/datasette
"""

# mypy: disable-error-code="import, misc"
import os
import sqlite3
from pathlib import Path

from datasette import hookimpl

if not os.environ.get("PROFVTAB_ROOT"):
    raise SystemExit("PROFVTAB_ROOT is not set; set it to the directory that visitors may read")
ROOT = str(Path(os.environ["PROFVTAB_ROOT"]).resolve())

# Visitors share connections, so one of them could change these for all the others.
STATEFUL_FUNCTIONS = {"prof_config", "prof_open", "prof_close"}

HOTTEST = """\
SELECT key, sum(self) AS cost, unit, count(DISTINCT profile) AS runs
  FROM nodes(served_directory() || '/' || :below)
 GROUP BY key, metric, unit ORDER BY cost DESC, key LIMIT 20"""

# Profiles with no running lines are left out. `lines` may be another plugin's.
HOTTEST_LINES = """\
SELECT name, file, line, sum(self) AS cost, unit
  FROM prof_lines(served_directory() || '/' || :below, 'on_error=skip')
 WHERE line IS NOT NULL
 GROUP BY name, file, line, metric, unit ORDER BY cost DESC, name, line LIMIT 20"""


def authorize(action: int, _: str | None, name: str | None, *__: str | None) -> int:
    is_stateful = action == sqlite3.SQLITE_FUNCTION and name in STATEFUL_FUNCTIONS
    return sqlite3.SQLITE_DENY if is_stateful else sqlite3.SQLITE_OK


@hookimpl
def prepare_connection(conn: sqlite3.Connection) -> None:
    conn.enable_load_extension(True)
    conn.load_extension("profvtab")
    conn.enable_load_extension(False)
    conn.execute("SELECT prof_config('root', ?), prof_config('progress', 0)", [ROOT]).fetchall()
    conn.create_function("served_directory", 0, lambda: ROOT, deterministic=True)
    conn.set_authorizer(authorize)


@hookimpl
def canned_queries() -> dict[str, dict[str, str]]:
    return {
        "hottest": {"title": "The hottest functions", "sql": HOTTEST},
        "hottest_lines": {"title": "The hottest lines", "sql": HOTTEST_LINES},
    }
