from cuts import is_between_lines
from manifests import Manifest, Shape, Spelling, Syntax


def chain(names):
    frames = "".join(f"{'':14}kernel`{name}+0x4\n" for name in reversed(names))
    return f"\n{frames}                1\n"


MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.STACKS,
            example="stacks.txt",
            chain=chain,
            cost=("        1", "        #"),
        )
    },
    losses={"a cut stack": chain(["main"]) + f"\n{'':14}app`work\n"},
    silent_cuts={
        "between two records": is_between_lines,
        "inside a count": lambda cut: cut.lost_of_line.isdigit(),
    },
)
