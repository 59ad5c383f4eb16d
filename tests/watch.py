"""Counts how often files are opened. It uses inotify, since LeakSanitizer fails under strace."""

import ctypes
import os
import struct
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

IN_CLOSE_NOWRITE = 0x10
IN_OPEN = 0x20
IN_Q_OVERFLOW = 0x4000
IN_ISDIR = 0x40000000
EVENT = struct.Struct("iIII")


def let_files_age(directory):
    """A file is not trusted to be unchanged until its file system's clock has moved on."""
    has_fine_times = Path(directory).stat().st_ctime_ns % 10**9 != 0
    time.sleep(0.05 if has_fine_times else 2.1)


def _events(descriptor):
    while True:
        try:
            data = os.read(descriptor, 1 << 16)
        except BlockingIOError:
            return
        offset = 0
        while offset < len(data):
            _, mask, _, length = EVENT.unpack_from(data, offset)
            offset += EVENT.size + length
            yield mask, os.fsdecode(data[offset - length : offset].rstrip(b"\0"))


@contextmanager
def counting_opens(directory="."):
    """Gives a Counter that, after the block, has the number of opens of each file, by name."""
    if sys.platform != "linux":
        pytest.skip("counting opens needs inotify")
    let_files_age(directory)
    libc = ctypes.CDLL(None, use_errno=True)
    descriptor = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    assert descriptor >= 0, os.strerror(ctypes.get_errno())
    try:
        # The kernel merges equal events that follow each other; the closes keep the opens apart.
        mask = IN_OPEN | IN_CLOSE_NOWRITE
        assert libc.inotify_add_watch(descriptor, os.fsencode(directory), mask) >= 0
        opens = Counter()
        yield opens
        for mask, name in _events(descriptor):
            assert not mask & IN_Q_OVERFLOW, "too many opens to count"
            if mask & IN_OPEN and not mask & IN_ISDIR:
                opens[name] += 1
    finally:
        os.close(descriptor)
