import json

from manifests import Manifest, Shape, Spelling, Syntax


def json_chain(names):
    count = len(names) + 1

    def edge(caller):
        ends = {"caller": caller % count, "callee": (caller + 1) % count}
        return {**ends, "total": 1, "caller_time": 1, "callee_time": 1}

    nodes = [
        {
            "id": name,
            "src": False,
            "self": int(n == len(names)),
            "total": 1,
            "callers": [edge(n - 1)],
            "callees": [edge(n)],
        }
        for n, name in enumerate([False, *names])
    ]
    return json.dumps({"cpu_time": 1, "total_time": 1, "sample_number": 1, "nodes": nodes})


def written(item):
    """As Racket's `write` prints what the JSON holds."""
    if isinstance(item, dict):
        return f"#hasheq({' '.join(f'({key} . {written(item[key])})' for key in item)})"
    if isinstance(item, list):
        return f"({' '.join(map(written, item))})"
    return "#f" if item is False else json.dumps(item)


def written_chain(names):
    return written(json.loads(json_chain(names))) + "\n"


MANIFEST = Manifest(
    spellings={
        "written": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.EDGES,
            fixtures="*.sexp",
            example="recursion.sexp",
            chain=written_chain,
            cost=("(self . 1)", "(self . #)"),
            escapes_backslashes=True,
        ),
        "json": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.EDGES,
            example="threads.json",
            chain=json_chain,
            cost=('"self": 1', '"self": #'),
        ),
    },
)
