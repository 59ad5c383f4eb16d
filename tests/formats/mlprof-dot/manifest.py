from harness import fixture
from manifests import Manifest, Shape, Spelling, Syntax


def chain(names):
    nodes = "".join(
        f'n{n} [shape = "box", label = "{name}\\n{100 * (n == len(names))}.0%\\n", color = "Black"]\n'
        for n, name in enumerate(names, 1)
    )
    edges = "".join(f"n{n} -> n{n + 1} []\n" for n in range(1, len(names)))
    return f'digraph "a call-stack graph" {{\nlabel = "a call-stack graph"\n{nodes}{edges}}}\n'


MANIFEST = Manifest(
    spellings={
        "dot": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.EDGES,
            example="alloc-raw.dot",
            chain=chain,
            cost=("n100.0%", "n#.0%"),
        )
    },
    losses={"cut": fixture("mlprof-dot/time-stack-raw-line.dot").read_text().rstrip()[:-1]},
)
