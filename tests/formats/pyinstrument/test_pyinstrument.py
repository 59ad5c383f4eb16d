"""pyinstrument's sessions and trees."""

import json
from collections import Counter

from pytest import approx

from harness import fixture, quote, results, rows

SESSION = fixture("pyinstrument/nap.pyisession")
TREE = fixture("pyinstrument/nap.json")


def test_both_spellings_equal_the_records():
    expected = Counter()
    for stack, seconds in json.loads(SESSION.read_text())["frame_records"]:
        expected[";".join(frame.split("\0")[0] for frame in stack[1:])] += seconds * 1000
    query = "SELECT stack, sum(value) FROM samples({}) GROUP BY 1 HAVING sum(value) > 0.01"
    session, tree = results(query.format(quote(SESSION)), query.format(quote(TREE)))
    assert dict(session) == approx(dict(expected))
    # The tree starts where profiling did.
    trimmed = {stack[stack.index("main") :]: time for stack, time in expected.items()}
    assert dict(tree) == approx(trimmed, abs=0.02)
    assert any(stack.endswith("nap;sleep;[await]") for stack in expected)


def test_threads_and_lines():
    stack = ["Worker\0<thread>\0" + "77", "run\0a.py\0" + "3\1cJob\1l9"]
    source = quote(json.dumps({"frame_records": [[stack, 0.5]]}).encode())
    assert results(
        f"SELECT stack, value, thread, tid FROM samples({source})",
        f"SELECT name, file, line FROM nodes({source})",
        f"SELECT line FROM frames({source})",
    ) == [[("run", 500, "Worker", None)], [("run", "a.py", 3)], [(9,)]]


def test_self_and_root_are_no_frames():
    work = {"children": [{"function": "[self]", "time": 0.2}], "function": "work", "time": 0.3}
    root = {"function": "[root]", "time": 0.3, "children": [work]}
    source = quote(json.dumps({"sample_count": 3, "root_frame": root}).encode())
    assert rows(f"SELECT name, self, total FROM nodes({source})") == [("work", 300, 300)]
