from cuts import is_between_lines
from manifests import Manifest, Shape, Spelling, Syntax


def chain(names):
    frames = "".join(f"    {name}+4\n" for name in reversed(names))
    return f"Attaching 1 probe...\n@[\n{frames}]: 1\n"


MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.STACKS,
            example="maps.txt",
            chain=chain,
            cost=("]: 1", "]: #"),
        )
    },
    losses={"a cut stack": chain(["main"]) + "@[\n    work+1\n"},
    oddities={"a histogram": chain(["main"]) + "@h[\n    work+1\n]: \n[1]  3 |@@@|\n"},
    silent_cuts={
        "between two records": is_between_lines,
        "inside a count": lambda cut: cut.lost_of_line.isdigit(),
        "in the first line of a record": lambda cut: cut.kept_of_line.startswith("@"),
    },
)
