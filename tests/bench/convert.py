"""Turns the text of `perf script` into the other formats, without the code under test."""

import functools
import gzip
from collections import Counter


def read_samples(lines):
    """Yields each sample's text, and its stack of (address, name) from the leaf outwards."""
    frames = {}
    text, stack = [], []
    for line in lines:
        text.append(line)
        if line.startswith(b"\t"):
            if line not in frames:
                address, rest = line.split(None, 1)
                name = rest.rpartition(b" (")[0].partition(b"+0x")[0]
                frames[line] = (int(address, 16), name.replace(b";", b":"))
            stack.append(frames[line])
        elif line == b"\n":
            if stack:
                yield b"".join(text), tuple(stack)
            text, stack = [], []


def flat_name(line):
    """The function in a line of a recording without call chains."""
    _address, rest = line.partition(b"cpu-clock: ")[2].split(None, 1)
    return rest.rpartition(b" (")[0].partition(b"+0x")[0]


def as_folded(stacks):
    """Merged and sorted, as the stackcollapse scripts write it."""
    merged = Counter(b";".join(name for _, name in reversed(stack)) for stack in stacks)
    return b"".join(b"%s %d\n" % line for line in sorted(merged.items()))


@functools.cache
def varint(number):
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def number_field(field, number):
    return varint(field << 3) + varint(number)


def bytes_field(field, content):
    return varint(field << 3 | 2) + varint(len(content)) + content


SAMPLE_TYPE, SAMPLE, LOCATION, FUNCTION, STRING = 1, 2, 4, 5, 6
FIRST_STRINGS = [b"", b"samples", b"count", b"cpu", b"nanoseconds"]
NANOSECONDS_PER_SAMPLE = 1_000_000


def as_pprof(stacks, copies=1):
    """A gzipped profile.proto with a sample for each stack, and a location for each address."""
    locations, functions, encoded = {}, {}, {}
    values = bytes_field(2, varint(1) + varint(NANOSECONDS_PER_SAMPLE))
    parts = [
        bytes_field(SAMPLE_TYPE, number_field(1, name) + number_field(2, name + 1))
        for name in (1, 3)
    ]
    samples = []
    for stack in stacks:
        if stack not in encoded:
            for frame in stack:
                if frame not in locations:
                    locations[frame] = varint(len(locations) + 1)
            ids = b"".join(map(locations.get, stack))
            encoded[stack] = bytes_field(SAMPLE, bytes_field(1, ids) + values)
        samples.append(encoded[stack])
    parts += samples * copies
    for number, (address, name) in enumerate(locations, start=1):
        line = bytes_field(4, number_field(1, functions.setdefault(name, len(functions) + 1)))
        parts.append(
            bytes_field(LOCATION, number_field(1, number) + number_field(3, address) + line)
        )
    for number in functions.values():
        name = len(FIRST_STRINGS) + number - 1
        parts.append(bytes_field(FUNCTION, number_field(1, number) + number_field(2, name)))
    parts += [bytes_field(STRING, text) for text in [*FIRST_STRINGS, *functions]]
    return gzip.compress(b"".join(parts), compresslevel=6 if copies == 1 else 1)
