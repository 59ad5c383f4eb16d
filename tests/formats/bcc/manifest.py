from cuts import is_between_lines
from manifests import Manifest, Shape, Spelling, Syntax


def chain(names):
    frames = "".join(f"    {name}\n" for name in reversed(names))
    heading = "Sampling at 49 Hertz of all threads by user stack for 5 secs.\n\n"
    return f"{heading}{frames}    -                app (7)\n        1\n\n"


MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.STACKS,
            example="profile.txt",
            chain=chain,
            cost=("        1", "        #"),
        )
    },
    losses={"a cut stack": chain(["main"]) + "    work\n"},
    oddities={"an excerpt": chain(["main"]) + "[...]\n\n" + chain(["work"]).partition("\n\n")[2]},
    silent_cuts={
        "between two records": is_between_lines,
        "inside a count": lambda cut: cut.lost_of_line.isdigit(),
    },
)
