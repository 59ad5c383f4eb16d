"""Python's sampling profiler: its table, its saved file, and that as pstats prints it."""

import marshal

import pytest
from pytest import approx

from harness import error, fixture, quote, rows

TABLE = fixture("pstats/mill-sampling.txt").read_text()
HEADS = "nsamples  sample%  tottime ({})  cumul%  cumtime ({})  filename:lineno(function)\n"


def select(columns, table, content, rest=""):
    content = content.encode() if isinstance(content, str) else content
    return rows(f"SELECT {columns} FROM {table}({quote(content)}) {rest}")


@pytest.mark.parametrize("prefix", ["", "[job 1] "])
def test_each_column_has_its_own_unit_and_each_line_a_node(prefix):
    text = "".join(prefix + line for line in TABLE.splitlines(keepends=True))
    columns = "file, line, self, total, calls, extra ->> 'total_samples'"
    assert select(columns, "nodes", text, "WHERE name = 'grind' ORDER BY line") == [
        ("mill.py", 5, 189, 583, None, 583),
        ("mill.py", 6, 240, 240, None, 240),
        ("mill.py", 7, 914, 914, None, 914),
    ]
    header = select("total, samples, warnings, meta ->> 'sampled'", "profiles", text)
    assert header == [(1737, 1737, 0, 1)]


def test_microseconds():
    text = HEADS.format("μs", "ms") + "3/20  15.0  300.000  100.0  2.000  a.py:1(f)\n"
    assert select("self, total", "nodes", text) == [(0.3, 2)]


@pytest.mark.parametrize(
    "last", ["300/300  25.0  300.000  25.0  0.300", "0/1200  0.0  0.000  100.0  1.200"]
)
def test_rows_past_the_limit_count_in_the_total(last):
    first = "600/600  50.0  600.000  50.0  0.600  a.py:1(f)\n"
    text = f"{HEADS.format('ms', 's')}{first}{last}  a.py:5(g)\n"
    assert select("total, samples, warnings", "profiles", text) == [(1200, 1200, 0)]


def test_rows_without_their_units_are_an_error():
    text = TABLE.partition("(function)\n")[2]
    assert "no heads above it" in error(f"SELECT * FROM nodes({quote(text.encode())})")


@pytest.mark.parametrize("name", ["mill.pstats", "mill.txt"])
def test_saved_and_printed_counts_are_samples(name):
    stats = marshal.loads(fixture("pstats/mill.pstats").read_bytes())
    del stats["__sampled__",]
    content = fixture(f"pstats/{name}").read_bytes()
    counts = "name, line, calls, extra ->> 'self_samples', extra ->> 'total_samples'"
    assert set(select(counts, "nodes", content)) == {
        (function, line, None, own, total)
        for (_, line, function), (own, total, *_) in stats.items()
    }
    header = select("total, samples, warnings, meta ->> 'calls'", "profiles", content)
    assert header == [(approx(835), 835, 0, None)]


def test_a_call_has_the_time_of_its_samples_within_the_totals_of_its_ends():
    content = fixture("pstats/mill.pstats").read_bytes()
    found = select("caller, total, calls", "edges", content, "WHERE callee = 'sift' ORDER BY 1")
    assert found == [("main", approx(407), None), ("sift", approx(407), None)]
    into_grind = select(
        "sum(total)", "edges", content, "WHERE callee = 'grind' AND caller = 'main'"
    )
    assert into_grind == [(approx(428),)]


def test_heads_without_rows_are_an_error():
    text = HEADS.format("ms", "s")
    assert "no rows follow" in error(f"SELECT * FROM nodes({quote(text.encode())})")
