from cuts import loses_whole_lines
from harness import fixture
from manifests import Manifest, Shape, Spelling, Syntax


def chain(names):
    rows = "".join(f"{name} 0.0% (0)\n" for name in names[:-1])
    return f"1 ticks\nfunction cur raw\n-------- --- ---\n{names[-1]} 100.0% (1)\n{rows}"


def with_total(number):
    table = "function  cur\n-------- -----\nmain     99.0%\n"
    return f"{number} bytes allocated (1,000 bytes by GC)\n{table}"


BAD_TOTALS = ["1e999", "1e+999", "NaN", "9" * 40, "1" + ",000" * 12]

MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.ROWS,
            example="time-stack-raw-line.txt",
            chain=chain,
            cost=("100.0% (1)", "100.0% (#)"),
            lookalikes="coverage: NaN% (1)\n",
        )
    },
    losses={
        "cut row": fixture("mlprof/time-raw-line.txt").read_text().rstrip()[:-3],
        "a word of a million percentages": chain(["main"]) + "<gc> " + "10.0%" * 1_000_000 + "\n",
    },
    errors={f"total of {number}": (with_total(number), ":1: ") for number in BAD_TOTALS},
    silent_cuts={"between two rows": loses_whole_lines},
)
