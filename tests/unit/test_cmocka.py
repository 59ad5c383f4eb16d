"""Runs each cmocka program, so that one command runs and counts every kind of test."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, EMULATOR, ROOT, TIMEOUT_SECONDS, need, rows
from manifests import affordable_spellings, name_of
from perf_records import CLOCK, as_file

LONG_PROFILE_RECORDS = 20_000
PROGRAMS = sorted(source.stem for source in Path(__file__).parent.glob("test_*.c"))
NEED_WRAPPING = {"test_json", "test_faults", "test_hosting", "test_interrupt"}
MARKS = {"passed": "OK", "failed": "FAILED", "skipped": "SKIPPED"}


def count_cases(output):
    """A case is a RUN line and the next verdict; the summary repeats the verdicts of some."""
    verdict = re.compile(rf"\[ +({'|'.join(MARKS.values())}) +\]")
    found = [verdict.search(case) for case in output.split("[ RUN      ]")[1:]]
    marks = [match[1] if match else MARKS["failed"] for match in found]
    return {outcome: marks.count(mark) for outcome, mark in MARKS.items()}


def run_program(request, program, *arguments):
    if sys.platform == "darwin" and program in NEED_WRAPPING:
        pytest.skip("Apple's linker has no --wrap")
    process = subprocess.run(
        [*EMULATOR, BUILD / "tests" / "unit" / program, *arguments],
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


@pytest.mark.parametrize("program", PROGRAMS)
def test_program(program, request):
    run_program(request, program)


@pytest.mark.parametrize("spelling", affordable_spellings(), ids=name_of)
def test_each_allocation_and_file_call_of_a_reader_may_fail(spelling, request):
    run_program(request, "test_faults", "--source", spelling.example_fixture().arguments)


@pytest.mark.parametrize("spelling", affordable_spellings(), ids=name_of)
def test_a_reader_can_be_interrupted(spelling, request, write):
    path = write(spelling.name, spelling.long_profile(LONG_PROFILE_RECORDS))
    run_program(request, "test_interrupt", "--source", path)


@pytest.mark.parametrize("kind", ["xztar", "zip"])
def test_each_allocation_and_file_call_for_an_archive_may_fail(kind, request, write):
    write("runs/a", "main;f 1\n")
    runs = write("runs/b", "main;f 2\n").parent
    archive = shutil.make_archive(str(runs), kind, runs)
    run_program(request, "test_faults", "--source", f"'{archive}', ''")


@pytest.mark.skipif(bool(EMULATOR) or sys.platform != "linux", reason="it needs a native ELF file")
def test_each_allocation_for_symbols_may_fail(request, write):
    need("cc")
    source = write("app.c", "int puts(const char *); int main(int n, char **a) { puts(*a); }")
    app, build_id = source.with_name("app"), bytes([0xAB] * 20)
    subprocess.run(
        ["cc", "-g", f"-Wl,--build-id=0x{build_id.hex()}", source, "-o", app], check=True
    )
    write("perf-7.map", "1000 10 compiled\n")
    base, size = 0x10000, 0x2000
    maps = CLOCK.mmap(app, base, size, build_id=build_id) + CLOCK.mmap("//anon", 0x1000)
    recording = write("p", as_file(maps, CLOCK.sample(0x1000, *range(base, base + size, 16))))
    arguments = f"'{recording}', 'debug_info=1 symbols={app.parent}'"
    assert {("main",), ("compiled",)} <= set(rows(f"SELECT name FROM nodes({arguments})"))
    run_program(request, "test_faults", "--source-with-symbols", arguments)
