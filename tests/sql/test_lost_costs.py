"""A profile that has lost costs is an error, unless partial=1 asks for what is left."""

import json
import zlib

import pytest

from harness import error, quote, results, rows, value
from manifests import cases
from reports import FOLDED, RACKET, TABLES

CUT_RACKET = RACKET[: RACKET.index(" [2]  70")]
CALLGRIND = "events: A B\nevent: C = A + B\nfn=f\n1 5 7\n"


def mark(phase, time):
    return {"ph": phase, "name": "open", "pid": 1, "tid": 1, "ts": time}


def cut_gzip(text):
    """Unpacks to just this text, but has no end mark."""
    packer = zlib.compressobj(wbits=zlib.MAX_WBITS + 16)
    return packer.compress(text.encode()) + packer.flush(zlib.Z_SYNC_FLUSH)


LOSSES = {**cases("losses"), "NUL block": FOLDED * 2000 + "\0" * 512, "gzip cut": cut_gzip(FOLDED)}
ODDITIES = cases("oddities")


@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_is_an_error_unless_asked_for(name, write):
    write("runs/lost", LOSSES[name])
    write("runs/whole", FOLDED)
    assert "partial=1" in error("SELECT * FROM nodes('runs/lost')")
    assert results(
        "SELECT warnings > 0 FROM profiles('runs/lost', 'partial=1')",
        "SELECT DISTINCT severity FROM problems('runs', 'partial=1')",
        "SELECT DISTINCT severity FROM problems('runs') WHERE message LIKE '%partial=1%'",
        "SELECT path FROM profiles('runs', 'on_error=skip')",
    ) == [[(1,)], [("warning",)], [("error",)], [("runs/whole",)]]


@pytest.mark.parametrize("name", ODDITIES)
def test_what_loses_nothing_is_a_warning(name, write):
    write("odd", ODDITIES[name])
    assert value("SELECT warnings FROM profiles('odd')") > 0


@pytest.mark.parametrize("table", TABLES)
def test_the_cache_serves_both_settings(table, write):
    write("cut", "a;b 1\na;c\na;d 2\n")
    reads = f"SELECT * FROM {table}('cut', 'partial=1')"
    assert "cut:2: " in error(reads, f"SELECT * FROM {table}('cut')")


def test_reshaping_and_strict_do_not_lift_a_loss(write):
    write("cut", CUT_RACKET)
    assert "partial=1" in error("SELECT * FROM nodes('cut', 'by=file')")
    assert "strict=1" in error("SELECT * FROM nodes('cut', 'partial=1 strict=1')")


def test_a_loss_after_many_warnings_is_not_forgotten(write):
    write("noisy", "a;b 1\nretrying now\n" * 150 + "a;b 1\na;c\na;d 2\n")
    assert "noisy:302: " in error("SELECT * FROM nodes('noisy')")
    assert rows("SELECT line FROM problems('noisy') WHERE severity = 'error'") == [(302,)]


def test_only_the_cut_profile_of_a_log_is_refused(write):
    write("log", f"{RACKET}again\n{CUT_RACKET}")
    assert "partial=1" in error("SELECT * FROM nodes('log')")
    assert results(
        "SELECT sum(self) FROM nodes('log#1')",
        "SELECT profile FROM profiles('log', 'on_error=skip')",
        "SELECT DISTINCT profile FROM problems('log')",
    ) == [[(100,)], [("log#1",)], [("log#2",)]]


def test_the_open_set(write):
    write("cut", CUT_RACKET)
    opens = "SELECT prof_open('cut')"
    assert "partial=1" in error(opens, "SELECT * FROM nodes")
    assert value(opens, "SELECT name FROM nodes WHERE options = 'partial=1'") == "main"
    assert value("SELECT prof_open('cut', 'partial=1')", "SELECT name FROM nodes") == "main"


def test_a_loss_counts_for_its_metric_and_those_derived_from_it(write):
    write("out", CALLGRIND + "totals: 5 8\n")
    assert rows("SELECT total, warnings FROM profiles('out', 'strict=1')") == [(5, 0)]
    assert rows("SELECT metric, total FROM metrics('out')") == [("A", 5), ("B", None), ("C", None)]
    for options in ["metric=B", "metric=C", "metric=B by=name"]:
        assert "partial=1" in error(f"SELECT * FROM nodes('out', '{options}')")


def test_a_warning_about_spans_does_not_touch_cpu_samples(write):
    nodes = [{"id": 1, "callFrame": {"functionName": "draw"}}]
    data = {"cpuProfile": {"nodes": nodes, "samples": [1, 1]}, "timeDeltas": [10, 10]}
    event = {"ph": "P", "id": "1", "pid": 1, "tid": 1, "ts": 0}
    start = {**event, "name": "Profile", "args": {"data": {"startTime": 0}}}
    chunk = {**event, "name": "ProfileChunk", "args": {"data": data}}
    write("trace", json.dumps([mark("E", 5), start, chunk]))
    assert rows("SELECT metric, warnings FROM profiles('trace', 'strict=1')") == [("cpu", 0)]
    assert "no B" in error("SELECT * FROM nodes('trace', 'metric=time strict=1')")


@pytest.mark.parametrize("text", ["a;b 10\na;c 20\na;d 3", "events: A\nfn=f\n1 10\n2 20\n3 3"])
def test_cut_gzip_gives_no_half_line(text):
    assert value(f"SELECT total FROM profiles({quote(cut_gzip(text))}, 'partial=1')") == 30


@pytest.mark.parametrize("threads", [1, 4])
def test_cut_gzip_that_is_read_ahead(threads, write):
    count = 150_000
    lines = "".join(f"a;f{zlib.crc32(b'%d' % i)}x{i * 7919 % 99991} 1\n" for i in range(count))
    assert write("big.gz", cut_gzip(lines + "a;b 5")).stat().st_size > 2**20
    config = f"SELECT prof_config('threads', {threads})"
    assert value(config, "SELECT total FROM profiles('big.gz', 'partial=1')") == count
    assert "gzip data is cut off" in error(config, "SELECT * FROM nodes('big.gz')")


def test_cut_gzip_with_no_whole_record_names_the_cut():
    source = quote(cut_gzip('{"traceEvents": [{"ph": "X", "na'))
    assert "gzip data is cut off" in error(f"SELECT * FROM nodes({source}, 'partial=1')")
