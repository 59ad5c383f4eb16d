"""Fixtures cut short, and with bytes changed. `make test-damage` cuts at every byte."""

import gzip
import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from cuts import SilentCut
from harness import BUILD, PRELOAD, fixture, quote, rows
from manifests import all_fixtures, manifests

STRIDE = os.environ.get("DAMAGE_STRIDE", "97" if PRELOAD else "29")
SEED = os.environ.get("DAMAGE_SEED", "1")
SHOWN = 48


def subjects(format, write):
    """Its fixtures, and those that are packed unpacked too."""
    paths = [each.path for each in all_fixtures() if each.spelling.format == format]
    packed = [path for path in paths if path.suffix == ".gz"]
    return paths + [write(path.stem, gzip.decompress(path.read_bytes())) for path in packed]


def excuse_for(cut, format, read_as, is_weak):
    if read_as != format:
        is_scrap = is_weak and cut.samples_left <= 2
        return "so early that a name and a number are left" if is_scrap else None
    excuses = manifests()[format].silent_cuts
    return next((excuse for excuse, applies in excuses.items() if applies(cut)), None)


@pytest.mark.parametrize("format", manifests())
def test_cuts_and_changed_bytes(format, write):
    command = [BUILD / "tests/damage/damage", STRIDE, SEED, format, *subjects(format, write)]
    process = subprocess.run(command, capture_output=True, errors="replace", check=False)
    assert process.returncode == 0, process.stderr
    *silent, cut_count = process.stdout.splitlines()
    assert int(cut_count) > 0

    excused, unexcused = Counter(), []
    for line in silent:
        size, samples_left, changes_a_row, is_weak, read_as, path = line.split(" ", 5)
        text = Path(path).read_bytes().decode("latin-1")
        kept, lost = text[: int(size)], text[int(size) :]
        cut = SilentCut(kept, lost, int(samples_left), changes_a_row == "1")
        if excuse := excuse_for(cut, format, read_as, is_weak == "1"):
            excused[excuse] += 1
        else:
            place = f"{cut.kept_of_line[-SHOWN:]}<cut>{cut.lost_of_line[:SHOWN]}"
            unexcused.append(f"{Path(path).name} at {size}, read as {read_as}: {place}")
    print(f"{format}: {cut_count} cuts and as many changed copies; silent: {dict(excused)}")
    assert not unexcused, "\n".join(unexcused)


HALF_RECORDS = [
    (f"{format}/{name}", last_text)
    for format, manifest in manifests().items()
    for name, last_text in manifest.half_records
]


@pytest.mark.parametrize(("name", "last_text"), HALF_RECORDS)
def test_half_a_record_is_noticed(name, last_text):
    content = fixture(name).read_bytes()
    cut = content[: content.index(last_text.encode()) + len(last_text)]
    source = f"{quote(cut)}, 'partial=1'"
    assert rows(f"SELECT DISTINCT severity FROM problems({source})") == [("warning",)]
