"""V8's CPU profiles."""

import json

import pytest

from harness import error, fixtures, quote, rows, value
from v8_arithmetic import check_every_function


def node(id, name, **rest):
    frame = {"functionName": name, "url": "a.js", "lineNumber": 9, "columnNumber": 0}
    return {"id": id, "callFrame": frame, **rest}


def example(**changes):
    nodes = [
        node(1, "(root)", children=[2]),
        node(2, "main", children=[3], hitCount=1),
        node(3, "work", hitCount=3),
    ]
    profile = {
        "nodes": nodes,
        "startTime": 5000,
        "endTime": 13000,
        "samples": [2, 3, 3],
        "timeDeltas": [1000, 2000, 4000],
    }
    return {key: item for key, item in (profile | changes).items() if item is not None}


def source(profile):
    return quote(json.dumps(profile).encode())


def samples(profile):
    return rows(f"SELECT stack, value, count, time FROM samples({source(profile)})")


SAMPLES = [("main", 1, 1, 1), ("main;work", 2, 1, 3), ("main;work", 4, 1, 7)]
HEAD = fixtures("cpuprofile") / "head.cpuprofile"


def test_recording_equals_arithmetic():
    path = fixtures("cpuprofile") / "node.cpuprofile"
    assert "fibonacci" in check_every_function(path, "cpuprofile")


def test_header_and_positions():
    profile = source(example())
    query = "SELECT format, metric, unit, total, samples, duration, meta FROM profiles({})"
    assert rows(query.format(profile)) == [
        ("cpuprofile", "cpu", "ms", 7, 3, 8, '{"start_us":5000}')
    ]
    query = "SELECT name, file, line, col, self, total FROM nodes({}, 'metric=samples')"
    assert rows(query.format(profile)) == [
        ("main", "a.js", 10, 1, 1, 3),
        ("work", "a.js", 10, 1, 2, 2),
    ]


PARENT_LINKS = [node(3, "work", parent=2), node(2, "main", parent=1), node(1, "(root)")]
LARGE_IDS = [node(2, "main", children=[2**40], parent=None), node(2**40, "work", children=None)]
FORMS = {
    "plain": example(),
    "keys reversed": dict(reversed(example().items())),
    "inspector's reply": {"profile": example()},
    "parent links": example(nodes=PARENT_LINKS),
    "large ids": example(nodes=LARGE_IDS, samples=[2, 2**40, 2**40]),
    "negative deltas": example(samples=[3, 2, 3], timeDeltas=[7000, -6000, 2000]),
    "timestamps": example(timeDeltas=None, timestamps=[6000, 8000, 12000]),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    assert samples(FORMS[form]) == SAMPLES


def test_sample_before_the_start_weighs_nothing():
    assert [row[1] for row in samples(example(timeDeltas=[-1000, 2000, 4000]))] == [0, 2, 4]


def test_sample_in_the_root_has_no_frame():
    query = f"SELECT depth, node_id FROM samples({source(example(samples=[1, 3, 3]))}) LIMIT 1"
    assert rows(query) == [(0, None)]


def test_hit_counts_share_the_duration():
    profile = example(samples=None, timeDeltas=None)
    assert samples(profile) == [("main", 2, 1, None), ("main;work", 6, 3, None)]


def test_samples_without_times_share_the_duration():
    assert [row[1] for row in samples(example(timeDeltas=None, endTime=11000))] == [2, 2, 2]


def test_no_time_at_all_gives_counts():
    profile = source(example(samples=None, timeDeltas=None, endTime=None))
    assert rows(f"SELECT metric, total FROM metrics({profile})") == [("samples", 4)]


def test_no_samples_gives_no_nodes():
    profile = source(example(nodes=PARENT_LINKS, samples=[], timeDeltas=[]))
    assert value(f"SELECT total FROM profiles({profile})") == 0
    assert rows(f"SELECT name FROM nodes({profile})") == []


def test_older_form_counts_lines_from_one_and_time_in_seconds():
    assert rows(f"SELECT name, line, col, self, extra FROM nodes({quote(HEAD)})") == [
        ("main", 3, 14, 1, None),
        ("(anonymous)", 9, 5, 5, '{"deopt_reason":"TryCatchStatement"}'),
    ]
    assert rows(f"SELECT duration, meta ->> 'title' FROM profiles({quote(HEAD)})") == [
        (7, "start-up")
    ]


@pytest.mark.parametrize(("start", "end"), [(12, 12), (1.4e9, 1.4e9 + 0.5)])
def test_start_that_is_cut_or_on_another_clock_is_not_used(start, end):
    profile = json.loads(HEAD.read_text()) | {"startTime": start, "endTime": end}
    assert [row[1] for row in samples(profile)] == [0, 2, 3]


def test_line_ticks_add_up_by_function():
    ticks = [{"line": 11, "ticks": 2}, {"line": 12, "ticks": 1}]
    nodes = [node(2, "f", children=[3], positionTicks=ticks), node(3, "f", positionTicks=ticks[:1])]
    extra = value(f"SELECT extra FROM nodes({source(example(nodes=nodes))})")
    assert json.loads(extra) == {"line_ticks": {"11": 4, "12": 1}}


def test_profiles_one_after_another():
    content = f"$ cat *.cpuprofile\n{json.dumps(example()) * 2}\n[done]\n".encode()
    assert rows(f"SELECT total FROM profiles({quote(content)})") == [(7,), (7,)]


DAMAGE = {
    "node 9 is referred to": example(samples=[2, 3, 9]),
    "node 8 is referred to": example(nodes=[node(2, "f", children=[8])]),
    "cycle": example(nodes=[*PARENT_LINKS, node(4, "f", parent=5), node(5, "g", parent=4)]),
    "two parents": example(nodes=[*PARENT_LINKS, node(4, "f", children=[3])]),
    "defined twice": example(nodes=PARENT_LINKS * 2),
    "3 samples but 2 times": example(timeDeltas=[1, 2]),
    "no callFrame": example(nodes=[{"id": 1}]),
    "negative hitCount": example(nodes=[node(1, "f", hitCount=-1)]),
    "overflow": example(timeDeltas=[1e308] * 3),
    "NaN": example(timeDeltas=[1, float("nan"), 1]),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_damage(message):
    assert message in error(f"SELECT * FROM nodes({source(DAMAGE[message])})")


def test_cut_file_is_an_error():
    assert "cut off" in error(f"SELECT * FROM nodes({quote(HEAD.read_bytes()[:-9])})")


@pytest.mark.parametrize("format", ["cpuprofile", "heapprofile", "trace"])
def test_other_json_is_no_profile(format):
    other = source({"nodes2": [], "title": "x"})
    assert "this is not a" in error(f"SELECT * FROM nodes({other}, 'format={format}')")


def test_deep_stack_and_long_name(tmp_path):
    depth = 100_000
    leaf = json.dumps(node(0, "x" * 10_000_000, selfSize=8))
    opening = '{"callFrame":{"functionName":"f"},"selfSize":0,"children":['
    path = tmp_path / "deep"
    path.write_text('{"head":' + opening * depth + leaf + "]}" * depth + "}")
    assert rows(f"SELECT depth, length(name), value FROM samples({quote(path)})") == [
        (depth + 1, 10_000_000, 8)
    ]


def test_call_frames_that_are_alike_up_to_a_brace_are_apart():
    names = ["f}a", "f}b", "f}a", "g", "g"]
    nodes = [node(n, name, children=[n + 1]) for n, name in enumerate(names, 1)]
    profile = {"nodes": [*nodes, node(6, "leaf", hitCount=1)]}
    assert samples(profile)[0][0] == "f}a;f}b;f}a;g;g;leaf"


def test_lines_are_counted_in_repeated_call_frames():
    text = json.dumps({"nodes": [node(n, "f") for n in range(1, 5)], "endTime": "?"}, indent=1)
    line = text[: text.index("endTime")].count("\n") + 1
    assert f":{line}:" in error(f"SELECT * FROM nodes({quote(text.encode())})")


def test_integers_of_every_length():
    deltas = [int("1234567890123"[:n]) for n in range(1, 14)] + [10**n for n in range(9)]
    found = samples(example(samples=[2] * len(deltas), timeDeltas=deltas))
    assert [row[1] for row in found] == pytest.approx([d / 1000 for d in deltas], rel=1e-14)
