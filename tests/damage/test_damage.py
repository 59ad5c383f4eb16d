"""Runs a part of what `make test-damage` runs whole."""

import re
import subprocess

import pytest

from harness import BUILD, FORMATS_DIR, PRELOAD, TIMEOUT_SECONDS, fixture, quote, rows

STRIDE = 97 if PRELOAD else 29
SEED = 1


@pytest.mark.parametrize(
    "directory", sorted(FORMATS_DIR.glob("*/fixtures")), ids=lambda path: path.parent.name
)
def test_cuts_and_changed_bytes(directory):
    process = subprocess.run(
        [BUILD / "tests/damage/damage", str(STRIDE), str(SEED), *sorted(directory.iterdir())],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    assert re.search(r"^[1-9]\d* cuts", process.stdout, re.MULTILINE)


@pytest.mark.parametrize(
    ("name", "last_text"),
    [
        ("callgrind/xdebug2-old.out", "summary:"),
        ("callgrind/xdebug2-old.out", "2000\ncfn=sa"),
        ("folded/locations.folded", "(app.py:1"),
        ("gprof/orchard-files.txt", "press (pre"),
        ("gprof/orchard.txt", "Call gr"),
        ("gprof/orchard.txt", "Call graph\n"),
        ("gprof/orchard.txt", "[4] <cycle 1>\n"),
        ("gprof/orchard-below-shake.txt", "-" * 20),
        ("gprof/orchard-lines.txt", "[9]\n" + "-" * 47 + "\n"),
        ("perf/dwarf.perf", "crush+0x25 ("),
        ("perf/flat.perf", "   Pool Wo"),
        ("perf/flat-more-fields.perf", "[unknown] ([stack])"),
        ("pstats/bakery-profile.txt", "profile:0(prof"),
        ("racket/threads.txt", "\n[2]  90("),
    ],
)
def test_half_a_record_is_noticed(name, last_text):
    content = fixture(name).read_bytes()
    cut = content[: content.index(last_text.encode()) + len(last_text)]
    source = f"{quote(cut)}, 'partial=1'"
    assert rows(f"SELECT DISTINCT severity FROM problems({source})") == [("warning",)]
