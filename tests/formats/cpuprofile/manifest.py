import json

from manifests import Manifest, Shape, Spelling, Syntax


def chain(names):
    nodes = [
        {"id": n, "callFrame": {"functionName": name}, "children": [n + 1] * (n <= len(names))}
        for n, name in enumerate(["(root)", *names], 1)
    ]
    times = {"startTime": 0, "endTime": 1000, "timeDeltas": [1000]}
    return json.dumps({"nodes": nodes, "samples": [len(nodes)], **times})


def many(count):
    ids = range(1, count + 1)
    nodes = [
        {
            "id": n,
            "callFrame": {"functionName": f"f{n // 3}", "url": "a.js", "lineNumber": 1},
            "children": [child for child in (2 * n, 2 * n + 1) if child <= count],
        }
        for n in ids
    ]
    times = {"startTime": 0, "endTime": 10**9, "timeDeltas": [100] * count}
    return json.dumps({"nodes": nodes, "samples": list(ids), **times})


MANIFEST = Manifest(
    spellings={
        "json": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.STACKS,
            example="head.cpuprofile",
            chain=chain,
            many=many,
            cost=("[1000]", "[#]"),
        )
    },
)
