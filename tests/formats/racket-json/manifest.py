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


def written_chain(names):
    """As Racket's `write` prints what the JSON holds."""

    def edge(caller):
        ends = f"(caller . {caller % count}) (callee . {(caller + 1) % count})"
        return f"#hasheq({ends} (total . 1) (caller_time . 1) (callee_time . 1))"

    count = len(names) + 1
    nodes = " ".join(
        f"#hasheq((id . {id}) (src . #f) (self . {int(n == len(names))}) (total . 1) "
        f"(callers . ({edge(n - 1)})) (callees . ({edge(n)})))"
        for n, id in enumerate(["#f", *(f'"{name}"' for name in names)])
    )
    return f"#hasheq((cpu_time . 1) (total_time . 1) (sample_number . 1) (nodes . ({nodes})))\n"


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
