"""Holds ext/ to the layout in docs/architecture.md: what may include what, no files that call each
other in a circle, and one meaning for each type's name.

    layers.py OBJECT...
"""

import re
import subprocess
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

EXT = Path(__file__).resolve().parents[2] / "ext"

MAY_INCLUDE = {
    "base": "",
    "source": "base",
    "stream": "base source",
    "text": "base stream",
    "syntax": "base text",
    "model": "base",
    "symbols": "base source model",
    "read": "base source stream text syntax model symbols",
    "formats": "base text syntax model read",
    "analysis": "base model",
    "writers": "base syntax model",
    "catalog": "base source stream syntax model symbols read analysis",
    "tables": "base model analysis catalog",
    "sqlite": "base catalog tables writers",
    "cli": "base",
}
EMBEDDED_FORMATS = {("trace", "v8"), ("perf_data", "perf")}
# A failure frees heaps, and a heap that runs out fails.
CIRCLE_THAT_STAYS = ("heap.o", "task.o")

INCLUDE = re.compile(r'^#include "(\w+/[^"]+)"', re.MULTILINE)
TYPE_DEFINITION = re.compile(
    r"^(?:\} (\w+);|struct (\w+) \{|typedef (?!struct \w+ \w+;)[^{;]*?(\w+)(?:;|\((?!\w+\) \w)[^;]*;))",
    re.MULTILINE,
)


def sources():
    return [path for path in sorted(EXT.rglob("*.[ch]")) if path.parent != EXT]


def wrong_includes():
    for path in sources():
        layer, folder, *_ = path.relative_to(EXT).parts
        for header in INCLUDE.findall(path.read_text()):
            target, target_folder, *_ = header.split("/")
            if target == layer == "formats":
                is_allowed = folder == target_folder or (folder, target_folder) in EMBEDDED_FORMATS
            else:
                is_allowed = target in (layer, *MAY_INCLUDE[layer].split())
            if not is_allowed:
                yield f"{path.relative_to(EXT)} may not include {header}"


def names_of_several_types():
    homes = defaultdict(set)
    for path in sources():
        for groups in TYPE_DEFINITION.findall(path.read_text()):
            homes["".join(groups)].add(str(path.relative_to(EXT)))
    for name, files in homes.items():
        if len(files) > 1:
            yield f"{name} names a type in each of {', '.join(sorted(files))}"


def circles(objects):
    listing = subprocess.check_output(["nm", "-gPA", *objects], text=True)
    homes, needs = {}, defaultdict(set)
    for line in listing.splitlines():
        path, symbol, kind, *_ = line.split()
        if kind == "U":
            needs[path.rstrip(":")].add(symbol)
        elif kind == "T":
            homes[symbol] = path.rstrip(":")
    graph = {
        path: {homes[symbol] for symbol in symbols if symbol in homes}
        for path, symbols in needs.items()
    }
    for path, callees in graph.items():
        callees -= {to for to in callees if (Path(path).name, Path(to).name) == CIRCLE_THAT_STAYS}
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            circle = error.args[1]
        yield "these call each other in a circle: " + " < ".join(circle)
        graph[circle[1]].discard(circle[0])


def main():
    faults = [*wrong_includes(), *names_of_several_types(), *circles(sys.argv[1:])]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
