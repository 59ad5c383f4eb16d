"""Chrome's trace events."""

import json
import random
from collections import Counter

import pytest

from harness import error, fixtures, quote, rows, value
from v8_arithmetic import check_every_function

PAIRS = quote(fixtures("trace") / "pairs.json")


def event(phase, name, ms, **rest):
    named = {"name": name} if name else {}
    return {"ph": phase, "pid": 1, "tid": 1, "ts": ms * 1000, **named, **rest}


def span(name, start, end, **rest):
    return event("X", name, start, dur=(end - start) * 1000, **rest)


def marks(text):
    """'+a0 -5' begins a at 0 ms, and ends it with a nameless E at 5."""
    return [event("BE"[word[0] == "-"], word[1:-1], int(word[-1])) for word in text.split()]


def source(events):
    return quote(json.dumps(events).encode())


def stacks(events):
    return dict(rows(f"SELECT stack, sum(value) FROM samples({source(events)}) GROUP BY 1"))


def warnings(events):
    return " ".join(text for (text,) in rows(f"SELECT message FROM problems({source(events)})"))


@pytest.mark.parametrize(("file", "kind"), [("clang.json", "clang"), ("node.json", "chunks")])
def test_recording_equals_arithmetic(file, kind):
    assert check_every_function(fixtures("trace") / file, kind) & {"Frontend", "fibonacci"}


def test_a_sample_for_each_span():
    assert rows(f"SELECT stack, value, time, pid, tid, thread FROM samples({PAIRS})") == [
        ("request", 5, 0, 4, 5, "main"),
        ("request;query", 3, 1, 4, 5, "main"),
        ("query", 4, 1, 4, 6, None),
    ]
    assert rows(f"SELECT name, total, calls FROM nodes({PAIRS})") == [
        ("request", 8, 1),
        ("query", 7, 2),
    ]
    assert rows(f"SELECT format, metric, total, duration, warnings FROM profiles({PAIRS})") == [
        ("trace", "time", 12, 8, 0)
    ]


def test_labels_and_thread_time():
    labels = json.loads(value(f"SELECT labels FROM samples({PAIRS}) LIMIT 1"))
    assert labels == {"path": "/", "status": 200, "cat": "http", "process_name": "server"}
    query = f"SELECT name, self FROM nodes({PAIRS}, 'metric=thread_time')"
    assert rows(query) == [("request", 4), ("query", 0.5)]


def test_key_inside_an_arg_hides_no_label():
    trace = source([span("a", 0, 1, cat="io", args={"pet": {"cat": "tabby"}})])
    assert value(f"SELECT labels FROM samples({trace})") == '{"pet":{"cat":"tabby"},"cat":"io"}'


def test_stack_frames_that_are_null_and_far_from_their_key():
    events = json.dumps([span("a", 0, 1)])
    text = f'{{"traceEvents":{events},"stackFrames":{" " * 300_000}null}}'
    meta = json.loads(value(f"SELECT meta FROM profiles({quote(text.encode())})"))
    assert set(meta) == {"start_us", "events_left_out"}


def test_arg_named_like_a_label():
    trace = source([span("a", 0, 1, cat="io", args={"cat": "tabby"})])
    assert value(f"SELECT labels FROM samples({trace})") == '{"cat":"tabby"}'


@pytest.mark.parametrize("ending", ["", ",", ",\n", "]", ",]", ",{}]", "]\n$ "])
def test_ways_to_end_the_array(ending):
    content = f"[{json.dumps(span('a', 0, 2))}{ending}".encode()
    assert rows(f"SELECT total, warnings FROM profiles({quote(content)})") == [(2, 0)]


NESTING = {
    "+a0 +b1 -3 -4": {"a": 2, "a;b": 2},
    "-a4 -b3 +b1 +a0": {"a": 2, "a;b": 2},
    "+a0 +b0 -b4 -a4": {"a": 0, "a;b": 4},
    "+a0 +b0 -a4 -b4": {"a": 0, "a;b": 4},
    "+a0 +b0 +c0 -a4 -b4 -c4": {"a": 0, "a;b": 0, "a;b;c": 4},
    "+b0 -b4 +a0 -a4": {"a": 0, "a;b": 4},
    "+b0 -b2 +a0 -a5": {"a": 3, "a;b": 2},
    "+a0 +b2 -a2 -b5": {"a": 2, "b": 3},
    "+a0 +b4 -4 -4 +c4 -4 +d4 -5": {"a": 4, "a;b": 0, "c": 0, "d": 1},
    "+a0 +a1 -a2 -a5": {"a": 4, "a;a": 1},
}


@pytest.mark.parametrize("text", NESTING)
def test_nesting(text):
    assert stacks(marks(text)) == NESTING[text]
    assert not warnings(marks(text))


UNMATCHED = {
    "-0 +a1 -3": ({"a": 2}, "have no B: 1"),
    "+a0 -z1 -a3": ({"a": 3}, "have no B: 1"),
    "+a0 -z3": ({"a": 3}, "no open B has: 1"),
    "+a0 +b1 -b3": ({"a": 1, "a;b": 2}, "no E event or dur: 1"),
    "+a0 +b1 -a3 +c5 -c6": ({"a": 1, "a;b": 2, "c": 1}, "no E event or dur: 1"),
    "+a0 +b2 -a4 -b7": ({"a": 2, "a;b": 2, "b": 3}, "without nesting: 1"),
}


@pytest.mark.parametrize("text", UNMATCHED)
def test_unmatched_events_warn(text):
    expected, message = UNMATCHED[text]
    assert stacks(marks(text)) == expected
    assert message in warnings(marks(text))


def test_order_of_the_file_settles_equal_spans():
    parents_first = [span("all", 0, 9), span("outer", 1, 3), span("inner", 1, 3)]
    expected = {"all": 7, "all;outer": 0, "all;outer;inner": 2}
    assert stacks(parents_first) == expected
    assert stacks(parents_first[::-1]) == expected


@pytest.mark.parametrize("seed", range(8))
def test_overlapping_spans_count_each_instant_and_call_once(seed):
    generator = random.Random(seed)
    times = [(generator.randrange(900), generator.randrange(5 << seed)) for _ in range(200)]
    events = [span(f"f{length % 5}", start, start + length) for start, length in times]
    covered = {ms for start, length in times for ms in range(start, start + length)}
    trace = source(events)
    assert rows(f"SELECT sum(value), min(value) >= 0 FROM samples({trace})") == [(len(covered), 1)]
    assert dict(rows(f"SELECT name, calls FROM nodes({trace})")) == Counter(
        event["name"] for event in events
    )


def test_staircase_of_overlaps_stays_linear():
    nested = [span("nested", i, 2000 - i) for i in range(500)]
    trace = source(nested + [span("late", 600 + i, 3000 + i) for i in range(500)])
    [(count, total)] = rows(f"SELECT count(*), sum(value) FROM samples({trace})")
    assert total == 3499
    assert count < 10 * 1000


def test_rounding_is_no_overlap():
    events = [
        {"ph": "X", "name": name, "ts": 1.7e15 + ts, "dur": dur}
        for name, ts, dur in [("all", 0, 20), ("a", 0, 10.3), ("b", 10, 10.4)]
    ]
    assert stacks(events) == pytest.approx({"all": 0, "all;a": 0.0103, "all;b": 0.0097})
    assert not warnings(events)


def test_words_for_ids_and_text_for_times():
    events = [{"ph": "X", "name": 7, "ts": "5", "dur": "1000", "pid": "GPU", "tid": "stream 2"}]
    assert rows(f"SELECT name, value, pid, thread, labels FROM samples({source(events)})") == [
        ("7", 1, None, "stream 2", '{"process_name":"GPU"}')
    ]


def test_only_clangs_totals_are_left_out():
    total = span("Total Sum", 0, 2, tid=2, args={"count": 1, "avg ms": 2})
    assert stacks([span("Total recall", 0, 2), total]) == {"Total recall": 2}


def test_deep_nesting(tmp_path):
    depth = 100_000
    path = tmp_path / "deep"
    path.write_text(json.dumps([span("f", i, 2 * depth - i) for i in range(depth)]))
    assert rows(f"SELECT total, calls FROM nodes({quote(path)})") == [(2 * depth, depth)]


NODES = [
    {"id": 1, "callFrame": {"functionName": "(root)"}},
    {"id": 2, "parent": 1, "callFrame": {"functionName": "main", "lineNumber": 0}},
    {"id": 3, "parent": 2, "callFrame": {"functionName": "work", "lineNumber": 4}},
]


def chunk(ms, nodes, samples, deltas, **rest):
    data = {"cpuProfile": {"nodes": nodes, "samples": samples}, "timeDeltas": deltas, **rest}
    return event("P", "ProfileChunk", ms, tid=9, id="0x1", args={"data": data})


START = event("P", "Profile", 1, id="0x1", args={"data": {"startTime": 1000}})
CHUNKS = [chunk(3, NODES[:2], [2], [1000]), chunk(8, NODES[2:], [3, 3], [2000, 3000], lines=[6, 0])]
WHOLE = {"nodes": NODES, "samples": [2, 3, 3], "timeDeltas": [1000, 2000, 3000], "startTime": 1000}
WHOLE_EVENT = event("I", "CpuProfile", 9, args={"data": {"cpuProfile": WHOLE}})


@pytest.mark.parametrize(
    "events",
    [[START, *CHUNKS], [*CHUNKS[::-1], START], [WHOLE_EVENT], [WHOLE_EVENT, START, *CHUNKS]],
)
def test_cpu_profile_is_the_default_metric(events):
    trace = source({"traceEvents": [span("task", 0, 10), *events], "metadata": {"source": "x"}})
    assert rows(f"SELECT stack, value, time, tid FROM samples({trace})") == [
        ("main", 1, 2, 1),
        ("main;work", 2, 4, 1),
        ("main;work", 3, 7, 1),
    ]
    assert rows(f"SELECT metric, total, is_default FROM metrics({trace})") == [
        ("time", 10, 0),
        ("cpu", 6, 1),
        ("samples", 3, 0),
    ]
    assert value(f"SELECT meta ->> '$.metadata.source' FROM profiles({trace})") == "x"


def test_two_profiles_of_one_thread_count_its_time_once():
    start = event("P", "Profile", 2, id="0x2", args={"data": {"startTime": 2000}})
    later = chunk(9, NODES, [2, 2], [4000, 3000]) | {"id": "0x2"}
    assert stacks([START, start, *CHUNKS, later]) == {"main": 1 + 2, "main;work": 5}


def test_chunks_give_the_running_line():
    query = f"SELECT line FROM frames({source([START, *CHUNKS])}) WHERE is_leaf"
    assert rows(query) == [(None,), (6,), (None,)]


def test_profile_without_samples_is_not_the_default():
    ended = event("P", "ProfileChunk", 2, id="0x1", args={"data": {"endTime": 2000}})
    assert stacks([span("task", 0, 10), START, ended]) == {"task": 10}


def test_what_is_left_out_warns():
    assert "follow no Profile event: 2" in warnings(CHUNKS)


def listed(frames):
    samples = [
        {"ts": "4000", "tid": "1", "sf": 2, "weight": "3"},
        {"ts": 1000, "tid": 1, "sf": "1"},
        {"ts": 2000, "tid": 2, "sf": 2},
        {"ts": 6000, "tid": 1, "sf": 1},
    ]
    return source({"traceEvents": [], "samples": samples, "stackFrames": frames})


def test_listed_samples():
    trace = listed({"2": {"name": "work", "parent": 1}, "1": {"name": "main", "category": "js"}})
    assert rows(f"SELECT stack, value, count, time, tid FROM samples({trace}, 'strict=1')") == [
        ("main", 0, 1, 0, 1),
        ("main;work", 3, 3, 3, 1),
        ("main", 2, 1, 5, 1),
        ("main;work", 0, 1, 1, 2),
    ]
    assert rows(
        f"SELECT name, self, extra ->> 'category' FROM nodes({trace}, 'metric=samples')"
    ) == [
        ("main", 2, "js"),
        ("work", 4, None),
    ]


@pytest.mark.parametrize(
    ("frames", "words"),
    [({"1": {}}, "lacks the frame '2'"), ({"1": {"parent": 2}, "2": {"parent": "1"}}, "cycle")],
)
def test_damaged_stack_frames(frames, words):
    assert words in error(f"SELECT * FROM nodes({listed(frames)})")


def test_end_before_its_begin_at_one_instant():
    events = marks("+a0 -b1 +b1 -a5")
    assert (stacks(events), warnings(events)) == ({"a": 5, "a;b": 0}, "")


def test_thread_duration_stands_in_for_a_missing_one():
    events = [span("a", 0, 9), event("X", "b", 2, tdur=4000)]
    assert (stacks(events), warnings(events)) == ({"a": 5, "a;b": 4}, "")


def header(file, start, end):
    shared = {"cat": "Source", "id": 0}
    return [
        event("b", "Source", start, args={"detail": file}, **shared),
        event("e", "Source", end, **shared),
    ]


@pytest.mark.parametrize("is_sorted", [False, True])
def test_clangs_async_headers_are_spans(is_sorted):
    events = [*header("in.h", 2, 4), *header("out.h", 1, 7), span("Parse", 6, 8), span("All", 0, 9)]
    if is_sorted:
        events.sort(key=lambda event: event["ts"])
    assert rows(
        f"SELECT stack, labels ->> 'detail', value FROM samples({source(events)}, 'strict=1')"
    ) == [
        ("All", None, 2),
        ("All;Source", "out.h", 3),
        ("All;Source;Source", "in.h", 2),
        ("All;Source;Parse", None, 1),
        ("All;Parse", None, 1),
    ]


@pytest.mark.parametrize(("begin", "end"), ["be", "SF"])
def test_async_spans_count_only_when_alone(begin, end):
    events = [
        event(begin, "get", 0, id=1),
        event(begin, "get", 1, id=2),
        event(begin, "parse", 2, id=1),
        event(end, "parse", 3, id=1),
        event(end, "get", 5, id=1, tid=2),
        event(end, "get", 8, id=2),
    ]
    assert stacks(events) == {"get": 4 + 7, "get;parse": 1}
    assert "only async spans" in warnings(events)
    events.append(span("main", 0, 9))
    assert (stacks(events), warnings(events)) == ({"main": 9}, "")


def test_async_spans_with_scoped_ids():
    times = [("b", 0, 1), ("b", 1, 2), ("e", 3, 1), ("e", 6, 2)]
    events = [event(phase, "get", ms, id2={"local": id}) for phase, ms, id in times]
    assert stacks(events) == {"get": 3 + 5}


@pytest.mark.parametrize("process", ["Spans", "Traces"])
def test_pytorchs_span_of_the_recording_is_no_work(process):
    recording = span("PyTorch Profiler (0)", 0, 9, cat="Trace", pid=process, tid="PyTorch Profiler")
    assert stacks([span("aten::mul", 1, 3, cat="Trace"), recording]) == {"aten::mul": 2}


def test_py_spy_gives_files_and_lines():
    def call(file, line, start, end, cat="py-spy"):
        return span("load", start, end, cat=cat, args={"filename": file, "line": line})

    trace = source(
        [
            call("x.py", 4, 0, 1),
            call("x.py", 5, 1, 3),
            call("y.py", None, 3, 7),
            call("data.csv", 1, 7, 12, cat="io"),
        ]
    )
    assert set(rows(f"SELECT file, self FROM nodes({trace})")) == {
        ("x.py", 3),
        ("y.py", 4),
        (None, 5),
    }
    assert rows(f"SELECT line FROM frames({trace})") == [(4,), (5,), (None,), (None,)]


def test_whole_reals_are_the_same_ids():
    assert stacks([span("a", 0, 5), span("b", 1, 2, pid=1.0, tid=1.0)]) == {"a": 4, "a;b": 1}


def test_lost_chunk_is_a_loss_for_cpu_alone():
    last = chunk(9, [], [3, 7], [1000, 4000])
    trace = source([span("task", 0, 9), START, CHUNKS[1], last])
    query = f"SELECT stack, sum(value) FROM samples({trace}, 'partial=1') GROUP BY 1"
    assert dict(rows(query)) == {"(unknown);work": 6, "(unknown)": 4}
    assert value(f"SELECT total FROM profiles({trace}, 'metric=time strict=1')") == 9


def test_start_inside_a_span_does_not_touch_cpu():
    trace = source([event("E", "task", 0), START, *CHUNKS])
    assert value(f"SELECT total FROM profiles({trace}, 'strict=1')") == 6


def printed(name="a", args="{}", dur="2000"):
    members = f'"ph":"X","name":"{name}","pid":1,"ts":0,"dur":{dur},"args":{args}'
    return quote(f'{{"traceEvents":[{{{members}}}]}}'.encode())


@pytest.mark.parametrize(
    "name",
    [r"C:\new\table\app.py", r"C:\users\bin", r"\\host\share", "C:\\lib\\", "a\x01\tb", "a\nb"],
)
def test_name_that_was_not_escaped(name):
    assert rows(f"SELECT name, self FROM nodes({printed(name)}, 'strict=1')") == [(name, 2)]


SLIPS = {
    '{"a":inf,"b":-inf,"c":[nan,-nan(ind),-1]}': {"a": None, "b": None, "c": [None, None, -1]},
    '{"a":NaN,"b":-Infinity}': {"a": None, "b": None},
    '{"a": ,"b":}': {"a": None, "b": None},
    '{,"a":1,,"b":[,1,,2,],"c":[,],"d":{,},}': {"a": 1, "b": [1, 2], "c": [], "d": {}},
}


@pytest.mark.parametrize("args", SLIPS)
def test_slips_in_args(args):
    [(labels, cost)] = rows(f"SELECT labels, value FROM samples({printed(args=args)}, 'strict=1')")
    assert (json.loads(labels), cost) == (SLIPS[args], 2)


@pytest.mark.parametrize("dur", ["nan", "inf", "-inf", ""])
def test_slip_in_a_time_is_an_error(dur):
    assert "expected a number" in error(f"SELECT * FROM nodes({printed(dur=dur)})")


def test_stray_commas_between_events():
    first, second = json.dumps(span("a", 0, 2)), json.dumps(span("b", 2, 3))
    content = f"[,{first},\n,{second},,]".encode()
    assert rows(f"SELECT total, warnings FROM profiles({quote(content)})") == [(3, 0)]


def test_events_after_long_metadata(write):
    metadata = {"dataOrigin": "TraceEvents", "resources": ["x" * 2**20] * 17}
    write("runs/saved.json", json.dumps({"metadata": metadata, "traceEvents": [span("a", 0, 2)]}))
    assert rows("SELECT total FROM profiles('runs')") == [(2,)]


DAMAGE = {
    "has no ts": json.dumps([{"ph": "B", "pid": 1, "name": "a"}]),
    "has no ph": json.dumps([span("a", 0, 1), {"ts": 4}]),
    "not a number": json.dumps([span("a", 0, 1) | {"dur": "long"}]),
    "overflows": json.dumps([span("a", 0, 1e300)]),
    "ProfileChunk that is missing: 1": json.dumps([START, CHUNKS[1]]),
    "control character": json.dumps([span("a?", 0, 1)]).replace("?", "\0"),
    "one of timeDeltas": json.dumps([START, chunk(3, NODES, [2, 3], [1000])]),
    "JSON is cut off": json.dumps([span("a", 0, 10)])[:-3],
    "cut off": json.dumps({"traceEvents": [span("a", 0, 10)]})[:-2],
}


@pytest.mark.parametrize("message", DAMAGE)
def test_damage(message):
    assert message in error(f"SELECT * FROM nodes({quote(DAMAGE[message].encode())})")


@pytest.mark.parametrize("args", [{}, {"data": None}, {"data": {"cpuProfile": None}}])
def test_chunk_with_no_data(args):
    empty = event("P", "ProfileChunk", 5, id="0x1", args=args)
    assert stacks([START, *CHUNKS, empty]) == {"main": 1, "main;work": 5}


def test_measurements_with_the_keys_ph_and_ts_are_not_found_as_a_trace(write):
    write("runs/water.json", json.dumps([{"ts": 1, "ph": 7.1}, {"ts": 2, "ph": 7.2}]))
    write("runs/trace.json", json.dumps([span("main", 0, 5)]))
    assert rows("SELECT profile FROM profiles('runs')") == [("runs/trace.json",)]
