"""Formats are told apart by content alone, and those that are not read say what to do."""

import struct

import pytest

from harness import EVERY_FIXTURE, FORMATS_DIR, error, quote, rows

ALL_FIXTURES = sorted(path for path in FORMATS_DIR.glob("*/fixtures/*") if path.is_file())

REFUSED = {
    "simpleperf": (b"SIMPLEPERF\1\0" + bytes(4), "pprof_proto_generator.py"),
    "simpleperf-report": (
        "Cmdline: simpleperf record\nArch: arm64\nEvent: cpu-clock\n",
        "simpleperf",
    ),
    "art": (b"*version\n3\nclock=dual\n*threads\n*methods\n*end\nSLOW\3\0", "ART"),
    "art-streamed": (b"SLOW\xf3\0\x20\0" + bytes(24), "ART"),
    "vtune": ('"Function Stack","CPU Time:Self","Module"\n"Total","0",""\n', "stackcollapse-vtune"),
    "nettrace": (b"Nettrace\x14\0\0\0!FastSerialization.1", "dotnet-trace convert"),
    "perfetto": (b"\x0a\x04\x40\x07\x50\x01" * 3, "traceconv"),
    "pprof-raw": ("PeriodType: cpu nanoseconds\nPeriod: 10\nSamples:\ncpu/nanoseconds\n", "-raw"),
    "v8-log": ("v8-version,12,4,254,21,-node.33,0\nprofiler,begin,1000\n", "--cpu-prof"),
    "gmon.out": (b"gmon" + struct.pack("<I", 1) + bytes(40), "gprof PROGRAM"),
    "mlmon.out": (b"MLton prof\ntime\ncurrent\n0x1f2e3d4c\n120 7\n", "mlprof -raw"),
    "jslb": (b"\xdc\xdfJSLB\x01\x00" + bytes(24), "Firefox"),
}


def test_every_format_has_a_fixture():
    formats = {name for (name,) in rows("SELECT format FROM formats")}
    assert formats == {path.parent.parent.name for path in ALL_FIXTURES}


def test_every_fixture_is_recognised_under_a_meaningless_name(write):
    for number, path in enumerate(ALL_FIXTURES):
        write(f"pile/{number}", path.read_bytes())
    assert set(rows("SELECT path, format FROM profiles('pile')")) == {
        (f"pile/{number}", path.parent.parent.name) for number, path in enumerate(ALL_FIXTURES)
    }


def test_one_query_gives_the_hottest_function_of_each_profile_in_a_mixed_directory():
    hottest = rows(
        f"SELECT profile, max(self) FROM nodes({quote(EVERY_FIXTURE)}) GROUP BY profile ORDER BY 1"
    )
    one_by_one = rows(
        f"""SELECT profile, (SELECT max(self) FROM nodes(p.profile))
              FROM profiles({quote(EVERY_FIXTURE)}) p
             WHERE EXISTS (SELECT 1 FROM nodes(p.profile)) ORDER BY 1"""
    )
    assert hottest == one_by_one
    assert len(hottest) > len(ALL_FIXTURES) / 2


@pytest.mark.parametrize("kind", REFUSED)
def test_a_format_that_is_not_read_says_what_to_do(kind, write):
    content, advice = REFUSED[kind]
    write("runs/raw", content)
    write("runs/converted", "main;work 1\n")
    assert advice in error("SELECT * FROM nodes('runs/raw')")
    assert rows("SELECT path FROM profiles('runs')") == [("runs/converted",)]
    [(severity, message)] = rows("SELECT severity, message FROM problems('runs')")
    assert severity == "skipped"
    assert advice in message


def test_a_weak_bid_counts_only_for_a_file_that_is_named(write):
    write("runs/words", "idle 20\nwork 5\n")
    write("runs/stacks", "main;work 1\n")
    assert rows("SELECT total FROM profiles('runs/words')") == [(25,)]
    assert rows("SELECT path FROM profiles('runs')") == [("runs/stacks",)]
    assert rows("SELECT path, severity FROM problems('runs/*')") == [("runs/words", "skipped")]
    assert rows("SELECT sum(total) FROM profiles('runs', 'format=folded')") == [(26,)]


def test_the_message_for_an_unknown_file_is_short_and_points_at_the_list(write):
    write("notes", "Function,CPU Time\nnothing to see\n")
    message = error("SELECT * FROM nodes('notes')")
    assert "`formats`" in message
    assert len(message) < 250
