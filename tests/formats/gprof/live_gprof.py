"""Fresh recordings, against gprof's own columns, which are cut here by their position."""

import re
import subprocess

import pytest

from harness import FORMATS_DIR, need, quote, rows

PROGRAMS = FORMATS_DIR / "gprof" / "record"


def to_ms(seconds):
    return round(float(seconds) * 1000)


def entries(report):
    for line in report.splitlines():
        if line.startswith("[") and "as a whole" not in line:
            calls, name = re.match(r" *([\d+]*) +(.*?)( <cycle \d+>)? \[\d+\]$", line[28:]).group(
                1, 2
            )
            self, children = to_ms(line[12:20]), to_ms(line[20:28])
            count = sum(map(int, calls.split("+"))) if calls else None
            yield int(line[:6].strip("[] ")), name, self, self + children, count


@pytest.mark.parametrize("options", [[], ["-b"], ["-q"], ["-z"]])
@pytest.mark.parametrize(
    ("compiler", "sources"), [("gcc", ["orchard.c", "press.c"]), ("g++", ["shelf.cpp"])]
)
def test_against_gprof(compiler, sources, options, tmp_path):
    need(compiler, "gprof")

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    run(compiler, "-O0", "-pg", "-o", "program", *(PROGRAMS / source for source in sources))
    run("./program")
    report = run("gprof", *options, "program")
    source = quote(report.encode())
    total = to_ms(re.search(r"of ([\d.]+) seconds", report)[1])
    assert rows(f"SELECT total, warnings FROM profiles({source})") == [(total, 0)]

    expected = [(*entry[:3], min(entry[3], total), entry[4]) for entry in entries(report)]
    query = f"SELECT id, name, self, total, calls FROM nodes({source}) WHERE total IS NOT NULL"
    assert sorted(rows(query)) == expected

    flat = run("gprof", "-b", "-p", "program")
    expected = [(line[54:], to_ms(line[16:25])) for line in flat.splitlines()[5:]]
    assert rows(f"SELECT name, self FROM nodes({quote(flat.encode())})") == expected
