"""Fresh recordings by node and clang, against arithmetic: no tool sums them."""

import json
import re
from collections import Counter
from itertools import pairwise

import pytest

from harness import FORMATS_DIR, ROOT, each_version, quote, rows, run_in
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
    """Each stretch of time goes to the span that started last. clang writes inner spans first."""
    spans = []
    for event, after in pairwise(events):
        if event["ph"] in "Xb" and not event["name"].startswith("Total "):
            end = after["ts"] if event["ph"] == "b" else event["ts"] + event["dur"]
            header = event["args"]["detail"] if event["name"] == "Source" else None
            spans.append((event["ts"], end, header))
    costs = Counter()
    for start, end in pairwise(sorted({time for span in spans for time in span[:2]})):
        around = [span for span in spans if span[0] <= start < span[1]]
        if around:
            costs[max(around, key=lambda span: (span[0], -span[1]))[2]] += (end - start) / 1000
    del costs[None]
    return costs


@pytest.mark.parametrize("clang", each_version("clang"))
def test_the_manuals_slowest_headers(clang, tmp_path):
    trace = compile_with(clang, tmp_path, "headers.c")
    manual = (ROOT / "docs" / "formats" / "trace.md").read_text()
    query = re.search(r"SELECT labels ->> 'detail'[^;]*", manual)[0]
    found = dict(rows(query.replace("'app.json'", f"{quote(trace)}, 'strict=1'")))
    expected = header_costs(json.loads(trace.read_text())["traceEvents"])
    assert found == pytest.approx({header: expected[header] for header in found})
    assert list(found.values()) == pytest.approx([cost for _, cost in expected.most_common(10)])
