from manifests import Manifest, Shape, Spelling, Syntax

HEAD = "Analysis of sampling app (pid 7) every 1 millisecond\nCall graph:\n"
END = "\nTotal number in stack (recursive counted multiple, when >=5):\n"


def row(depth, count, name):
    return f"    {'  ' * depth}{count} {name}  (in app) + 4  [0x10]\n"


def report(count, rows):
    return f"{HEAD}    {count} Thread_1\n{''.join(rows)}{END}"


def chain(names):
    return report(1, (row(depth, 1, name) for depth, name in enumerate(names, 1)))


def many(count):
    return report(count, (row(1, 1, f"f{n}") for n in range(count)))


MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.STACKS,
            example="threads.txt",
            chain=chain,
            many=many,
            cost=("1 Thread_1", "# Thread_1"),
            deepest_chain=2000,  # depth is shown by indenting
        )
    },
    losses={
        "no end": chain(["main", "work"]).removesuffix(END),
        "no caller": report(2, [row(1, 2, "main"), row(3, 1, "work")]),
        "more than the caller": report(2, [row(1, 2, "main"), row(2, 3, "work")]),
    },
    oddities={"log line": report(2, [row(1, 2, "main"), "retrying now\n", row(2, 1, "work")])},
    errors={"no graph": (HEAD.removesuffix("Call graph:\n"), "before its call graph")},
    bombs={"threads": (HEAD.encode(), b"    1 Thread_1\n")},
    half_records=[("threads.txt", "4 sum(in")],
)
