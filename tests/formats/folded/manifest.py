from cuts import is_between_lines
from manifests import Manifest, Shape, Spelling, Syntax


def chain(names):
    return ";".join(names) + " 1\n"


def many(count):
    return "".join(
        f"main;a{n % 7};b{n % 101};c{n % 1009};f{n // 3} (m{n // 300}.c:{n // 3}) {n % 9 + 1}\n"
        for n in range(count)
    )


def record(number, stack, chance):
    return f"{';'.join(stack)} (f.py:{chance.randrange(9)}) {chance.randrange(99) / 10}\n"


def ends_in_number(cut):
    return cut.kept_of_line.rstrip()[-1:].isdigit()


MANY_SAMPLES = b"main;work 1\n" * 10_000

MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.LINES,
            shape=Shape.STACKS,
            example="locations.folded",
            chain=chain,
            many=many,
            cost=("work 1", "first 1\nmain;work #"),
            record=record,
            texts={
                "one-line": "main;work 3\n",
                "two-lines": "main;work 3\nmain;rest 1\n",
                "accents": "caf\xe9;cr\xe8me br\xfbl\xe9e 3\ncaf\xe9 1\n",
            },
        )
    },
    losses={
        "stack without a count": "a;b 1\na;c\na;d 2\n",
    },
    oddities={"log line": "a;b 1\nretrying now\na;d 2\n"},
    bombs={
        "zeros after samples": (MANY_SAMPLES, b"\0"),
        "one stack": (MANY_SAMPLES, b"f;"),
        "samples": (b"", b"main;work 1\n"),
    },
    half_records=[("locations.folded", "(app.py:1")],
    silent_cuts={
        "between two lines": is_between_lines,
        "where what is left ends in a number": ends_in_number,
    },
)
