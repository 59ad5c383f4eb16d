"""Writes small Java Flight Recorder files. As a program, it prints the fixture `written.jfr`."""

import struct
import sys

HEADER_SIZE = 68
SECOND = 10**9
START = 1_700_000_000 * SECOND

# A field is "name:type". A star makes it a constant's key, and brackets an array.
EVENT = "startTime:long eventThread:*Thread stackTrace:*StackTrace "
TYPES = {
    **dict.fromkeys(["long", "int", "boolean", "float", "double", "java.lang.String"], ""),
    "Symbol": "string:java.lang.String",
    "Class": "name:*Symbol",
    "Method": "type:*Class name:*Symbol descriptor:*Symbol",
    "FrameType": "description:java.lang.String",
    "Frame": "method:*Method lineNumber:int type:*FrameType",
    "StackTrace": "truncated:boolean frames:[]Frame",
    "Thread": "osName:java.lang.String osThreadId:long javaName:java.lang.String",
    "jdk.ExecutionSample": EVENT.replace("eventThread", "sampledThread") + "state:java.lang.String",
    "jdk.NativeMethodSample": EVENT,
    "jdk.CPUTimeSample": EVENT + "samplingPeriod:long",
    "jdk.CPUTimeSamplesLost": "lostSamples:int",
    "jdk.JavaMonitorEnter": EVENT + "load:float mean:double duration:long monitorClass:*Class",
    "jdk.ObjectAllocationSample": EVENT + "weight:long",
    "jdk.ObjectAllocationInNewTLAB": EVENT + "allocationSize:long tlabSize:long",
    "jdk.ObjectAllocationOutsideTLAB": EVENT + "allocationSize:long",
    "profiler.WallClockSample": EVENT + "samples:int",
    "profiler.Malloc": EVENT + "size:long",
    "demo.Other": "size:long",
}
DECLARED_ON_REQUEST = ["jdk.DataLoss", "datadog.ExecutionSample"]
IDS = {name: number for number, name in enumerate([*TYPES, *DECLARED_ON_REQUEST], 2)}


def integer(number):
    number %= 2**64
    out = bytearray()
    while number > 127 and len(out) < 8:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes([*out, number])


def encode(*values):
    """Numbers, strings, lists (with their count), tuples (without), and bytes as they are."""
    out = []
    for value in values:
        if isinstance(value, int):
            out.append(integer(value))
        elif isinstance(value, str):
            out.append(b"\3" + integer(len(value.encode())) + value.encode())
        elif isinstance(value, list):
            out.append(encode(len(value), *value))
        else:
            out.append(value if isinstance(value, bytes) else encode(*value))
    return b"".join(out)


def sized(*values):
    """As the JVM does, this pads the size to four bytes."""
    body = encode(*values)
    size = len(body) + 4
    return bytes([*(size >> shift & 127 | 128 for shift in (0, 7, 14)), size >> 21]) + body


def event(name, *values):
    return sized(IDS[name], *values)


def metadata(types):
    strings = {}

    def index(text):
        return strings.setdefault(str(text), len(strings))

    def element(tag, attributes, children=()):
        pairs = [(index(key), index(value)) for key, value in attributes.items()]
        return (index(tag), pairs, list(children))

    def field(text):
        name, kind = text.split(":")
        attributes = {"name": name, "class": IDS.get(kind.lstrip("*[]"), 999)}
        attributes |= {"constantPool": "true"} if "*" in kind else {}
        return element("field", attributes | ({"dimension": 1} if "[" in kind else {}))

    classes = [
        element("class", {"name": name, "id": IDS[name]}, map(field, fields.split()))
        for name, fields in types.items()
    ]
    root = element("root", {}, [element("metadata", {}, classes)])
    return sized(0, 0, 0, 1, list(strings), root)


def chunk(events, *checkpoints, types=None, start=START, rate=SECOND, state=0, distance=0):
    """It lasts a second, from tick 1000. A checkpoint maps types to pools, and those keys to values."""
    body = b"".join(events)
    last = None
    for pools in checkpoints or [{}]:
        listed = [(IDS[name], list(pool.items())) for name, pool in pools.items()]
        distance = distance if last is None else last - len(body)
        last = len(body)
        body += sized(1, 0, 0, distance, 0, listed)
    declared = metadata(TYPES | (types or {}))
    places = [HEADER_SIZE + n for n in (len(body) + len(declared), last, len(body))]
    header = struct.pack(">HH7Q4B", 2, 1, *places, start, SECOND, 1000, rate, state, 0, 0, 1)
    return b"FLR\0" + header + body + declared


def methods(*triples):
    """The pools for methods 0, 1, ..., each given as a class, a name and a descriptor."""
    return {
        "Symbol": dict(enumerate(text for triple in triples for text in triple)),
        "Class": {n: 3 * n for n in range(len(triples))},
        "Method": {n: (n, 3 * n + 1, 3 * n + 2) for n in range(len(triples))},
        "FrameType": {0: "Interpreted", 1: "Inlined"},
    }


def sample(stack=0, thread=0, ticks=1000):
    return event("jdk.ExecutionSample", ticks, thread, stack, "STATE_RUNNABLE")


def shop(**options):
    """Two samples and a wait for a lock. `price` is inlined in `main`."""
    pools = methods(("demo/Shop", "main", "([Ljava/lang/String;)V"), ("demo/Shop", "price", "(I)J"))
    stacks = {0: (0, [(1, 20, 1), (0, 10, 0)]), 2**64 - 1: (1, [(1, -1, 0)])}
    lock = event("jdk.JavaMonitorEnter", 1000, 0, 0, bytes(12), 3_000_000, 0)
    events = [lock, event("demo.Other", 7), sample(), sample(2**64 - 1, ticks=2_001_000)]
    return chunk(
        events, pools, {"StackTrace": stacks, "Thread": {0: ("java", 7, "main")}}, **options
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(shop() + shop(start=START + SECOND))
