"""Fresh recordings, against the summary that DHAT prints at exit."""

import re
import subprocess

import pytest

from harness import FORMATS_DIR, each_version, need, quote, rows, run_in

SUMMARY = {
    "bytes": r"Total: +([\d,]+) bytes",
    "blocks": r"Total: .* in ([\d,]+) blocks",
    "peak": r"At t-gmax: +([\d,]+) bytes",
    "end": r"At t-end: +([\d,]+) bytes",
    "reads": r"Reads: +([\d,]+) bytes",
    "writes": r"Writes: +([\d,]+) bytes",
}

pytestmark = pytest.mark.parametrize("valgrind", each_version("valgrind"))


def record(valgrind, directory, *arguments):
    """Writes `out`, and returns the summary."""
    need(valgrind)
    command = [valgrind, "--tool=dhat", "--dhat-out-file=out", *arguments]
    return subprocess.run(command, cwd=directory, check=True, capture_output=True, text=True).stderr


@pytest.mark.parametrize("mode", ["heap", "copy"])
def test_totals_equal_the_summary(valgrind, mode, tmp_path):
    summary = record(valgrind, tmp_path, f"--mode={mode}", "ls", "-l", ".")
    found = {metric: re.search(pattern, summary) for metric, pattern in SUMMARY.items()}
    expected = {metric: int(match[1].replace(",", "")) for metric, match in found.items() if match}
    assert expected["bytes"] > 0
    assert dict(rows(f"SELECT metric, total FROM metrics({quote(tmp_path / 'out')})")) == expected


def test_each_function_has_what_it_allocates(valgrind, tmp_path):
    run_in(tmp_path, "cc", "-g", FORMATS_DIR / "massif" / "record" / "hoard.c", "-o", "hoard")
    record(valgrind, tmp_path, "./hoard")
    found = rows(f"SELECT name, total FROM nodes({quote(tmp_path / 'out')}) WHERE file = 'hoard.c'")
    assert dict(found) == {"main": 80_000, "take": 80_000, "churn": 50_000, "keep": 30_000}
