from manifests import Manifest, Shape, Spelling, Syntax
from perf_records import (
    CLOCK,
    DEFERRED,
    IN_KERNEL,
    KERNEL,
    ROUND,
    USER,
    Event,
    as_file,
    as_pipe,
    compressed,
    record,
    words,
)


def symbols(names):
    """Only the kernel's own code is named inside a recording."""
    return [CLOCK.kernel_symbol(name, 16 * n) for n, name in enumerate(names, 1)]


def chain(names):
    addresses = [16 * n for n in range(len(names), 0, -1)]
    return as_file(*symbols(names), CLOCK.sample(IN_KERNEL, *addresses, mode=KERNEL))


def many(count):
    functions = count // 3
    samples = (
        CLOCK.sample(IN_KERNEL, 16 + n % functions * 16, 16, mode=KERNEL, time=1 + n * 7 % count)
        for n in range(count)
    )
    return as_file(*symbols(f"f{n}" for n in range(functions)), *samples, ROUND)


SAMPLE = CLOCK.sample(0x1000)
TWO_EVENTS = [CLOCK, Event("page-faults", id=2)]


def is_between_records_of_a_pipe(cut):
    content = cut.kept.encode("latin-1")
    at = 16
    while at + 8 <= len(content):
        at += int.from_bytes(content[at + 6 : at + 8], "little")
    return content.startswith(b"PERFILE2" + words(16)) and at == len(content)


MANIFEST = Manifest(
    spellings={
        "records": Spelling(
            syntax=Syntax.BINARY,
            shape=Shape.STACKS,
            example="compressed.data",
            chain=chain,
            many=many,
            deepest_chain=8000,
            longest_name=65_000,
        )
    },
    losses={
        "a killed recorder": as_file(SAMPLE, killed=True),
        "a file cut between records": as_file(SAMPLE, SAMPLE)[: 224 + len(SAMPLE)],
        "a pipe cut in a record": as_pipe(SAMPLE, SAMPLE)[:-1],
        "a record of no size": as_file(SAMPLE, bytes(8), SAMPLE),
        "a chain past its record": as_file(SAMPLE, record(9, words(1, 1, 1, 1, 1, 2**61), USER)),
        "an unknown event": as_file(SAMPLE, Event(id=3).sample(1), events=TWO_EVENTS),
        "a short mapping": as_file(SAMPLE, record(10, words(1), USER)),
        "damaged zstd": as_file(SAMPLE, record(81, b"no frame")),
        "zstd that ends in a record": as_file(compressed(SAMPLE + SAMPLE[:-8], 100)),
    },
    oddities={
        "lost records": as_file(SAMPLE, CLOCK.marked(2, words(1, 40), 2)),
        "lost samples": as_file(SAMPLE, CLOCK.marked(13, words(40), 2)),
        "a cut among the features": as_file(SAMPLE)[:-1],
        "no deferred chain": as_file(CLOCK.sample(IN_KERNEL, 16, DEFERRED, 5, mode=KERNEL)),
    },
    errors={
        "big-endian": (b"2ELIFREP" + bytes(200), "big-endian.*perf script"),
        "a cut header": (as_file(SAMPLE)[:150], "header of the recording is cut off"),
        "perf stat": (as_file(features={19: b""}), "perf stat record"),
        "a directory's head": (as_file(SAMPLE, features={24: words(1)}), "--threads"),
        "a hardware trace": (as_pipe(record(71, bytes(40))), "hardware trace"),
    },
    bombs={"samples": (as_pipe(), SAMPLE)},
    silent_cuts={"a pipe has no end mark": is_between_records_of_a_pipe},
)
