import json

from manifests import Manifest, Shape, Spelling, Syntax


def profile(names, prefixes, stacks):
    thread = {
        "samples": {"schema": {"stack": 0, "time": 1}, "data": [[stack, 5] for stack in stacks]},
        "stackTable": {
            "schema": {"frame": 0, "prefix": 1},
            "data": list(enumerate(prefixes)),
        },
        "frameTable": {"schema": {"location": 0}, "data": [[n] for n in range(len(names))]},
        "stringTable": names,
    }
    meta = {"interval": 1, "stackwalk": 1}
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
            example="processes.json",
            chain=chain,
            many=many,
            cost=('"interval":1', '"interval":#'),
        )
    },
    errors={"a cycle": (profile(["a", "b"], [1, 0], [1]), "does not follow its parent")},
)
