"""Java Flight Recorder files. The recorded fixture's numbers are those of `jfr print --json`."""

import json

import pytest

from flight_recording import SECOND, START, chunk, encode, event, methods, sample, shop
from harness import error, fixtures, quote, rows, value

RECORDED = quote(fixtures("jfr") / "jdk25.jfr.zst")
WRITTEN = quote(fixtures("jfr") / "written.jfr")
MAIN, PRICE = "demo.Shop.main(String[])", "demo.Shop.price(int)"
ONE_FRAME = {"StackTrace": {0: (0, [(0, 0, 0)])}}


@pytest.mark.parametrize(
    ("metric", "count", "total"),
    [
        ("samples", 18, 18),
        ("cpu", 14, 150.0),
        ("alloc", 12, 17072928),
        ("alloc_tlab", 18, 6384216),
        ("lock", 10, 245.997516),
        ("park", 1, 20.041188),
        ("wait", 1, 20.041467),
        ("sleep", 1, 20.100008),
    ],
)
def test_the_totals_of_a_recording(metric, count, total):
    found = rows(f"SELECT samples, total FROM profiles({RECORDED}, 'metric={metric}')")
    assert found == [(count, pytest.approx(total, abs=1e-6))]


def test_the_hottest_method_of_a_recording():
    query = f"SELECT name, module, file, self FROM nodes({RECORDED}) ORDER BY self DESC LIMIT 1"
    assert rows(query) == [(PRICE, "demo", None, 15)]


def test_samples_have_stacks_threads_labels_and_times_across_chunks():
    whole, truncated = f"{MAIN};{PRICE}", f"[truncated];{PRICE}"
    found = rows(f"SELECT stack, time, thread, tid, labels ->> 'state' FROM samples({WRITTEN})")
    assert found == [
        (stack, time, "main", 7, "STATE_RUNNABLE")
        for stack, time in [(whole, 0), (truncated, 2), (whole, 1000), (truncated, 1002)]
    ]
    [(duration, meta)] = rows(f"SELECT duration, meta FROM profiles({WRITTEN})")
    assert (duration, json.loads(meta)) == (2000, {"chunks": 2, "start_ms": START // 10**6})


def test_frames_have_positive_lines_and_may_be_inlined():
    found = rows(f"SELECT name, line, inlined FROM frames({quote(shop())})")
    assert set(found) == {(MAIN, 10, 0), (PRICE, 20, 1), (PRICE, None, 0), ("[truncated]", None, 0)}


def test_each_chunk_has_its_own_clock():
    joined = quote(shop() + shop(start=START - SECOND, rate=3 * SECOND))
    found = rows(f"SELECT time, value, labels ->> 'class' FROM samples({joined}, 'metric=lock')")
    assert found == [(1000, 3, "demo.Shop"), (0, 1, "demo.Shop")]


def test_each_chunk_has_its_own_constants():
    first, second = (chunk([sample()], methods(("A", n, "()V")) | ONE_FRAME) for n in "fg")
    assert rows(f"SELECT stack FROM samples({quote(first + second)})") == [("A.f()",), ("A.g()",)]


def test_of_a_repeated_key_the_first_checkpoint_counts():
    content = chunk([sample()], {"Thread": {0: ("old", 0, "")}}, {"Thread": {0: ("new", 1, "")}})
    assert rows(f"SELECT thread, tid FROM samples({quote(content)})") == [("old", None)]


def test_a_missing_stack_or_thread_is_null():
    source = f"{quote(chunk([sample(5, 5)]))}, 'strict=1'"
    assert rows(f"SELECT node_id, thread, value FROM samples({source})") == [(None, None, 1)]


@pytest.mark.parametrize(
    ("method", "name", "module"),
    [
        (
            ("a/B", "<init>", "(Z[[JLjava/util/Map$Entry;)V"),
            "a.B.<init>(boolean, long[][], Map$Entry)",
            "a",
        ),
        (("B2", "f", "()V"), "B2.f()", None),
        (("a/B$$Lambda$7+0x0800/123", "run", "()V"), "a.B$$Lambda.run()", "a"),
        (("a/Form$MH+0x0800.123", "f", "()V"), "a.Form$MH.f()", "a"),
        (("a/Form$MH/123", "f", "()V"), "a.Form$MH.f()", "a"),
        (("libc.so.6", "read", "()L;"), "read", "libc.so.6"),
        (("", "schedule", "(Lk;)L;"), "schedule", None),
        (("A", b"\3\6\xed\xa0\xb5\xed\xb1\xa5", "()V"), "A.\U0001d465()", None),
        (("A", b"\3\3f\xc0\x80", "()V"), "A.f\ufffd()", None),
        (("A", encode(4, [0xF6, 0xD835, 0xDC65]), "()V"), "A.ö\U0001d465()", None),
        (("A", b"\5\2\xc3\xb6", "()V"), "A.Ã¶()", None),
        (("A", encode(2, 9), "()V"), "A.pooled()", None),
    ],
)
def test_names(method, name, module):
    content = chunk([sample()], methods(method) | ONE_FRAME | {"java.lang.String": {9: "pooled"}})
    assert rows(f"SELECT name, module FROM nodes({quote(content)})") == [(name, module)]


def test_fields_are_found_by_name():
    types = {"profiler.Malloc": "size:long notes:[]java.lang.String stackTrace:*StackTrace"}
    pools = methods(("A", "f", "()V")) | ONE_FRAME
    content = chunk([event("profiler.Malloc", 64, ["a", "b"], 0)], pools, types=types)
    assert rows(f"SELECT stack, value, time FROM samples({quote(content)})") == [
        ("A.f()", 64, None)
    ]


def test_metrics_exist_only_with_events_and_the_first_is_the_default():
    events = [
        event("jdk.NativeMethodSample", 0, 0, 0),
        event("jdk.ObjectAllocationInNewTLAB", 0, 0, 0, 16, 1000),
        event("jdk.ObjectAllocationInNewTLAB", 0, 0, 0, 200, 0),
        event("jdk.ObjectAllocationOutsideTLAB", 0, 0, 0, 30),
    ]
    query = "SELECT metric, total FROM metrics({})"
    assert rows(query.format(quote(chunk(events)))) == [("alloc", 1230), ("native", 1)]
    events += [event("jdk.ObjectAllocationSample", 0, 0, 0, 7)]
    events += [event("profiler.WallClockSample", 0, 0, 0, 5)]
    source = quote(chunk(events))
    assert rows(query.format(source)) == [
        ("wall", 5),
        ("alloc", 7),
        ("alloc_tlab", 1230),
        ("native", 1),
    ]
    assert rows(f"SELECT metric, samples FROM profiles({source})") == [("wall", 5)]


def test_partial_keeps_the_whole_chunks():
    cut = quote(shop() + shop()[:-1])
    assert "cut off" in error(f"SELECT * FROM nodes({cut})")
    assert value(f"SELECT total FROM profiles({cut}, 'partial=1')") == 2


def test_a_chunk_may_be_larger_than_a_record(write):
    padding = event("demo.Other", bytes(65 * 2**20))
    path = write("large.jfr", chunk([sample(), padding, sample()]))
    assert value(f"SELECT total FROM profiles({quote(path)})") == 2


def test_numbers_of_every_length():
    sizes = [2**bits - less for bits in range(1, 63) for less in (0, 1)]
    content = chunk([event("profiler.Malloc", 0, 0, 0, size) for size in sizes])
    found = [size for (size,) in rows(f"SELECT value FROM samples({quote(content)})")]
    assert found == pytest.approx(sizes, rel=1e-14)


def test_frames_with_numbers_of_every_length():
    keys = [2**bits - less for bits in range(1, 64) for less in (0, 1)] + [2**64 - 1]
    pools = methods(*(("", f"f{key}", "()L;") for key in keys))
    pools["Method"] = dict(zip(keys, pools["Method"].values(), strict=True))
    traces = [[(key, line, 0) for key in keys] * 2 for line in (1, 2**28, 2**64 - 1)]
    pools["StackTrace"] = {n: (0, trace) for n, trace in enumerate(traces)}
    content = chunk([sample(n) for n in range(len(traces))], pools)
    stack = ";".join(f"f{key}" for key in reversed(keys * 2))
    assert rows(f"SELECT stack FROM samples({quote(content)})") == [(stack,)] * len(traces)


def test_methods_whose_parts_join_alike_are_apart():
    pools = methods(("Ab", "c", "()V"), ("A", "bc", "()V"))
    content = chunk([sample()], pools | {"StackTrace": {0: (0, [(0, 0, 0), (1, 0, 0)])}})
    assert value(f"SELECT stack FROM samples({quote(content)})") == "A.bc();Ab.c()"


def test_a_later_chunk_may_declare_other_types():
    first = chunk([event("profiler.Malloc", 0, 0, 0, 1)])
    second = chunk([event("profiler.Malloc", 20)], types={"profiler.Malloc": "size:long"})
    assert value(f"SELECT total FROM profiles({quote(first + second + first)})") == 22


@pytest.mark.parametrize(
    ("kind", "message"),
    [("jdk.DataLoss", "dropped events"), ("datadog.ExecutionSample", "2 samples of Datadog")],
)
def test_events_that_are_in_no_row_get_a_warning(kind, message):
    content = chunk([event(kind, 0), event(kind, 0)], types={kind: "startTime:long"})
    assert message in error(f"SELECT * FROM nodes({quote(content)}, 'strict=1')")
