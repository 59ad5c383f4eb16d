"""Go's text, gperftools and jemalloc, against arithmetic."""

import math

from harness import fixture, quote, rows, value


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
