from manifests import Manifest, Shape, Spelling, Syntax

HEAD = "Weight\tSelf Weight\t\tSymbol Name\n"


def row(depth, total, own, name):
    return f"{total}.00 ms  100.0%\t{own}.00 ms\t \t{' ' * depth}{name}\n"


def chain(names):
    return HEAD + "".join(row(n, 1, int(n + 1 == len(names)), name) for n, name in enumerate(names))


def many(count):
    return HEAD + "".join(row(0, 1, 1, f"f{n}") for n in range(count))


def is_in_name(cut):
    return cut.kept_of_line.count("\t") == 3


def is_between_rows(cut):
    return not cut.kept_of_line.strip()


MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.STACKS,
            example="time.txt",
            chain=chain,
            many=many,
            cost=("\t1.00 ms", "\t#.00 ms"),
            deepest_chain=2000,  # depth is shown by indenting
            decimal_point=r"(\d)\.(\d)",
        )
    },
    losses={
        "hidden rows": HEAD + row(0, 9, 1, "main"),
        "inverted": HEAD + row(0, 9, 9, "work") + row(1, 9, 0, "main"),
        "unknown unit": chain(["main"]) + "2.00 Qc  1.0%\t2.00 Qc\t \twork\n",
    },
    oddities={
        "tiny hidden rows": HEAD + "9.00 s  100.0%\t9.00 s\t \tmain\n" + row(1, 2, 1, "work"),
        "log line": HEAD + row(0, 2, 1, "main") + "retrying now\n" + row(1, 1, 1, "work"),
    },
    errors={"no rows": (HEAD, "no rows")},
    bombs={"rows": (HEAD.encode(), row(0, 1, 1, "main").encode())},
    half_records=[("time.txt", "29.75 s   32")],
    silent_cuts={"in a name": is_in_name, "between rows, where totals allow": is_between_rows},
)
