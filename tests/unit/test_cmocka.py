"""Runs each cmocka program, so that one command runs and counts every kind of test."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, EMULATOR, ROOT, TIMEOUT_SECONDS

PROGRAMS = sorted(source.stem for source in Path(__file__).parent.glob("test_*.c"))
NEED_WRAPPING = {"test_json", "test_faults", "test_hosting", "test_interrupt"}
MARKS = {"passed": "OK", "failed": "FAILED", "skipped": "SKIPPED"}


def count_cases(output):
    """A case is a RUN line and the next verdict; the summary repeats the verdicts of some."""
    verdict = re.compile(rf"\[ +({'|'.join(MARKS.values())}) +\]")
    found = [verdict.search(case) for case in output.split("[ RUN      ]")[1:]]
    marks = [match[1] if match else MARKS["failed"] for match in found]
    return {outcome: marks.count(mark) for outcome, mark in MARKS.items()}


@pytest.mark.parametrize("program", PROGRAMS)
def test_program(program, request):
    if sys.platform == "darwin" and program in NEED_WRAPPING:
        pytest.skip("Apple's linker has no --wrap")
    process = subprocess.run(
        [*EMULATOR, BUILD / "tests" / "unit" / program],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        cwd=ROOT,
        env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "stdout"},
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    cases = count_cases(process.stdout)
    request.node.user_properties.append(("cases", cases))
    assert process.returncode == 0, process.stdout
    assert cases["passed"] > 0 and cases["failed"] == 0, process.stdout
