import json

from manifests import Manifest, Shape, Spelling, Syntax


def chain(names):
    nodes = "".join(
        f'{{"callFrame":{{"functionName":"{name}"}},"selfSize":{int(n == len(names))},"children":['
        for n, name in enumerate(["(root)", *names])
    )
    return '{"head":' + nodes + "]}" * (len(names) + 1) + "}"


def many(count):
    def node(number, children):
        frame = {"functionName": f"f{number}", "url": "a.js", "lineNumber": 1}
        return {"callFrame": frame, "selfSize": 8, "children": children}

    return json.dumps({"head": node(0, [node(n, []) for n in range(1, count)])})


MANIFEST = Manifest(
    spellings={
        "json": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.STACKS,
            example="node.heapprofile",
            chain=chain,
            many=many,
            cost=('"selfSize":1', '"selfSize":#'),
        )
    },
)
