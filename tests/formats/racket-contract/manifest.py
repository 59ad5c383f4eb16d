from harness import fixtures
from manifests import Manifest, Shape, Spelling, Syntax, without_line

OLD = (fixtures("racket-contract") / "old.txt").read_text()


def chain(names):
    values = "".join(
        f"    {name:60} {int(n == len(names))} ms\n" for n, name in enumerate(names, 1)
    )
    return f"Running time is 100% contracts\n1/1 ms\n\n{'(-> any)':65}1 ms\na.rkt:1:0\n{values}\n"


MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.ROWS,
            example="current.txt",
            chain=chain,
            cost=(f"{'work':61}1 ms", f"{'work':61}# ms"),
            lookalikes="linking took 12 ms\nsteps:\n    strip 3 ms\n",
        )
    },
    losses={"a time left out": without_line(OLD, "  200 ms")},
    errors={"no times": (OLD.replace("601/", "x/"), "must follow")},
    bombs={"reports": (b"", chain(["main"]).encode())},
    half_records=[("old.txt", "  801/")],
    silent_cuts={"among the last boundary's contracts": lambda cut: '\n("' in cut.kept},
)
