import json

from cuts import is_between_lines
from harness import fixture
from manifests import Manifest, Shape, Spelling, Syntax


def chain(names):
    begins = [{"ph": "B", "pid": 1, "tid": 1, "ts": 0, "name": name} for name in names]
    return json.dumps(begins + [{"ph": "E", "pid": 1, "tid": 1, "ts": 1000}] * len(names))


def span(name, start, length):
    return {"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": start, "dur": length}


def mark(phase, time):
    return {"ph": phase, "name": "open", "pid": 1, "tid": 1, "ts": time}


def many(count):
    spans = (span(f"f{n // 3}", n * 7919 % 100_000_007, 1) | {"tid": n % 4} for n in range(count))
    return json.dumps(list(spans))


def is_between_events(cut):
    return is_between_lines(cut) or cut.lost_of_line == ","


PAIRS = fixture("trace/pairs.json").read_text()

MANIFEST = Manifest(
    spellings={
        "json": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.STACKS,
            example="clang.json",
            chain=chain,
            many=many,
            cost=('"ts": 1000}]', '"ts": #}]'),
            texts={"one-line": json.dumps([span("d\xe9j\xe0", 5, 9)], ensure_ascii=False)},
        )
    },
    losses={"negative dur": json.dumps([span("a", 0, 9), span("b", 10, -1)])},
    oddities={
        "span still open": json.dumps([mark("B", 0), span("a", 1, 9)]),
        "begun inside a span": json.dumps([span("a", 1, 9), mark("E", 20)]),
        "only async spans": json.dumps([mark("b", 0), mark("e", 9)]),
        "overlap": json.dumps([span("a", 0, 10), span("b", 5, 10)]),
    },
    errors={
        "damaged event, which is no text below an open trace": (
            PAIRS.replace('{"ph": "i"', 'x"ph": "i"'),
            ":7: expected an object",
        )
    },
    bombs={"events": (b"[", b'{"ph":"B","ts":0,"name":"f"},')},
    silent_cuts={"between two events of a bare array": is_between_events},
)
