from flight_recording import HEADER_SIZE, START, chunk, event, methods, sample, shop, sized
from manifests import Manifest, Shape, Spelling, Syntax


def native(names):
    return methods(*(("", name, "()L;") for name in names))


def chain(names):
    frames = [(n, 0, 0) for n in reversed(range(len(names)))]
    return chunk([sample()], native(names) | {"StackTrace": {0: (0, frames)}})


def many(count):
    functions = count // 3
    stacks = {n: (0, [(n, 0, 0), (n % 101, 0, 0)]) for n in range(functions)}
    pools = native(f"f{n}" for n in range(functions)) | {"StackTrace": stacks}
    return chunk([sample(n % functions) for n in range(count)], pools)


def patched(offset, replacement):
    whole = shop()
    return whole[:offset] + replacement + whole[offset + len(replacement) :]


CPU_SAMPLE = event("jdk.CPUTimeSample", 1000, 0, 0, 10)

MANIFEST = Manifest(
    spellings={
        "chunks": Spelling(
            syntax=Syntax.BINARY, shape=Shape.STACKS, example="written.jfr", chain=chain, many=many
        )
    },
    losses={
        "a cut chunk": shop() + shop(start=START + 1)[:-1],
        "a cut header": shop() + b"FL",
        "events after the last flush": shop(state=3) + sample(),
        "a chunk that was never flushed": shop() + patched(16, bytes(16)),
    },
    oddities={
        "an unfinished chunk": shop(state=3),
        "lost samples": chunk([CPU_SAMPLE, event("jdk.CPUTimeSamplesLost", 4)]),
    },
    errors={
        "an old version": (patched(4, b"\0\0\0\x09"), r"version 0\.9"),
        "unknown flags": (patched(67, b"\x05"), "flags that are not known"),
        "a tiny chunk": (patched(8, bytes(8)), "smaller than its header"),
        "a huge chunk": (patched(8, b"\1"), "limit of 4000 MiB"),
        "types outside": (patched(24, b"\1"), "outside its chunk"),
        "types elsewhere": (patched(24, HEADER_SIZE.to_bytes(8, "big")), "not where it says"),
        "no clock": (shop(rate=0), "no speed"),
        "an empty event": (chunk([b"\0"]), "impossible size"),
        "a short event": (chunk([event("jdk.ExecutionSample", 1)]), "past the end"),
        "a false count": (chunk([], {"StackTrace": {0: (0, 2**40)}}), "count is larger"),
        "an unknown type": (shop(types={"Class": "name:Nothing"}), "does not declare"),
        "a type in itself": (shop(types={"Class": "name:Class"}), "holds itself"),
        "an unknown encoding": (chunk([], {"Symbol": {0: 9}}), "unknown encoding"),
        "a circle": (chunk([], {}, {}, distance=len(sized(1, 0, 0, 0, 0, 0))), "circle"),
        "no cost": (chunk([CPU_SAMPLE], types={"jdk.CPUTimeSample": "a:long"}), "lacks the field"),
    },
    bombs={"samples": (shop(), chunk([sample()] * 1000))},
    silent_cuts={"between two chunks": lambda cut: cut.lost.startswith("FLR\0")},
)
