"""What V8's profiles and traces add up to, worked out the slow and obvious way."""

import json
from collections import Counter, defaultdict
from itertools import accumulate, pairwise

import pytest

from harness import quote, rows


def function_of(node):
    frame = node["callFrame"]
    line, column = (frame.get(key, -1) + 1 or None for key in ("lineNumber", "columnNumber"))
    return frame["functionName"] or "(anonymous)", frame.get("url") or None, line, column


def costs_of(weighted_stacks):
    self, total = Counter(), Counter()
    for stack, weight in weighted_stacks:
        self.update(dict.fromkeys(stack[-1:], weight))
        total.update(dict.fromkeys(stack, weight))
    return {function: (self[function], cost) for function, cost in total.items() if cost}


def cpu_stacks(profile, covered=0):
    nodes = {node["id"]: node for node in profile["nodes"]}
    parents = {child: id for id, node in nodes.items() for child in node.get("children", [])}
    parents |= {id: node["parent"] for id, node in nodes.items() if "parent" in node}

    def stack(id):
        return [*stack(parents[id]), function_of(nodes[id])] if id in parents else []

    timed = zip(accumulate(profile["timeDeltas"]), profile["samples"], strict=True)
    ordered = sorted((sample for sample in timed if sample[0] > covered), key=lambda s: s[0])
    for (before, _), (time, id) in pairwise([(covered, None), *ordered]):
        yield stack(id), (time - before) / 1000


def heap_stacks(node, stack=()):
    yield stack, node["selfSize"]
    for child in node["children"]:
        yield from heap_stacks(child, (*stack, function_of(child)))


def chunk_stacks(events):
    """For one thread, whose profiles may overlap in time."""
    profiles = defaultdict(lambda: {"nodes": [], "samples": [], "timeDeltas": []})
    for event in events:
        if event["name"] == "ProfileChunk":
            data = event["args"]["data"]
            for key, items in profiles[event["id"]].items():
                items += (data | data.get("cpuProfile", {})).get(key, [])
    sampled_until = 0
    for event in events:
        if event["name"] == "Profile":
            profile, start = profiles[event["id"]], event["args"]["data"]["startTime"]
            yield from cpu_stacks(profile, max(0, sampled_until - start))
            sampled_until = max(sampled_until, *accumulate([start, *profile["timeDeltas"]]))


def clang_stacks(events):
    """A stack for each stretch between two edges of spans. clang writes inner spans first."""
    spans = [e for e in reversed(events) if e["ph"] == "X" and not e["name"].startswith("Total ")]
    spans.sort(key=lambda span: (span["ts"], -span["dur"]))
    edges = sorted({time for span in spans for time in (span["ts"], span["ts"] + span["dur"])})
    for start, end in pairwise(edges):
        around = [span for span in spans if span["ts"] <= start < span["ts"] + span["dur"]]
        yield [(span["name"], None, None, None) for span in around], (end - start) / 1000


STACKS = {
    "cpuprofile": cpu_stacks,
    "heapprofile": lambda profile: heap_stacks(profile["head"]),
    "chunks": lambda trace: chunk_stacks(trace["traceEvents"]),
    "clang": lambda trace: clang_stacks(trace["traceEvents"]),
}


def check_every_function(path, kind):
    """Compares each self and total with arithmetic on the file, and returns the names."""
    expected = costs_of(STACKS[kind](json.loads(path.read_text())))
    found = rows(
        f"SELECT name, file, line, col, self, total FROM nodes({quote(path)}, 'strict=1')"
        " WHERE total > 0"
    )
    assert {row[:4]: row[4:] for row in found} == {
        function: pytest.approx(costs) for function, costs in expected.items()
    }
    return {name for name, *_ in found}
