"""A big file gives the same rows, ids, sums and warnings on any number of threads."""

import functools
import gzip
import random
import subprocess
import time

import pytest

from flight_recording import chunk, event, methods, sample
from harness import PRELOAD, error, host_environment, results, shell_command, value
from manifests import name_of, spellings
from terminal import shown_by

MEGABYTES = 5 if PRELOAD else 7
THREAD_COUNTS = (1, 4) if PRELOAD else (1, 2, 4)
EVERYTHING = [
    "SELECT * FROM profiles('big', 'partial=1')",
    "SELECT * FROM metrics('big', 'partial=1')",
    "SELECT * FROM problems('big', 'partial=1')",
    "SELECT *, ieee754(total) FROM nodes('big', 'partial=1')",
    "SELECT hex(sha3_query('SELECT * FROM edges(''big'', ''partial=1'')'))",
    "SELECT hex(sha3_query('SELECT * FROM samples(''big'', ''names=full partial=1'')'))",
]


@functools.cache
def big_records(record):
    """New functions keep appearing, so that their ids show the order of reading."""
    chance = random.Random(1)
    records, size = [], 0
    while size <= MEGABYTES * 2**20:
        known = 20 + len(records) // 50
        stack = [f"function_{chance.randrange(known)}_{'x' * 40}" for _ in range(12)]
        records.append(record(len(records), stack, chance))
        size += len(records[-1])
    return records


def big_text(records, damage):
    parts = list(records)
    if damage == "odd lines":
        for place in (0.4, 0.9):
            parts.insert(int(len(parts) * place), "a line that is no record\n")
    text = "".join(parts)
    return text[:-30] if damage == "cut off" else text


@pytest.mark.parametrize("damage", ["none", "odd lines", "cut off", "gzip and CRLF"])
@pytest.mark.parametrize("spelling", [s for s in spellings() if s.record], ids=name_of)
def test_any_number_of_threads(spelling, damage, write):
    records = big_records(spelling.record)
    text = big_text(records, damage)
    if damage == "gzip and CRLF":
        write("big", gzip.compress(text.replace("\n", "\r\n").encode(), compresslevel=1))
    else:
        write("big", text)
    alone, *others = (
        results(f"SELECT prof_config('threads', {threads})", *EVERYTHING)[1:]
        for threads in THREAD_COUNTS
    )
    assert others == [alone] * len(others)
    assert len(alone[2]) == {"odd lines": 2, "cut off": 1}.get(damage, 0)
    if damage == "none":
        samples = f"samples('big', '{spelling.record_options}')"
        assert value(f"SELECT count(*) FROM {samples}") == len(records)


def test_damage_that_the_second_thread_meets_is_reported(write):
    packed = gzip.compress(
        random.Random(1).randbytes(2**21).hex("\n", 8).replace("\n", " 1\n").encode()
    )
    write("big", packed[:-100])
    assert "cut off" in error("SELECT prof_config('threads', 2)", "SELECT * FROM nodes('big')")


def on_each_thread_count(ask, query):
    return [ask(f"SELECT prof_config('threads', {count})", query) for count in THREAD_COUNTS]


PERF_SAMPLE = "mill  42  7.000100:  1000 cycles: \n\t 403310 grind+0x1c (/bin/mill)\n\n"


@pytest.mark.parametrize("is_bad_before", [False, True])
def test_the_first_damage_in_the_file_is_the_one_reported(is_bad_before, write):
    bad = PERF_SAMPLE.replace("1000", "9" * 30) if is_bad_before else ""
    packed = gzip.compress((PERF_SAMPLE * 40_000 + bad + PERF_SAMPLE * 4000).encode())
    write("big", packed[:-8] + bytes(4) + packed[-4:])
    alone, *others = on_each_thread_count(error, "SELECT * FROM nodes('big')")
    assert others == [alone] * len(others)
    assert ("120001" if is_bad_before else "gzip") in alone


def test_a_file_that_no_lane_can_read_is_read_ahead(write):
    line = f"main;{'x' * 1000} 1 2\r\n"
    write("big", line * 10_000)
    totals = on_each_thread_count(value, "SELECT max(total) FROM nodes('big')")
    assert totals == [20_000] * len(totals)


def test_a_line_longer_than_a_block(write):
    lines = "main;work 1\n" * 120_000
    write("big", f"{lines}main;{'x' * 2**21} 5\n{lines}")
    totals = on_each_thread_count(value, "SELECT max(total) FROM nodes('big')")
    assert totals == [240_005] * len(totals)


def test_the_digest_is_the_same_without_vector_instructions(write):
    write("big", PERF_SAMPLE * 30_000)
    query = "SELECT digest FROM profiles('big')"
    portable = value(query, env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"})
    assert set(on_each_thread_count(value, query)) == {portable}
    # A BLOB's name is the digest of all its bytes at once.
    assert value("SELECT profile FROM profiles(readfile('big'))") == f"blob:{portable}"


def read_slowly(setting, stderr):
    """Feeds a pipe for a little over the two seconds after which progress shows."""
    query = "SELECT count(*) FROM nodes('/dev/stdin')"
    process = subprocess.Popen(
        [*shell_command(), f"SELECT prof_config('progress', {setting})", query],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=host_environment(),
    )
    # More than a pipe holds, so that the reading has begun when this returns.
    process.stdin.write(b"main;work 1\n" * 100_000)
    process.stdin.flush()
    time.sleep(2.6)
    output, errors = process.communicate()
    assert output.split() == [b"%d" % setting, b"2"]
    return errors


@pytest.mark.parametrize("setting", [0, 1])
def test_progress_shows_on_a_terminal_and_is_erased(setting):
    shown = shown_by(lambda terminal: read_slowly(setting, terminal))
    if setting:
        assert shown.startswith(b"profvtab: reading for 2 s")
        assert shown.endswith(b"\r\x1b[K")
    else:
        assert shown == b""


def test_progress_stays_out_of_a_log():
    assert read_slowly(1, subprocess.PIPE) == b""


def java_chunk(traces, **options):
    """An event that is not read makes it large, so that a few are shared among threads."""
    pools = methods(*(("A", f"f{n}", "()V") for n in range(traces)))
    pools["StackTrace"] = {n: (n % 2, [(n, 1, 0), (n // 9, 2, 0)]) for n in range(traces)}
    events = [sample(n * 7 % traces) for n in range(traces)]
    return chunk([*events, event("demo.Other", bytes(300_000))], pools, **options)


@pytest.mark.parametrize("packed", [False, True])
def test_the_chunks_of_a_recording_come_in_order(write, packed):
    sizes = (900, 10, 1000, 1, 300, 1100, 20)
    content = b"".join(map(java_chunk, sizes)) + java_chunk(5)[:-1]
    write("big", gzip.compress(content, 1) if packed else content)
    queries = [
        "SELECT node_id, stack FROM samples('big', 'partial=1') ORDER BY id",
        "SELECT * FROM problems('big', 'partial=1')",
    ]
    samples, problems = (on_each_thread_count(results, query) for query in queries)
    for alone, *others in (samples, problems):
        assert [found[1] for found in others] == [alone[1]] * len(others)
    order = [n * 7 % traces for traces in sizes for n in range(traces)]
    expected = [n % 2 * "[truncated];" + f"A.f{n // 9}();A.f{n}()" for n in order]
    assert [stack for _, stack in samples[0][1]] == expected
    assert "cut off in this chunk" in str(problems[0][1])


def test_the_first_damaged_chunk_is_the_one_reported(write):
    found_late = java_chunk(1500, types={"Frame": "a:long b:long c:long"})
    write("big", 4 * java_chunk(1) + found_late + java_chunk(1, rate=0))
    alone, *others = on_each_thread_count(error, "SELECT * FROM nodes('big')")
    assert others == [alone] * len(others)
    assert "no list of frames" in alone
