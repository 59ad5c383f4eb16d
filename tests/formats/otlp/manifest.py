from manifests import Manifest, Shape, Spelling, Syntax
from otlp_messages import framed, json_message, message, profile, sample

ONE = profile([sample(values=[1])])


def chain(names):
    return message(names, ONE)


MANIFEST = Manifest(
    spellings={
        "json": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.STACKS,
            fixtures="*.json",
            example="inlined.json",
            chain=json_message,
            merges=True,
            cost=('"values": [1]', '"values": [#]'),
        ),
        "protobuf": Spelling(
            syntax=Syntax.BINARY, shape=Shape.STACKS, example="framed.otlp", chain=chain
        ),
    },
    losses={"a cut message": framed(chain(["main"]), chain(["work"]))[:-1]},
    errors={
        "an old version": (message(["main"], ONE, stacks=[]), "older than OTLP 1.8"),
        "a missing location": (message(["main"], ONE, stacks=[[9]]), "no location 9"),
        "joined messages": (chain(["main"]) * 2, "without their lengths"),
    },
    silent_cuts={"between two messages": lambda cut: cut.lost.startswith("\0\0")},
)
