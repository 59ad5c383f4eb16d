import json

from manifests import Manifest, Shape, Spelling, Syntax


def sampled_chain(names, **profile):
    profile = profile or {"type": "sampled", "samples": [list(range(len(names)))], "weights": [1]}
    return json.dumps(
        {
            "shared": {"frames": [{"name": name} for name in names]},
            "profiles": [{"name": "p", "unit": "none", "startValue": 0, "endValue": 1, **profile}],
        }
    )


def evented_chain(names):
    opens = [{"type": "O", "frame": n, "at": 0} for n in range(len(names))]
    closes = [{"type": "C", "frame": n, "at": 1} for n in reversed(range(len(names)))]
    return sampled_chain(names, type="evented", events=opens + closes)


def many(count):
    samples = [[n % 7, n % 101, n // 3] for n in range(count)]
    names = [f"f{n}" for n in range(count // 3 + 1)]
    return sampled_chain(names, type="sampled", samples=samples, weights=[1] * count)


OPENING = b'{"shared":{"frames":[{"name":"f"}]},"profiles":[{"type":"sampled","unit":"none",'

MANIFEST = Manifest(
    spellings={
        "evented": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.STACKS,
            fixtures="evented*",
            example="evented.json",
            chain=evented_chain,
            cost=('"at": 1}]', '"at": #}]'),
        ),
        "sampled": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.STACKS,
            example="py-spy.json",
            chain=sampled_chain,
            many=many,
            cost=('"weights": [1]', '"weights": [#]'),
        ),
    },
    errors={"deep nesting": (OPENING + b'"other":' + b"[" * 1_000_000, "limit of 1000000 levels")},
    bombs={
        "samples": (OPENING + b'"samples":[', b"[0],"),
        "brackets": (OPENING + b'"other":', b"["),
        "white space": (OPENING, b" "),
        "one string": (OPENING + b'"name":"', b"x"),
    },
)
