from html import escape

from manifests import Manifest, Shape, Spelling, Syntax

HEAD = '<?xml version="1.0"?>\n<trace-query-result>\n<node><schema name="time-profile"/>\n'
END = "</node></trace-query-result>\n"


def row(names):
    frames = "".join(f'<frame name="{escape(name)}"/>' for name in reversed(names))
    return f"<row><weight>1000000</weight><backtrace>{frames}</backtrace></row>\n"


def chain(names):
    return HEAD + row(names) + END


def many(count):
    return HEAD + "".join(row(["main", f"f{n}"]) for n in range(count)) + END


MANIFEST = Manifest(
    spellings={
        "xml": Spelling(
            syntax=Syntax.LINES,
            shape=Shape.STACKS,
            example="time.xml",
            chain=chain,
            many=many,
            cost=(">1000000<", ">#<"),
        )
    },
    losses={"no end": HEAD + row(["main"]), "no weight": HEAD + row(["main"]) + "<row/>" + END},
    errors={
        "another table": (chain(["f"]).replace("time-profile", "syscall"), 'table "syscall"'),
        "two runs": (HEAD + row(["f"]) + "</node><node>" + row(["f"]) + END, "more than one"),
        "unknown id": (HEAD + '<row><weight ref="4"/></row>' + END, "no earlier <weight>"),
        "id of another kind": (
            HEAD + '<row><weight id="1">5</weight><backtrace ref="1"/></row>' + END,
            "no earlier <backtrace>",
        ),
        "one id twice": (HEAD + '<row><weight id="1">5</weight></row>' * 2 + END, "have the id 1"),
        "entity": (HEAD + "<row>&x;</row>" + END, "undefined entity"),
        "deep": (HEAD + "<q>" * 100, "nested deeper"),
        "many names": (HEAD + "".join(f"<q{n}/>" for n in range(5000)), "4096 names"),
    },
    bombs={
        "one tag": (HEAD.encode() + b'<row fmt="', b"x"),
        "one text": (HEAD.encode(), b"x"),
        "rows": (HEAD.encode(), b"<row><weight>1</weight></row>"),
    },
    half_records=[("time.xml", 'name="mai')],
)
