import struct

from manifests import Manifest, Shape, Spelling, Syntax


def chain(names):
    frames = "".join(f"#\t0x1\t{name}+0x1\ta.go:1\n" for name in names[::-1])
    return f"goroutine profile: total 1\n1 @ 0x2\n{frames}\n"


def many(count):
    records = "".join(f"1 @ 0x2\n#\t0x1\tf{n}+0x1\ta.go:1\n\n" for n in range(count))
    return f"goroutine profile: total {count}\n{records}"


def cpu_chain(names):
    """The format has no names of functions, so each address is in a module of that name."""
    words = [0, 3, 0, 1000, 0, 1, len(names), *range(1, len(names) + 1), 0, 1, 0]
    modules = (
        f"{n:x}-{n + 1:x} r-xp 0 00:00 0 [{name}]\n" for n, name in enumerate(names[::-1], 1)
    )
    return struct.pack(f"<{len(words)}Q", *words) + "".join(modules).encode()


MANIFEST = Manifest(
    spellings={
        "cpu": Spelling(
            syntax=Syntax.BINARY,
            shape=Shape.STACKS,
            fixtures="*.prof",
            example="cpu.prof",
            chain=cpu_chain,
            longest_name=len("0x1"),
        ),
        "text": Spelling(
            syntax=Syntax.LINES,
            shape=Shape.STACKS,
            example="goroutine.txt",
            chain=chain,
            many=many,
            cost=("\n1 @", "\n# @"),
        ),
    },
    losses={
        "missing record": chain(["main"]).replace("total 1", "total 2"),
        "excerpt": chain(["main"]) + "...\n",
    },
    errors={"unknown kind": (chain(["main"]) + "heap profile: 1: 8 [1: 8] @ heap\n", "not read")},
    oddities={"log line": chain(["main"]) + "retrying now\n"},
    silent_cuts={"among Go's frames": lambda cut: "#" in cut.kept_of_line + cut.lost[:2]},
)
