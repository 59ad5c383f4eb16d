"""Writes Austin's binary events."""

EVENTS = {"metadata": 1, "stack": 2, "frame": 3, "invalid": 4, "reference": 5, "kernel": 6, "gc": 7}
EVENTS |= {"idle": 8, "time": 9, "memory": 10, "string": 11, "repeat": 13, "task": 14, "waiter": 15}


def varint(number):
    digits = [abs(number) & 0x3F | (0x40 if number < 0 else 0)]
    rest = abs(number) >> 6
    while rest:
        digits[-1] |= 0x80
        digits.append(rest & 0x7F)
        rest >>= 7
    return bytes(digits)


def event(name, *values):
    fields = (varint(v) if isinstance(v, int) else v.encode() + b"\0" for v in values)
    return bytes([EVENTS[name]]) + b"".join(fields)


def header(mode="wall", version=4):
    return b"MOJ" + varint(version) + event("metadata", "mode", mode)


def start(pid, thread):
    return event("stack", pid, 0, thread)


def frame(key, file, name, line):
    """Defines a frame, and adds it to the sample."""
    strings = event("string", 2, file) + event("string", 3, name)
    return strings + event("frame", key, 2, 3, line, line, 0, 0) + event("reference", key)


END = event("metadata", "duration", "500")
