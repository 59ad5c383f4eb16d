"""The table `lines` and by=line. Expected values are worked out by hand."""

import json
from pathlib import Path

import pytest

from harness import EMULATOR, LIBRARY, error, fixture, quote, results, rows, run_in, shell, value

OTHER_LINES = Path(__file__).resolve().with_name("other_lines.c")

FOLDED = """\
main (m.c:3);walk (w.c:8);walk (w.c:8);walk (w.c:5) 4
main (m.c:3);walk (w.c:8) 2
main (m.c:4) 1
main (m.c:4);puts 3
"""

CALLGRIND = """\
version: 1
creator: by hand
event: Both = A + 2 B
events: A B
fl=m.c
fn=main
3 1 1
cfn=walk
calls=1 10
3 70 7
0 4

fn=walk
10 20 2
fi=w.h
10 30 3
cfn=leaf
calls=2 40
10 15 2
fe=m.c
12 2
cfn=walk
calls=5 10
12 200
10 3

fl=w.h
fn=leaf
40 15 2
"""


def v8_node(id, name, line, ticks, children=(), hits=None):
    return {
        "id": id,
        "callFrame": {"functionName": name, "url": "a.js", "lineNumber": line, "columnNumber": 0},
        "hitCount": sum(ticks.values()) if hits is None else hits,
        "positionTicks": [{"line": line, "ticks": count} for line, count in ticks.items()],
        "children": children,
    }


V8 = {
    "nodes": [
        v8_node(1, "(root)", -1, {}, [2]),
        v8_node(2, "main", 0, {2: 1}, [3, 4], hits=2),
        v8_node(3, "hot", 9, {11: 3, 12: 1}),
        v8_node(4, "other", 19, {}, [5]),
        v8_node(5, "hot", 9, {12: 1}),
    ],
    "startTime": 0,
    "endTime": 15000,
    "samples": [2, 2, 3, 3, 3, 3, 5],
    "timeDeltas": [1000, 1000, 1000, 3000, 2000, 2000, 5000],
}
V8_LINES = {
    ("main", "a.js", 2): (1, None),
    ("main", "a.js", None): (1, 14),
    ("hot", "a.js", 11): (6, 6),
    ("hot", "a.js", 12): (7, 7),
    ("other", "a.js", None): (0, 5),
}


@pytest.fixture(autouse=True)
def files(write):
    write("folded", FOLDED)
    write("callgrind", CALLGRIND)
    write("v8", json.dumps(V8))
    event = {"pid": 1, "tid": 7, "ts": 0, "ph": "I", "name": "CpuProfile"}
    write("trace", json.dumps({"traceEvents": [{**event, "args": {"data": {"cpuProfile": V8}}}]}))


def costs(source, options="", table="lines"):
    found = rows(f"SELECT name, file, line, self, total FROM {table}({quote(source)}, '{options}')")
    by_place = {row[:3]: row[3:] for row in found}
    assert len(by_place) == len(found)
    return by_place


def test_a_stack_counts_once_for_a_line_that_recurs():
    assert costs("folded") == {
        ("main", "m.c", 3): (0, 6),
        ("main", "m.c", 4): (1, 4),
        ("walk", "w.c", 8): (2, 6),
        ("walk", "w.c", 5): (4, 4),
        ("puts", None, None): (3, 3),
    }
    assert costs("folded", "recursion=collapse") == costs("folded")
    assert rows("SELECT self_pct, total_pct, unit FROM lines('folded') WHERE line = 8") == [
        (20, 60, "samples")
    ]


def test_callgrind_has_no_total_for_a_recursive_call():
    assert costs("callgrind") == {
        ("main", "m.c", 3): (1, 71),
        ("main", "m.c", None): (4, 4),
        ("walk", "m.c", 10): (23, 23),
        ("walk", "w.h", 10): (30, 45),
        ("walk", "m.c", 12): (2, None),
        ("leaf", "w.h", 40): (15, 15),
    }
    assert costs("callgrind", "metric=Both")["walk", "w.h", 10] == (36, 55)


def test_callgrind_has_no_total_for_a_call_within_a_cycle(write):
    body = "fl=a.c\nfn=f\n1 1\ncfn=g\ncalls=1 5\n2 9\ncfn=g\ncalls=1 5\n3 9\nfn=g\n5 8\n"
    write("cycle", f"version: 1\nevents: A\n{body}cfn=f\ncalls=1 1\n6 4\n")
    assert rows("SELECT line FROM lines('cycle') WHERE total IS NULL") == [(2,), (3,), (6,)]


def test_records_of_one_function_add_up(write):
    write("twice", "version: 1\nevents: A\nfl=a.c\nfn=f\n1 1\n0 2\nfn=g\n1 4\nfn=f\n1 8\n0 16\n")
    assert rows("SELECT name, line, self FROM lines('twice')") == [
        ("f", 1, 9),
        ("f", None, 18),
        ("g", 1, 4),
    ]


def test_xdebug_knows_only_the_lines_of_calls():
    source = quote(fixture("callgrind/xdebug3.out"))
    assert rows(f"SELECT sum(self), max(total) > 0 FROM lines({source}) WHERE line") == [(0, 1)]


def test_estimated_stacks_share_out_self_costs():
    assert costs("callgrind", "stacks=estimate") == costs("callgrind")
    found = costs("callgrind", "stacks=estimate hide=leaf")
    assert found["walk", "w.h", 10] == (pytest.approx(30), None)
    assert found["walk", "m.c", None][0] == pytest.approx(15)


@pytest.mark.parametrize("source", ["v8", "trace"])
def test_ticks_share_out_the_time_of_their_own_node(source):
    assert costs(source) == V8_LINES
    assert costs(source, "focus=other")["hot", "a.js", 12] == (5, 5)
    hidden = costs(source, "hide=hot")
    assert (hidden["main", "a.js", 2][0], hidden["main", "a.js", None][0]) == (1, 9)


def test_divided_samples_keep_their_thread_and_count():
    query = "SELECT tid, sum(count), sum(value) FROM samples('trace', 'by=line') GROUP BY tid"
    assert rows(query) == [(7, 7, 15)]


@pytest.mark.parametrize("source", ["folded", "callgrind", "v8"])
def test_by_line_makes_a_node_of_each_line(source):
    assert costs(source, "by=line", "nodes") == costs(source) == costs(source, "by=line")


@pytest.mark.parametrize(
    "source",
    [
        "folded",
        "callgrind",
        "v8",
        fixture("callgrind/instr-jumps.out"),
        fixture("callgrind/cachegrind.out"),
        fixture("cpuprofile/node.cpuprofile"),
        fixture("perf/dwarf-srcline.perf"),
    ],
)
def test_the_lines_of_a_node_add_up_to_it(source):
    shapes = ["", "by=name", "by=file", "by=module", "by=key", "by=line"]
    with_stacks = ["", "by=file", "by=line", "hide=[.]h$|hot", "ignore=leaf", "invert=1"]
    with_stacks += ["by=line recursion=collapse", "by=line invert=1"]
    shapes += [f"stacks=estimate {shape}" for shape in with_stacks]
    queries = [
        f"""SELECT count(*) > 0, sum(abs(self - parts) > 1e-9 * abs(self)),
                   round(total(parts) / (SELECT total(self) FROM lines({call})), 9)
            FROM (SELECT self, (SELECT total(self) FROM lines({call}) WHERE node_id = n.id) parts
                  FROM nodes({call}) n)"""
        for call in (f"{quote(source)}, '{shape}'" for shape in shapes)
    ]
    assert dict(zip(shapes, results(*queries), strict=True)) == {s: [(1, 0, 1)] for s in shapes}


def test_asking_for_lines_leaves_the_samples_alone():
    query = "SELECT * FROM samples('v8', 'by=name')"
    assert rows("SELECT * FROM lines('v8', 'by=name')", query) == rows(query)


@pytest.mark.parametrize("call", ["lines({})", "nodes({}, 'by=line')"])
def test_a_profile_without_lines_is_an_error(call, write):
    write("plain", "main;work 3\nmain 1\n")
    for source in ("plain", fixture("gprof/shelf.txt")):
        assert "lines that were running" in error(f"SELECT * FROM {call.format(quote(source))}")


def test_a_second_load_takes_over_the_name():
    load = f".load {quote(LIBRARY)}"
    assert value(load, "SELECT prof_open('folded')", "SELECT count(*) FROM lines") == 5


@pytest.mark.skipif(bool(EMULATOR), reason="the compiler is for another processor")
@pytest.mark.parametrize("order", [("other", "ours"), ("ours", "other"), ("other", "ours", "ours")])
def test_another_module_called_lines_keeps_its_name(order, tmp_path):
    run_in(tmp_path, "cc", "-shared", "-fPIC", OTHER_LINES, "-o", "other.so")
    paths = {"ours": LIBRARY, "other": tmp_path / "other.so"}
    loads = "".join(f".load {quote(paths[name])}\n" for name in order)
    script = f"{loads}SELECT count(*) FROM prof_lines('folded');\nSELECT * FROM lines;\n"
    process = shell(f".open :memory:\n{script}", flags=())
    assert process.stdout == "5\n"
    assert "the other lines" in process.stderr
