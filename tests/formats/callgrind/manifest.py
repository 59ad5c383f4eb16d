from itertools import pairwise

from manifests import Manifest, Shape, Spelling, Syntax


def chain(names):
    calls = "".join(f"fn={a}\n1 0\ncfn={b}\ncalls=1 1\n1 1\n" for a, b in pairwise(names))
    return f"events: Ir\n{calls}fn={names[-1]}\n1 1\n"


def many(count):
    def call(caller, callee):
        return f"cfn=f{callee}\ncalls=1 1\n1 {count // caller}\n"

    blocks = (f"fn=f{n}\n1 1\n{call(n, 2 * n)}{call(n, 2 * n + 1)}" for n in range(1, count + 1))
    return "events: Ir\nfl=a.c\n" + "".join(blocks)


def is_between_parts(cut):
    _, totals, below = cut.kept.rpartition("\ntotals:")
    return totals and "\npart:" not in below


def is_after_early_summary(cut):
    return "\nsummary:" in cut.kept and "=" not in cut.kept_of_line


TWO_EVENTS = "events: A B\nevent: C = A + B\nfn=f\n1 5 7\n"

MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.LINES,
            shape=Shape.EDGES,
            example="plain.out",
            chain=chain,
            many=many,
            cost=("fn=work\n1 1", "fn=work\n1 #"),
        )
    },
    losses={
        "cost line": "events: A\nfn=f\n1 1\n3 1x\n2 2\n",
        "last line": "events: A\nfn=f\n1 1\n2 +4",
        "totals above the costs": TWO_EVENTS + "totals: 6 7\n",
    },
    oddities={
        "log line": "events: A\nfn=f\n1 1\nretrying now\n2 2\n",
        "totals below the costs": TWO_EVENTS + "totals: 4 7\n",
    },
    bombs={"costs": (b"events: Ir\nfn=f\n", b"1 1\n")},
    half_records=[("xdebug2-old.out", "summary:"), ("xdebug2-old.out", "2000\ncfn=sa")],
    silent_cuts={
        "between two parts": is_between_parts,
        "in {main}, below the summary of an old Xdebug": is_after_early_summary,
    },
)
