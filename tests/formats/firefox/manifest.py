import json

from manifests import Manifest, Shape, Spelling, Syntax


def profile(names, prefixes, stacks, version=49):
    rows = list(range(len(names)))
    thread = {
        "samples": {"stack": stacks, "weight": [1] * len(stacks)},
        "stackTable": {"frame": rows, "prefix": prefixes},
        "frameTable": {"func": rows},
        "funcTable": {"name": rows},
        "stringArray": names,
    }
    meta = {"interval": 1, "preprocessedProfileVersion": version}
    return json.dumps({"meta": meta, "threads": [thread]}, separators=(",", ":"))


def chain(names):
    return profile(names, [None, *range(len(names) - 1)], [len(names) - 1])


def many(count):
    return profile([f"f{n}" for n in range(count)], [None] * count, list(range(count)))


MANIFEST = Manifest(
    spellings={
        "json": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.STACKS,
            example="v70.json",
            chain=chain,
            many=many,
            cost=('"weight":[1]', '"weight":[#]'),
        )
    },
    errors={
        "a cycle": (profile(["a", "b"], [1, 0], [1]), "does not follow its parent"),
        "no such stack": (profile(["a"], [None], [7]), "stackTable.frame lacks a row"),
        "too new": (profile(["a"], [None], [0], version=71), "only 41 to 70"),
    },
)
