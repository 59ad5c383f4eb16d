"""Profilers' reports as SQLite tables.

db = profvtab.connect()
db.execute("SELECT name, self FROM nodes(?) ORDER BY self DESC", ["cpu.pprof"])
"""

from __future__ import annotations

import importlib.metadata
import os
import sqlite3
import sys
from contextlib import AbstractContextManager, nullcontext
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

    Raises sqlite3.NotSupportedError if this Python cannot do that.
    """
    if not isinstance(connection, sqlite3.Connection):
        raise TypeError(f"profvtab: {connection!r} is not a connection; pass a sqlite3.Connection")
    _check_sqlite_version()
    if not _can_load_extensions():
        if _has_profvtab(connection):
            return
        raise _not_supported(
            "cannot add an extension to an open connection; "
            f"open it with profvtab.connect() in place of sqlite3.connect(), or {_other_pythons()}"
        )
    connection.enable_load_extension(True)
    try:
        connection.load_extension(loadable_path())
    finally:
        # While it is on, any SQL can run native code through load_extension().
        connection.enable_load_extension(False)


def connect(database: str | os.PathLike[str] = ":memory:", **options: Any) -> sqlite3.Connection:
    """Opens a connection with profvtab loaded. The options are those of sqlite3.connect."""
    _check_sqlite_version()
    with nullcontext() if _can_load_extensions() else _loading_automatically():
        connection: sqlite3.Connection = sqlite3.connect(database, **options)
    try:
        if _can_load_extensions():
            load(connection)
        elif not _has_profvtab(connection):
            raise _not_supported(f"has a SQLite that takes no extensions; {_other_pythons()}")
    except BaseException:
        connection.close()
        raise
    return connection


def _can_load_extensions() -> bool:
    return hasattr(sqlite3.Connection, "enable_load_extension")


def _loading_automatically() -> AbstractContextManager[None]:
    try:
        from . import _automatic
    except ImportError as error:
        problem = f"has neither enable_load_extension nor ctypes; {_other_pythons()}"
        raise _not_supported(problem) from error
    return _automatic.loading(Path(loadable_path()))


def _has_profvtab(connection: sqlite3.Connection) -> bool:
    try:
        sqlite3.Cursor(connection).execute("SELECT prof_version()").close()
    except sqlite3.OperationalError as error:
        if "no such function" in str(error):
            return False
        raise
    return True


def _check_sqlite_version() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        oldest = ".".join(map(str, _OLDEST_SQLITE))
        raise _not_supported(
            f"has SQLite {sqlite3.sqlite_version}, which is too old; "
            f"use a Python with SQLite {oldest} or later, such as conda-forge's"
        )


def _not_supported(problem: str) -> sqlite3.NotSupportedError:
    return sqlite3.NotSupportedError(f"profvtab: this Python ({sys.executable}) {problem}")


def _other_pythons() -> str:
    return (
        "use a Python from Debian, Ubuntu, Homebrew or conda-forge, or build one with "
        "PYTHON_CONFIGURE_OPTS=--enable-loadable-sqlite-extensions pyenv install --force "
        f"{sys.version.split()[0]}"
    )
