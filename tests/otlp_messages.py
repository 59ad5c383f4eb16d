"""Writes OpenTelemetry's profiles."""

import json

from protobuf import field, packed

START = 1_700_000_000_000_000_001
WORDS = ["", "samples", "count", "cpu", "nanoseconds", "thread.name"]


def repeated(number, items):
    return b"".join(field(number, item) for item in items)


def sample(stack=1, values=(), times=(), old=False):
    weights = field(2 if old else 4, packed(values)) if values else b""
    stamps = b"".join((START + time).to_bytes(8, "little") for time in times)
    return (
        field(1, stack)
        + weights
        + field(3 if old else 2, b"\1")
        + (field(5, stamps) if times else b"")
    )


def profile(samples, kind=(1, 2)):
    period = field(5, field(1, 3) + field(2, 4)) + field(6, 10_000_000)
    return field(1, field(1, kind[0]) + field(2, kind[1])) + repeated(2, samples) + period


def message(names, *profiles, stacks=None):
    """Stack 1 is a chain of all the names."""
    indexes = range(1, len(names) + 1)
    stacks = [reversed(indexes)] if stacks is None else stacks
    host = field(1, b"host") + field(2, field(1, b"a"))
    tables = (
        repeated(2, [b"", *(field(3, field(1, n) + field(2, 7)) for n in indexes)])
        + repeated(3, [b"", *(field(1, len(WORDS) + n - 1) for n in indexes)])
        + repeated(5, [word.encode() for word in [*WORDS, *names]])
        + repeated(6, [b"", field(1, 5) + field(2, field(1, b"worker"))])
        + repeated(7, [b"", *(field(1, packed(stack)) for stack in stacks)] if stacks else [])
    )
    return field(1, field(1, field(1, host)) + field(2, repeated(2, profiles))) + field(2, tables)


def framed(*messages):
    return b"".join(len(each).to_bytes(4, "big") + each for each in messages)


def json_message(names):
    indexes = range(1, len(names) + 1)
    samples = [{"stackIndex": 1, "values": [1]}]
    profiles = [{"sampleType": {"typeStrindex": 1, "unitStrindex": 2}, "samples": samples}]
    tables = {
        "locationTable": [{}, *({"lines": [{"functionIndex": n}]} for n in indexes)],
        "functionTable": [{}, *({"nameStrindex": len(WORDS) + n - 1} for n in indexes)],
        "stringTable": [*WORDS, *names],
        "stackTable": [{}, {"locationIndices": indexes[::-1]}],
    }
    data = {"resourceProfiles": [{"scopeProfiles": [{"profiles": profiles}]}], "dictionary": tables}
    return json.dumps(data, default=list) + "\n"
