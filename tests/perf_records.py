"""Writes perf.data, by the layout in Linux's perf_event.h and perf.data-file-format.txt."""

import struct
import subprocess
from dataclasses import dataclass

KERNEL, USER = 1, 2
IN_KERNEL, IN_USER, DEFERRED = (2**64 - n for n in (128, 512, 640))
IP, TID, TIME, ADDRESS, COUNTERS, CHAIN, ID, CPU, PERIOD, STREAM, RAW, BRANCHES, REGS, STACK = (
    1 << bit for bit in range(14)
)
IDENTIFIER = 1 << 16
USUAL = IDENTIFIER | IP | TID | TIME | PERIOD | CHAIN
HARDWARE, SOFTWARE, TRACEPOINT = range(3)
EXCLUDES_KERNEL_AND_HYPERVISOR = 0x60
HAS_FREQUENCY = 1 << 10
MARKS_ALL_RECORDS = 1 << 18
BUILD_IDS, ARCH, COMMAND_LINE, EVENT_NAMES = 2, 6, 11, 12
PID = 7


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def halves(*values):
    return struct.pack(f"<{len(values)}I", *values)


def padded(text):
    data = str(text).encode()
    return data + bytes(8 - len(data) % 8)


def string(text):
    return halves(len(padded(text))) + padded(text)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


ROUND = record(68)


@dataclass
class Event:
    name: str = "cpu-clock"
    id: int = 1
    type: int = SOFTWARE
    config: int = 0
    period: int = 1_000_000
    fields: int = USUAL
    counter_fields: int = 0
    flags: int = 0
    branch_kinds: int = 0
    registers: int = 0

    def attributes(self):
        start = words(self.config, self.period, self.fields, self.counter_fields)
        end = words(self.flags | MARKS_ALL_RECORDS, 0, 0, 0, self.branch_kinds, self.registers, 0)
        return halves(self.type, 96) + start + end

    def present(self, *parts):
        return b"".join(content for field, content in parts if self.fields & field)

    def sample(self, *chain, time=1, pid=PID, tid=None, mode=USER, ip=None, period=None, **more):
        """`chain` is leaf first. `tail` is the fields after it."""
        ip = ip or next(address for address in chain if address < DEFERRED)
        body = self.present(
            (IDENTIFIER, words(self.id)),
            (IP, words(ip)),
            (TID, halves(pid, pid if tid is None else tid)),
            (TIME, words(time)),
            (ADDRESS, words(0)),
            (ID, words(self.id)),
            (CPU, words(more.get("cpu", 0))),
            (PERIOD, words(period or self.period)),
            (COUNTERS, more.get("counters")),
            (CHAIN, words(len(chain), *chain)),
        )
        return record(9, body + more.get("tail", b""), mode)

    def marked(self, kind, body, time, misc=0):
        mark = self.present(
            (TID, words(0)),
            (TIME, words(time)),
            (ID, words(self.id)),
            (CPU, words(0)),
            (IDENTIFIER, words(self.id)),
        )
        return record(kind, body + mark, misc)

    def mmap(self, path, start, size=0x1000, offset=0, *, time=0, pid=PID, build_id=b"", **file):
        identity = words(0, file.get("inode", 0), file.get("generation", 0))
        if build_id:
            identity = halves(len(build_id)) + build_id.ljust(20, b"\0")
        body = halves(pid, pid) + words(start, size, offset) + identity + halves(5, 2)
        return self.marked(10, body + padded(path), time, USER | (1 << 14 if build_id else 0))

    def comm(self, name, *, time=0, pid=PID, tid=None):
        return self.marked(3, halves(pid, tid or pid) + padded(name), time)

    def fork(self, pid, tid, *, time):
        return self.marked(7, halves(pid, PID, tid, PID) + words(time), time)

    def kernel_symbol(self, name, start):
        return self.marked(17, words(start) + halves(16, 1) + padded(name), 0)


CLOCK = Event()


def build_id_record(path, build_id):
    field = build_id.ljust(20, b"\0") + halves(len(build_id))
    return record(67, halves(2**32 - 1) + field + padded(path), USER | 1 << 15)


def compressed(content, size, kind=81):
    """One zstd stream, in records of `size` bytes."""
    packed = subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout
    pieces = [packed[at : at + size] for at in range(0, len(packed), size)]
    if kind == 83:
        pieces = [words(len(piece)) + piece + bytes(-len(piece) % 8) for piece in pieces]
    return b"".join(record(kind, piece) for piece in pieces)


def with_names(events, features):
    names = (e.attributes() + halves(1) + string(e.name) + words(e.id) for e in events)
    table = halves(len(events), 96) + b"".join(names)
    return dict(sorted({EVENT_NAMES: table, **(features or {})}.items()))


def as_pipe(*records, events=(CLOCK,), features=None):
    head = [record(64, event.attributes() + words(event.id)) for event in events]
    head += [record(80, words(n) + body) for n, body in with_names(events, features).items()]
    return b"".join([b"PERFILE2", words(16), *head, *records])


def as_file(*records, events=(CLOCK,), features=None, killed=False, events_last=False):
    data = b"".join(records)
    features = with_names(events, features)
    described_size = 120 * len(events)
    data_at = 104 if events_last else 104 + described_size
    table, at = b"", data_at + len(data) + 16 * len(features)
    for body in features.values():
        table += words(at, len(body))
        at += len(body)
    ids_at = at if events_last else 104
    described = words(*(event.id for event in events))
    for n, event in enumerate(events):
        described += event.attributes() + words(ids_at + 8 * n, 8)
    header = b"PERFILE2" + words(104, 112, ids_at + 8 * len(events), 112 * len(events))
    header += words(data_at, 0 if killed else len(data), 0, 0)
    header += words(sum(1 << n for n in features), 0, 0, 0)
    rest = data if killed else data + table + b"".join(features.values())
    return header + (rest + described if events_last else described + rest)
