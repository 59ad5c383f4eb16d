"""Go's text, gperftools and jemalloc, against arithmetic."""

import math

import pytest

from harness import error, fixture, quote, rows, value


def samples(name):
    return rows(f"SELECT stack, value, labels FROM samples({quote(fixture(name))})")


def test_gos_frames_and_labels():
    assert samples("pprof-legacy/goroutine.txt") == [
        ("main.main;main.wait", 3, '{"job":"mail"}'),
        ("main.main", 2, None),
    ]


def test_cpu_time_is_the_count_times_the_period():
    assert samples("pprof-legacy/cpu.prof") == [("0x1020;0x1010", 50, None), ("0x1030", 20, None)]


def test_heap_is_unsampled():
    text = b"heap profile: 2: 200 [2: 200] @ heap/2000\n2: 200 [2: 200] @ 0x10\n"
    assert value(f"SELECT total FROM profiles({quote(text)})") == int(200 / (1 - math.exp(-0.1)))


def test_delay_is_cycles_times_the_period():
    text = b"--- mutex:\ncycles/second=1000\nsampling period=5\n30 2 @ 0x10\n"
    assert value(f"SELECT total FROM profiles({quote(text)})") == 150


def test_a_mutex_profile_that_go_has_scaled_is_not_scaled_again():
    text = b"--- mutex:\ncycles/second=1000\nsampling period=5\n150 10 @ 0x10\n40 5 @ 0x20\n"
    found = rows(f"SELECT metric, total FROM metrics({quote(text)})")
    assert found == [("delay", 190), ("contentions", 15)]


@pytest.mark.parametrize("name", ["tcmalloc.heap", "jemalloc.heap"])
def test_a_heap_that_is_cut_between_records_is_a_loss(name):
    records = fixture(f"pprof-legacy/{name}").read_text().partition("\nMAPPED")[0]
    assert value(f"SELECT total FROM profiles({quote(records.encode())})") > 0
    cut = records[: records.rindex("\n", 0, records.rindex("@ 0x")) + 1]
    message = error(f"SELECT * FROM nodes({quote(cut.encode())})")
    assert "less than the heading's" in message and "partial=1" in message


def test_missing_records_with_nothing_in_use_are_a_loss():
    text = b"heap profile: 1: 8 [3: 24] @ heapprofile\n1: 8 [1: 8] @ 0x10\nMAPPED_LIBRARIES:\n"
    assert "less than the heading's 3" in error(f"SELECT * FROM nodes({quote(text)})")


def test_records_that_gperftools_had_no_room_for_are_a_warning(write):
    record = "1: 8 [1: 8] @" + " 0x7f6ca904524a" * 16 + "\n"
    count = 2**20 // len(record)
    heading = "heap profile: 9000: 72000 [9000: 72000] @ heapprofile\n"
    write("full", heading + record * count + "\nMAPPED_LIBRARIES:\n")
    assert value("SELECT total FROM profiles('full')") == 8 * count
    assert value("SELECT count(*) FROM problems('full') WHERE message LIKE '%less than%'") == 1


def test_jemallocs_totals_may_add_up_only_when_unsampled():
    def printed(objects, size):
        share = 1 - math.exp(-size / objects / 4096)
        return f"  t*: {round(objects * share)}: {round(size * share)} [0: 0]\n"

    text = f"heap_v2/4096\n{printed(9010, 900_000 + 2**20)}"
    text += f"@ 0x10\n{printed(9000, 900_000)}"
    assert "partial=1" in error(f"SELECT * FROM nodes({quote(text.encode())})")
    text += f"@ 0x20\n{printed(10, 2**20)}"
    total = value(f"SELECT total FROM profiles({quote(text.encode())})")
    assert total == pytest.approx(900_000 + 2**20, rel=0.01)
