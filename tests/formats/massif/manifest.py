from cuts import is_between_lines
from manifests import Manifest, Shape, Spelling, Syntax

HEAD = (
    "desc: (none)\ncmd: ./app\ntime_unit: i\nsnapshot=0\ntime=0\nmem_heap_B=1\n"
    "mem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=peak\n"
)


def chain(names):
    labels = ["(heap allocation functions)", *(f"0x1: {name} (a.c:1)" for name in names[::-1])]
    rows = (f"{' ' * n}n{int(n < len(names))}: 1 {label}\n" for n, label in enumerate(labels))
    return HEAD + "".join(rows)


def many(count):
    rows = "".join(f" n0: 1 0x1: f{n} (a.c:1)\n" for n in range(count))
    return f"{HEAD}n{count}: {count} (heap allocation functions)\n{rows}"


MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.LINES,
            shape=Shape.STACKS,
            example="hoard.out",
            chain=chain,
            many=many,
            cost=("n0: 1", "n0: #"),
            deepest_chain=1000,
        )
    },
    losses={"cut snapshot": chain(["main"]) + "snapshot=1\ntime=5\n"},
    oddities={"no peak": chain(["main"]).replace("=peak", "=detailed")},
    silent_cuts={
        "between snapshots": lambda cut: is_between_lines(cut) or cut.kept_of_line.startswith("#")
    },
)
