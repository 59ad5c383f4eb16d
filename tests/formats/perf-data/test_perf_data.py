"""perf's own recordings, written record by record. Modules in brackets are looked for nowhere."""

import gzip
import json

import pytest

import perf_records as perf
from harness import error, fixtures, quote, rows, value
from perf_records import (
    CLOCK,
    DEFERRED,
    IN_KERNEL,
    IN_USER,
    KERNEL,
    PID,
    ROUND,
    USUAL,
    Event,
    as_file,
    as_pipe,
    halves,
    words,
)

MAPS = CLOCK.mmap("[a]", 0x1000) + CLOCK.mmap("[b]", 0x2000) + CLOCK.kernel_symbol("k", 0x9000)


def modules(content):
    """Those of each sample's frames, root first."""
    found = rows(
        f"SELECT f.sample_id, coalesce(n.module, '?') FROM frames({quote(content)}) AS f "
        f"JOIN nodes({quote(content)}) AS n ON n.id = f.node_id ORDER BY f.sample_id, f.depth"
    )
    stacks = {}
    for sample, module in found:
        stacks[sample] = stacks.get(sample, "") + module.strip("[]")
    return list(stacks.values())


def totals(content):
    return rows(f"SELECT metric, unit, total FROM metrics({quote(content)})")


@pytest.mark.parametrize("name", ["file.data", "pipe.data", "compressed.data"])
def test_each_layout_gives_the_same(name):
    content = (fixtures("perf-data") / name).read_bytes()
    assert totals(content) == [
        ("cpu-clock", "ms", 2),
        ("page-faults", "count", 3),
        ("samples", "samples", 3),
    ]
    assert rows(f"SELECT thread, pid, time, stack FROM samples({quote(content)})") == [
        ("shop", 7, 0, "[unknown];[unknown]"),
        ("shop", 8, 1, "[unknown];bpf_prog_filter"),
    ]
    assert json.loads(value(f"SELECT meta FROM profiles({quote(content)})")) == {
        "arch": "x86_64",
        "cmdline": "perf record",
        "events": ["cpu-clock", "page-faults"],
    }


@pytest.mark.parametrize("kind", [81, 83])
def test_records_span_compressed_records(kind):
    samples = b"".join(CLOCK.sample(0x1000, time=n) for n in range(1, 5001))
    assert totals(as_file(perf.compressed(samples, 997, kind)))[0] == ("cpu-clock", "ms", 5000)


def test_attributes_can_follow_the_records():
    content = as_file(CLOCK.sample(0x1000), events_last=True)
    assert totals(gzip.compress(content))[0] == ("cpu-clock", "ms", 1)


def test_a_pipe_has_tracing_data_outside_its_record():
    assert modules(as_pipe(perf.record(66, words(16)), bytes(16), MAPS, CLOCK.sample(0x1000))) == [
        "a"
    ]


def test_a_mapping_of_the_next_round_comes_before_a_later_sample():
    early, late = (CLOCK.sample(0x1000, time=time) for time in (10, 30))
    content = as_file(MAPS, late, early, ROUND, CLOCK.mmap("[c]", 0x1000, time=20), ROUND)
    assert modules(content) == ["a", "c"]


def test_a_mapping_covers_only_its_part_of_others():
    maps = MAPS + CLOCK.mmap("[c]", 0x1800) + CLOCK.mmap("[d]", 0x1100, 0x100)
    sample = CLOCK.sample(0x3000, 0x2800, 0x27FF, 0x1200, 0x1100, 0x10FF, 0xFFF)
    assert modules(as_file(maps, sample)) == ["?adacb?"]


def test_threads_share_mappings_and_children_copy_them():
    content = as_file(
        MAPS,
        CLOCK.comm("sh"),
        CLOCK.fork(PID, 8, time=1),
        CLOCK.fork(9, 9, time=2),
        CLOCK.mmap("[c]", 0x1000, time=3),
        CLOCK.sample(0x1000, time=4, tid=8),
        CLOCK.sample(0x1000, time=5, pid=9),
        CLOCK.comm("ls", time=6, pid=9),
        CLOCK.mmap("[d]", 0x1000, time=7, pid=9),
        CLOCK.sample(0x1000, time=8, pid=9),
        CLOCK.fork(9, 9, time=9),
        CLOCK.sample(0x1000, time=10, pid=9),
        CLOCK.sample(0x1000, time=11, pid=10),
        CLOCK.sample(0x1000, time=12, pid=0),
    )
    assert modules(content) == ["c", "a", "d", "c", "?", "?"]
    assert rows(f"SELECT thread, pid, tid FROM samples({quote(content)})") == [
        *[("sh", 7, 8), ("sh", 9, 9), ("ls", 9, 9), ("sh", 9, 9)],
        *[(":10", 10, 10), ("swapper", 0, 0)],
    ]


def test_the_leaf_is_the_address_of_the_sample():
    precise = CLOCK.sample(IN_USER, 0x1000, 0x1008, ip=0x2000)
    user_chain_only = CLOCK.sample(IN_USER, 0x1000, ip=0x9000, mode=KERNEL)
    assert modules(as_file(MAPS, precise, user_chain_only, CLOCK.sample(ip=0x2000))) == [
        "ab",
        "ak",
        "b",
    ]


def test_a_deferred_chain_joins_each_sample_with_its_cookie():
    sample = CLOCK.sample(IN_KERNEL, 0x9000, DEFERRED, 77, mode=KERNEL)
    chain = CLOCK.marked(22, words(77, 2, 0x2000, 0x1000), 2)
    assert modules(as_file(MAPS, sample, sample, chain, chain)) == ["abk", "abk"]


def test_branches_that_are_a_call_stack():
    event = Event(fields=USUAL | perf.BRANCHES, branch_kinds=1 << 11 | 1 << 17)
    branches = words(2, 0, 0x1010, 0x2000, 0, 0x1020, 0x1000, 0)
    sample = event.sample(IN_KERNEL, 0x9000, IN_USER, 0x5000, mode=KERNEL, tail=branches)
    assert modules(as_file(MAPS, sample, events=[event])) == ["aabk"]


def test_events_are_told_apart_by_id_and_have_their_fixed_periods():
    fields = perf.IP | perf.TID | perf.TIME | perf.ADDRESS | perf.ID | perf.CPU
    events = [Event("cycles", 5, period=9, fields=fields), Event("faults", 6, fields=fields)]
    samples = events[1].sample(1, cpu=3), events[0].sample(1, time=2), events[0].sample(1, time=3)
    content = as_file(*samples, events=events)
    assert totals(content)[:2] == [("faults", "count", 1_000_000), ("cycles", "count", 18)]
    assert value(f"SELECT labels FROM samples({quote(content)})") == '{"cpu":3}'


def test_a_frequency_is_no_period():
    event = Event(period=200, flags=perf.HAS_FREQUENCY, fields=USUAL & ~perf.PERIOD)
    content = as_file(event.sample(1), event.sample(1, time=2), events=[event])
    assert totals(content)[0] == ("cpu-clock", "samples", 2)


def test_a_leader_samples_for_its_group():
    layout = {"fields": USUAL | perf.COUNTERS, "counter_fields": 0b11101}
    events = [Event("cycles", 1, **layout), Event("instructions", 2, **layout)]
    samples = (
        events[0].sample(1, counters=words(2, 0, cycles, 1, 0, instructions, 2, 0))
        for cycles, instructions in [(10, 4), (25, 4), (30, 11)]
    )
    assert totals(as_file(*samples, events=events)) == [
        ("cycles", "count", 30),
        ("instructions", "count", 11),
        ("samples", "samples", 5),
    ]


@pytest.mark.parametrize(("period", "unit"), [(1, "samples"), (40, "count")])
def test_a_tracepoint(period, unit):
    event = Event("sched:sched_switch", type=perf.TRACEPOINT, fields=USUAL | perf.RAW)
    content = as_file(event.sample(1, period=period, tail=halves(4, 0)), events=[event])
    assert totals(content)[0] == ("sched:sched_switch", unit, period)


def test_a_killed_recorder_leaves_events_to_be_named_by_their_numbers():
    event = Event(config=1, flags=perf.EXCLUDES_KERNEL_AND_HYPERVISOR)
    content = as_file(event.sample(1), event.sample(1)[:-3], events=[event], killed=True)
    assert "killed" in error(f"SELECT * FROM nodes({quote(content)})")
    query = f"SELECT metric, total FROM profiles({quote(content)}, 'partial=1')"
    assert rows(query) == [("task-clock:u", 1)]


def test_lost_samples_are_counted_once():
    lost = CLOCK.marked(2, words(1, 40), 2) + CLOCK.marked(13, words(40), 0)
    content = as_file(CLOCK.sample(1), lost)
    assert "perf lost 40 " in value(f"SELECT message FROM problems({quote(content)})")
