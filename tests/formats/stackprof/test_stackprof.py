"""Ruby's stackprof."""

import json
from collections import Counter

from harness import fixture, quote, results, rows, value


def source(**members):
    header = {"mode": "cpu", "interval": 500, "gc_samples": 0, "missed_samples": 0}
    return quote(json.dumps(header | members).encode())


def test_raw_stacks_give_stackprofs_own_sums():
    report = json.loads(fixture("stackprof/raw.json").read_text())
    expected = Counter()
    for frame in report["frames"].values():
        expected[frame["name"]] += frame["samples"]
    times = report["raw_sample_timestamps"]
    for name in ("raw.json", "raw.dump"):
        path = quote(fixture(f"stackprof/{name}"))
        selves, total, last = results(
            f"SELECT name, sum(self) FROM nodes({path}) GROUP BY name",
            f"SELECT total FROM profiles({path})",
            f"SELECT round(max(time) * 1000) FROM samples({path})",
        )
        assert dict(selves) == expected
        assert (total, last) == ([(report["samples"],)], [(max(times) - times[0],)])


def test_summary_does_not_count_recursion_twice():
    fib = {"name": "fib", "file": "a.rb", "line": 2, "samples": 3, "total_samples": 4}
    main = {"name": "main", "file": "a.rb", "samples": 0, "total_samples": 4}
    frames = {
        "a": fib | {"edges": {"a": 30, "c": 1}, "lines": {"3": [34, 3]}},
        "b": main | {"edges": {"a": 4}, "lines": {"9": [4, 0]}},
        "c": {"name": "+", "file": "<cfunc>", "line": None, "samples": 1, "total_samples": 1},
    }
    summary = source(samples=5, frames=frames)
    assert results(
        f"SELECT total FROM profiles({summary}, 'metric=time')",
        f"SELECT name, file, line, self, total FROM nodes({summary}) ORDER BY name",
        f"SELECT total FROM edges({summary}) ORDER BY total",
        f"SELECT name, line, self, total FROM lines({summary}) ORDER BY name",
    ) == [
        [(2.5,)],
        [("+", None, None, 1, 1), ("fib", "a.rb", 2, 3, 4), ("main", "a.rb", None, 0, 4)],
        [(1,), (4,), (4,)],
        [("+", None, 1, 1), ("fib", 3, 3, None), ("main", 9, 0, 4)],
    ]


def test_raw_lines_and_samples_without_frames():
    frames = {"7": {"name": "main", "file": "a.rb"}}
    raw = source(mode="object", samples=5, frames=frames, raw=[1, 7, 3], raw_lines=[1, 12, 3])
    assert results(
        f"SELECT value, count FROM samples({raw})",
        f"SELECT line, self FROM lines({raw})",
        f"SELECT metric FROM metrics({raw})",
    ) == [[(3, 3), (2, 2)], [(12, 3)], [("samples",)]]


def test_metadata_can_hold_any_object():
    meta = value(f"SELECT meta FROM profiles({quote(fixture('stackprof/metadata.dump'))})")
    assert json.loads(meta)["metadata"] == {
        "odd": [None] * 7,
        "plain": ["shared", "shared", -300, -5, 2**40, 1.5, True, None, "cpu", "a", {"1": 2}],
    }


def test_dumps_in_a_row_are_a_profile_each():
    dump = fixture("stackprof/summary.dump").read_bytes() + b"\n"
    assert rows(f"SELECT format FROM profiles({quote(dump * 2)})") == [("stackprof",)] * 2
