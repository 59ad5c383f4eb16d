import json

from manifests import Manifest, Shape, Spelling, Syntax


def profile(names, stacks):
    points = [{"tb": 1, "tbk": 2, "fs": stack} for stack in stacks]
    table = ["[root]", *(f"0x1: {name} (a.c:1)" for name in names)]
    return json.dumps({"dhatFileVersion": 2, "pps": points, "ftbl": table})


def chain(names):
    return profile(names, [list(range(len(names), 0, -1))])


def many(count):
    return profile([f"f{n}" for n in range(count)], [[n + 1] for n in range(count)])


MANIFEST = Manifest(
    spellings={
        "json": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.STACKS,
            example="hoard.json",
            chain=chain,
            many=many,
            cost=('"tb": 1', '"tb": #'),
        )
    },
    errors={"missing frame": (profile(["main"], [[2]]), "not in ftbl")},
)
