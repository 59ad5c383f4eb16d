"""Runs a part of what `make test-damage` runs whole."""

import re
import subprocess

import pytest

from harness import BUILD, FIXTURES, PRELOAD, TIMEOUT_SECONDS

STRIDE = 97 if PRELOAD else 29
SEED = 1


@pytest.mark.parametrize("directory", sorted(FIXTURES.iterdir()), ids=lambda path: path.name)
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
