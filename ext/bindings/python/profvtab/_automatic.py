"""Loads profvtab as an automatic extension, for a Python that has no enable_load_extension."""

from __future__ import annotations

import ctypes
import os
import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

# SQLite has one list of automatic extensions for the process. Ours is on it while any call needs it.
_calls: set[object] = set()
_lock = threading.RLock()


def _forget_other_threads() -> None:
    global _lock
    _lock = threading.RLock()
    _calls.clear()


os.register_at_fork(after_in_child=_forget_other_threads)


@cache
def _open_library(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise sqlite3.OperationalError(str(error)) from None


@cache
def _sqlites() -> list[ctypes.CDLL]:
    """The two places where the loader seeks _sqlite3's SQLite: the process, and the module itself.

    Which one it chose depends on what was loaded then. In the other, our extension does nothing.
    """
    module = getattr(sys.modules["_sqlite3"], "__file__", None)  # None if it is built in
    places = [ctypes.CDLL(path) for path in {None, module}]
    return [place for place in places if hasattr(place, "sqlite3_cancel_auto_extension")]


@contextmanager
def loading(library: Path) -> Iterator[None]:
    """Meanwhile, the connections that this thread opens get the library, and no others do."""
    entry_point = _open_library(library).sqlite3_profvtab_init
    one_thread = _open_library(Path(__file__).resolve().parent / "lib" / "one_thread.so")
    one_thread.profvtab_wanted_in_thread.restype = ctypes.c_void_p
    # A connection's factory may call connect() in its turn.
    wanted_before = ctypes.c_void_p(one_thread.profvtab_wanted_in_thread())
    call = object()
    try:
        with _lock:
            _calls.add(call)
            for sqlite in _sqlites():
                sqlite.sqlite3_auto_extension(one_thread.profvtab_on_open)
        one_thread.profvtab_want_in_thread(entry_point)
        yield
    finally:
        one_thread.profvtab_want_in_thread(wanted_before)
        with _lock:
            _calls.discard(call)
            if not _calls:
                for sqlite in _sqlites():
                    sqlite.sqlite3_cancel_auto_extension(one_thread.profvtab_on_open)
