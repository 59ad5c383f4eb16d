"""Profilers' reports as SQLite tables.

db = profvtab.connect()
db.execute("SELECT name, self FROM nodes(?) ORDER BY self DESC", ["cpu.pprof"])
"""

from __future__ import annotations

import importlib.metadata
import os
import sqlite3
import sys
from pathlib import Path
from typing import Any

__all__ = ["connect", "load", "loadable_path"]
__version__: str = importlib.metadata.version("profvtab")

_OLDEST_SQLITE = (3, 40)


def loadable_path() -> str:
    """The absolute path of the library, for whatever else loads SQLite extensions."""
    return str(Path(__file__).resolve().parent / "lib" / "profvtab.so")


def load(connection: sqlite3.Connection) -> None:
    """Adds profvtab to a connection, and leaves extension loading switched off.

    Raises sqlite3.NotSupportedError if this Python cannot run profvtab.
    """
    _check_support(connection)
    connection.enable_load_extension(True)
    try:
        connection.load_extension(loadable_path())
    finally:
        # While it is on, any SQL can run native code through load_extension().
        connection.enable_load_extension(False)


def connect(database: str | os.PathLike[str] = ":memory:", **options: Any) -> sqlite3.Connection:
    """Opens a connection with profvtab loaded. The options are those of sqlite3.connect."""
    connection: sqlite3.Connection = sqlite3.connect(database, **options)
    try:
        load(connection)
    except BaseException:
        connection.close()
        raise
    return connection


def _check_support(connection: sqlite3.Connection) -> None:
    if not isinstance(connection, sqlite3.Connection):
        raise TypeError(f"profvtab: {connection!r} is not a connection; pass a sqlite3.Connection")
    if not hasattr(connection, "enable_load_extension"):
        raise sqlite3.NotSupportedError(
            f"profvtab: this Python ({sys.executable}) cannot load SQLite extensions; "
            "use one from Debian, Ubuntu, Homebrew or conda-forge, or build one that can: "
            "PYTHON_CONFIGURE_OPTS=--enable-loadable-sqlite-extensions pyenv install --force "
            f"{sys.version.split()[0]}"
        )
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        oldest = ".".join(map(str, _OLDEST_SQLITE))
        raise sqlite3.NotSupportedError(
            f"profvtab: this Python ({sys.executable}) has SQLite {sqlite3.sqlite_version}, "
            f"which is too old; use a Python with SQLite {oldest} or later, such as conda-forge's"
        )
