from cuts import is_between_lines
from manifests import Manifest, Shape, Spelling, Syntax

HEAD = "sample.interval=1000\n"
SAMPLE = '"work" "main" \n'


def chain(names):
    return HEAD + "".join(f'"{name}" ' for name in reversed(names)) + "\n"


def many(count):
    return HEAD + "".join(f'"f{n}" "main" \n' for n in range(count))


def is_outside_quotes(cut):
    return cut.kept_of_line.count('"') % 2 == 0


MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.LINES,
            shape=Shape.STACKS,
            example="lines.out",
            chain=chain,
            many=many,
            cost=("interval=1000", "interval=#"),
        )
    },
    losses={
        "open quote": HEAD + SAMPLE + '"work" "ma\n' + SAMPLE,
        "a run appended to a cut line": HEAD + SAMPLE + ":12" + HEAD + SAMPLE,
        "damaged header": HEAD + SAMPLE + "sample.interval=x\n",
    },
    oddities={"log line": HEAD + SAMPLE + "retrying now\n" + SAMPLE},
    bombs={"samples": (HEAD.encode(), SAMPLE.encode())},
    half_records=[("plain.out", '"mai')],
    silent_cuts={"between two lines": is_between_lines, "between two frames": is_outside_quotes},
)
