import marshal
from itertools import pairwise

from cuts import loses_whole_lines
from harness import fixture
from manifests import Manifest, Shape, Spelling, Syntax


def marshal_chain(names):
    keys = [("a.py", 1, name) for name in names]
    stats = {keys[0]: (1, 1, 0.0, 0.001, {})}
    for caller, key in pairwise(keys):
        costs = (1, 1, 0.001 * (key is keys[-1]), 0.001)
        stats[key] = (*costs, {caller: costs})
    return marshal.dumps(stats)


def text_chain(names):
    rows = "".join(
        f"  1  0.00{int(n == len(names))}  0.000  0.001  0.001 a.py:1({name})\n"
        for n, name in enumerate(names, 1)
    )
    return (
        f"  {len(names)} function calls in 0.001 seconds\n\n"
        f"   ncalls  tottime  percall  cumtime  percall filename:lineno(function)\n{rows}"
    )


PRINTED = fixture("pstats/bakery.txt").read_text()

MANIFEST = Manifest(
    spellings={
        "marshal": Spelling(
            syntax=Syntax.BINARY,
            shape=Shape.EDGES,
            fixtures="*.pstats",
            example="bakery.pstats",
            chain=marshal_chain,
        ),
        "text": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.ROWS,
            example="bakery-top.txt",
            chain=text_chain,
            cost=("1  0.001  0.000", "1  #.001  0.000"),
        ),
    },
    losses={"row": PRINTED.rstrip().rpartition("\n")[0]},
    errors={"deep nesting": (marshal_chain(["main"])[:-1] + b")\1" * 100_000, "limit of 2000")},
    half_records=[("bakery-profile.txt", "profile:0(prof")],
    silent_cuts={"above last rows with no calls, or in a sampling table": loses_whole_lines},
)
