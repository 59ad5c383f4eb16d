import json

from cuts import loses_whole_lines
from manifests import Manifest, Shape, Spelling, Syntax


def json_chain(names):
    centres = [{"id": n, "label": name, "module": "A"} for n, name in enumerate(names, 1)]
    tree = "".join(
        f'{{"id":{n},"entries":1,"alloc":0,"ticks":{int(n == len(names))},"children":['
        for n in range(1, len(names) + 1)
    )
    return (
        '{"total_ticks":1,"total_alloc":0,"tick_interval":1000,'
        f'"cost_centres":{json.dumps(centres)},"profile":{tree}{"]}" * len(names)}}}'
    )


def text_chain(names):
    rows = "".join(
        f"{' ' * n}{name} A {n + 1} 1 {100 * (n + 1 == len(names))}.0 0.0 100.0 0.0\n"
        for n, name in enumerate(names)
    )
    return (
        "\tMon Mar  7 09:30 2011 Time and Allocation Profiling Report  (Final)\n\n"
        "\t   app +RTS -p -RTS\n\n"
        "\ttotal time  =        0.00 secs   (1 ticks @ 1000 us, 1 processor)\n"
        "\ttotal alloc =           0 bytes  (excludes profiling overheads)\n\n"
        f"COST CENTRE MODULE %time %alloc\n\n{names[-1]} A 100.0 0.0\n\n\n"
        f"COST CENTRE MODULE no. entries %time %alloc %time %alloc\n\n{rows}"
    )


def many_rows(count):
    rows = (f" f{n} A {n + 2} 1 0.0 0.0 0.0 0.0\n" for n in range(count))
    return text_chain(["MAIN"]) + "".join(rows)


MANIFEST = Manifest(
    spellings={
        "json": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.STACKS,
            fixtures="json*",
            example="json.prof",
            chain=json_chain,
            cost=('"ticks":1', '"ticks":#'),
        ),
        "text": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.STACKS,
            example="no-source.prof",
            chain=text_chain,
            many=many_rows,
            cost=("A 2 1 100.0", "A 2 1 #.0"),
            deepest_chain=2000,  # depth is shown by indenting, so 100,000 levels would take 5 GB
        ),
    },
    silent_cuts={"above last rows that round to 0.0%": loses_whole_lines},
)
