from manifests import Manifest, Shape, Spelling, Syntax
from protobuf import field, packed


def chain(names):
    ids = range(1, len(names) + 1)
    return b"".join(
        [
            field(1, field(1, len(names) + 1) + field(2, len(names) + 2)),
            field(2, field(1, packed(reversed(ids))) + field(2, 1)),
            *(field(4, field(1, n) + field(4, field(1, n))) for n in ids),
            *(field(5, field(1, n) + field(2, n)) for n in ids),
            *(field(6, text.encode()) for text in ["", *names, "samples", "count"]),
        ]
    )


def many(count):
    functions = count // 3
    samples = (field(1, packed([n % functions + 1, n % 101 + 1])) for n in range(count))
    head = chain([f"f{n}" for n in range(functions)])
    return head + b"".join(field(2, sample + field(2, 1)) for sample in samples)


MANIFEST = Manifest(
    spellings={
        "proto": Spelling(
            syntax=Syntax.BINARY, shape=Shape.STACKS, example="heap.pb.gz", chain=chain, many=many
        )
    },
    bombs={"samples": (chain(["main"]), b"\x12\x04\x08\x01\x10\x01")},
)
