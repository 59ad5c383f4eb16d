from manifests import Manifest, Shape, Spelling, Syntax
from mojo_writer import END, event, frame, header, start

HEAD = "# austin: 3.7.0\n# interval: 100\n# mode: wall\n\n"
TAIL = "\n# duration: 500\n"
SAMPLE = "P1;T0:1;a.py:main:1 100\n"


def chain(names):
    return HEAD + "P1;T0:1;" + ";".join(f"a.py:{name}:7" for name in names) + " 1000\n" + TAIL


def many(count):
    return HEAD + "".join(f"P1;T0:1;a.py:main:1;a.py:f{n}:2 100\n" for n in range(count)) + TAIL


def mojo_chain(names):
    frames = b"".join(frame(key, "a.py", name, 7) for key, name in enumerate(names, 1))
    return header() + start(1, "1") + frames + event("time", 1000) + END


MANIFEST = Manifest(
    spellings={
        "mojo": Spelling(
            syntax=Syntax.BINARY,
            shape=Shape.STACKS,
            fixtures="*.mojo",
            example="full.mojo",
            chain=mojo_chain,
        ),
        "text": Spelling(
            syntax=Syntax.LINES,
            shape=Shape.STACKS,
            example="full.austin",
            chain=chain,
            many=many,
            cost=(":7 1000", ":7 #"),
        ),
    },
    losses={
        "no cost": HEAD + SAMPLE + "P1;T0:1;a.py:main:1\n" + TAIL,
        "cut in a cost": HEAD + SAMPLE + SAMPLE[:-2],
        "cut in an event": mojo_chain(["main"]) + start(1, "1")[:-1],
    },
    oddities={
        "killed": HEAD + SAMPLE,
        "the program's output": HEAD + SAMPLE + "retrying now\n" + SAMPLE + TAIL,
    },
    errors={
        "two modes": (HEAD + SAMPLE + HEAD.replace("wall", "cpu"), "another mode"),
        "unknown mode": (HEAD.replace("wall", "tasks"), '"tasks" is unknown'),
        "unknown frame": (header() + start(1, "1") + event("reference", 9), "not defined"),
        "unknown event": (header() + b"\x63", "event 99 is unknown"),
        "newer version": (header(version=5), "version 5 is newer"),
    },
    bombs={"samples": (HEAD.encode(), SAMPLE.encode())},
    half_records=[("wall.austin", ":main:1")],
)
