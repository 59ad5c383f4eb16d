"""Fresh recordings by node and clang, against arithmetic: no tool sums them."""

import json
import re
from collections import Counter
from itertools import pairwise

import pytest

from harness import FORMATS_DIR, ROOT, each_version, rows, run_in
from v8_arithmetic import check_every_function


def test_node_profile_chunks(tmp_path):
    run_in(tmp_path, "node", FORMATS_DIR / "trace" / "record" / "inspect.js", "out")
    assert "fibonacci" in check_every_function(tmp_path / "out", "chunks")


def compile_with(clang, directory, program):
    flags = ["-O2", "-ftime-trace", "-ftime-trace-granularity=0"]
    source = FORMATS_DIR / "trace" / "record" / program
    run_in(directory, clang, *flags, "-c", source, "-o", "out.o")
    return directory / "out.json"


@pytest.mark.parametrize("clang", each_version("clang"))
def test_clang_time_trace(clang, tmp_path):
    trace = compile_with(clang, tmp_path, "sum.c")
    assert {"Frontend", "Backend"} <= check_every_function(trace, "clang")


def header_costs(events):
    """The time in which each header is open. One that includes itself counts once."""
    spans = []
    for event, after in pairwise(events):
        if event["ph"] in "Xb" and event["name"] == "Source":
            end = after["ts"] if event["ph"] == "b" else event["ts"] + event["dur"]
            spans.append((event["ts"], end, f"Source {event['args']['detail']}"))
    costs = Counter()
    for start, end in pairwise(sorted({time for span in spans for time in span[:2]})):
        for header in {span[2] for span in spans if span[0] <= start < span[1]}:
            costs[header] += (end - start) / 1000
    return costs


@pytest.mark.parametrize("clang", each_version("clang"))
def test_the_manuals_slowest_headers(clang, tmp_path):
    (tmp_path / "build").mkdir()
    trace = compile_with(clang, tmp_path / "build", "headers.c")
    manual = (ROOT / "docs" / "formats" / "trace.md").read_text()
    query = re.search(r"SELECT name, total AS ms[^;]*", manual)[0]
    found = {
        name: ms for name, ms, _ in rows(query.replace("=detail", "=detail strict=1"), cwd=tmp_path)
    }
    expected = header_costs(json.loads(trace.read_text())["traceEvents"])
    assert found == pytest.approx({header: expected[header] for header in found})
    assert list(found.values()) == pytest.approx([cost for _, cost in expected.most_common(10)])
