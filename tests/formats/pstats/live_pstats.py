"""Fresh recordings, against Python's pstats."""

import io
import json
import pstats
import subprocess
import sys

import pytest
from pytest import approx

from harness import FORMATS_DIR, each_version, need, quote, rows

PROGRAMS = {
    "bakery": [FORMATS_DIR / "pstats" / "record" / "bakery.py"],
    "pydoc": ["-m", "pydoc", "argparse"],
}
NODES = "SELECT file, line, name, self, total, calls FROM nodes({})"
EDGES = """SELECT a.file, a.line, a.name, b.file, b.line, b.name, e.total, e.calls FROM edges({0}) e
    JOIN nodes({0}) a ON a.id = e.caller_id JOIN nodes({0}) b ON b.id = e.callee_id"""


def shorten(name):
    """The profile module's root is a code object, which is printed with its address."""
    return "<code object>" if str(name).startswith("<code object") else name


def key(function):
    file, line, name = function
    return (None if file in ("~", "") else file, line or None, shorten(name))


def call_costs(call):
    return (None, call) if isinstance(call, int) else (approx(call[3] * 1000), call[0])


@pytest.mark.parametrize(
    ("profiler", "program"), [("cProfile", "bakery"), ("cProfile", "pydoc"), ("profile", "bakery")]
)
def test_against_pstats(profiler, program, tmp_path):
    saved, printed = tmp_path / "saved", tmp_path / "printed"
    subprocess.check_output([sys.executable, "-m", profiler, "-o", saved, *PROGRAMS[program]])
    stats = pstats.Stats(str(saved), stream=io.StringIO()).print_stats()
    printed.write_text(stats.stream.getvalue())

    for path, rounding in ((saved, 1e-9), (printed, 0.5001)):
        total = approx(stats.total_tt * 1000, abs=rounding)
        assert rows(f"SELECT total, warnings FROM profiles({quote(path)})") == [(total, 0)]
        assert {key(row[:3]): row[3:] for row in rows(NODES.format(quote(path)))} == {
            key(function): approx((tt * 1000, ct * 1000, calls), abs=rounding)
            for function, (_, calls, tt, ct, _) in stats.stats.items()
        }
    assert {row[:6]: row[6:] for row in rows(EDGES.format(quote(saved)))} == {
        key(caller) + key(callee): call_costs(call)
        for callee, (*_, callers) in stats.stats.items()
        for caller, call in callers.items()
    }


# Prints the saved file in both ways, and then as JSON, one after each form feed.
PRINT_SAMPLES = """
import json, pstats, sys
from profiling.sampling.pstats_collector import PstatsCollector

stats = pstats.Stats(sys.argv[1]).print_stats().stats
print("\\f")
collector = PstatsCollector(1000)
collector.stats = stats
collector.print_stats()
print("\\f")
print(json.dumps([[line, name, *stat[:4]] for (_, line, name), stat in stats.items()]))
"""


@pytest.mark.parametrize("python", each_version("python3.15"))
def test_sampling_profiler(python, tmp_path):
    need(python)
    saved = tmp_path / "saved"
    program = FORMATS_DIR / "pstats" / "record" / "mill.py"
    subprocess.check_output([python, "-m", "profiling.sampling", "run", "-o", saved, program])
    *printed, raw = subprocess.check_output([python, "-c", PRINT_SAMPLES, saved]).split(b"\f")
    stats = json.loads(raw)
    samples = sum(own for _, _, own, *_ in stats)
    expected = sorted(
        (name, line, round(tt * 1000), round(ct * 1000), None) for line, name, _, _, tt, ct in stats
    )
    for source in map(quote, [saved, *printed]):
        header = rows(f"SELECT total, samples, warnings FROM profiles({source})")
        assert header == [(approx(samples), samples, 0)]  # a sample is 1 ms
        query = f"SELECT name, line, round(self), round(total), calls FROM nodes({source})"
        assert sorted(rows(query)) == expected
