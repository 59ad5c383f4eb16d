import json

from manifests import Manifest, Shape, Spelling, Syntax


def report(names):
    ids = list(range(1, len(names) + 1))
    frames = {id: {"name": name} for id, name in zip(ids, names, strict=True)}
    header = {"mode": "cpu", "interval": 1000, "gc_samples": 0, "missed_samples": 0}
    return {**header, "frames": frames, "raw": [len(ids), *ids, 1]}


def marshal(value):
    def number(n):
        return b"\x04" + n.to_bytes(4, "little")

    if isinstance(value, int):
        return b"i" + number(value)
    if isinstance(value, str):
        return b'"' + number(len(value.encode())) + value.encode()
    if isinstance(value, list):
        return b"[" + number(len(value)) + b"".join(map(marshal, value))
    return b"{" + number(len(value)) + b"".join(marshal(k) + marshal(v) for k, v in value.items())


def dump(names):
    return b"\x04\x08" + marshal(report(names))


def changed(**members):
    return json.dumps(report(["main"]) | members)


RAW = marshal([1, 1, 1])

MANIFEST = Manifest(
    spellings={
        "json": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.STACKS,
            fixtures="*.json",
            example="raw.json",
            chain=lambda names: json.dumps(report(names)),
            cost=("2, 1]", "2, #]"),
        ),
        "marshal": Spelling(
            syntax=Syntax.BINARY, shape=Shape.STACKS, example="summary.dump", chain=dump
        ),
    },
    losses={"short raw": changed(frames={1: {"name": "main", "samples": 2}})},
    errors={
        "unknown frame": (changed(raw=[1, 9, 1]), "not listed"),
        "wrong depth": (changed(raw=[3, 1, 1]), "wrong depth"),
        "cut dump": (dump(["main"])[:-1], "cut off"),
        "bad link": (dump(["main"]).replace(RAW, b"@\x7f"), "leads nowhere"),
        "bad type": (dump(["main"]).replace(RAW, b"?"), "no type"),
    },
)
