from cuts import loses_whole_lines
from harness import fixtures
from manifests import Manifest, Shape, Spelling, Syntax, without_line

REPORT = (fixtures("racket-feature") / "two-features.txt").read_text()


def chain(names):
    return (
        "1 samples\n\n\nOutput\naccount(s) for 100% of total running time\n1 / 1 ms\n\n"
        "Cost Breakdown\n"
    ) + "".join(f"  {int(n == len(names))} ms : {name}\n" for n, name in enumerate(names, 1))


MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.ROWS,
            example="two-features.txt",
            chain=chain,
            cost=("1 ms : work", "# ms : work"),
            lookalikes="steps:\n  12 ms : link\n",
        )
    },
    losses={"a row left out": without_line(REPORT, "300 ms")},
    errors={
        "no times": (REPORT.replace("120 /", "x /"), "must follow"),
        "first heading lost": (without_line(REPORT, "for 40.05%"), "lost their feature's heading"),
        "last heading lost": (without_line(REPORT, "for 12%"), "lost their feature's heading"),
    },
    bombs={"reports": (b"", chain(["main"]).encode())},
    half_records=[("two-features.txt", "  201/"), ("two-features.txt", "for 12% of")],
    silent_cuts={
        "between features": lambda cut: "\naccount(s)" in cut.lost or loses_whole_lines(cut),
        "in a feature's last instance": lambda cut: " ms : " in cut.kept_of_line,
    },
)
