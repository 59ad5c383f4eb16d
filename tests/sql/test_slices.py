"""thread=, pid=, tid=, label=, from=, to=, root_frame=, name_with= and unit=."""

import json

import pytest

from harness import error, fixture, quote, results, rows, value
from reports import RACKET


def perf(*samples):
    """Each sample is a thread's name, its id and a stack. They are 10 ms apart, and weigh 1 ms."""
    return "".join(
        f"{thread} 7/{tid} {50 + i / 100:.6f}: 1000000 cpu-clock: \n"
        + "".join(f"\t  4010a0 {name}+0x10 (/bin/mill)\n" for name in reversed(stack.split(";")))
        + "\n"
        for i, (thread, tid, stack) in enumerate(samples)
    )


def trace(*spans):
    """Each span is a name, its start and end in ms, and its labels."""
    return json.dumps(
        [
            {"ph": "X", "pid": 1, "tid": 1, "name": name, "ts": start * 1000}
            | {"dur": (end - start) * 1000, "args": labels}
            for name, start, end, labels in spans
        ]
    )


MILL = perf(
    ("mill", 7, "main;load"),
    ("http-1", 8, "main;serve"),
    ("http-2", 9, "main;serve;parse"),
    ("mill", 7, "main;grind"),
)
BUILD = trace(
    ("Compile", 0, 100, {}),
    ("Source", 10, 50, {"detail": "outer.h"}),
    ("Source", 20, 45, {"detail": "inner.h"}),
    ("Parse", 30, 40, {}),
    ("Source", 60, 65, {"detail": "inner.h"}),
)


@pytest.fixture(autouse=True)
def files(write):
    write("mill", MILL)
    write("build.json", BUILD)
    write("plain", "main;parse 1500\nmain;solve 500\n")
    write("summary", RACKET)


def totals(source, options):
    return dict(rows(f"SELECT name, total FROM nodes('{source}', {quote(options)})"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("thread=^http", {"main": 2, "serve": 2, "parse": 1}),
        ("tid=7", {"main": 2, "load": 1, "grind": 1}),
        ("pid=8", {}),
        ("pid=7 tid=7 from=10", {"main": 1, "grind": 1}),
        ("from=10 to=20", {"main": 1, "serve": 1}),
        ("thread=^http focus=parse hide=serve", {"main": 1, "parse": 1}),
        ("thread=^http by=module", {"/bin/mill": 2}),
        ("to=20 root_frame=tid hide=main", {"7": 1, "8": 1, "load": 1, "serve": 1}),
    ],
)
def test_totals_are_of_the_slice(options, expected):
    assert totals("mill", options) == expected
    assert totals("mill", f"merge=sum {options}") == expected


def test_ids_counts_and_percentages_are_those_of_the_whole():
    columns = "SELECT id, time, count, stack FROM samples"
    assert rows(f"{columns}('mill', 'tid=7')") == rows(f"{columns}('mill') WHERE tid = 7")
    assert value("SELECT total_pct FROM nodes('mill', 'tid=7') WHERE name = 'main'") == 50


def test_an_empty_value_lifts_a_slice():
    query = "SELECT count(*) FROM samples"
    found = results("SELECT prof_open('mill', 'tid=7')", query, f"{query} WHERE options = 'tid='")
    assert found[1:] == [[(2,)], [(4,)]]


def test_spans_are_cut_at_the_bounds():
    found = rows("SELECT name, self, total, calls FROM nodes('build.json', 'from=35 to=62')")
    assert sorted(found) == [("Compile", 10, 27, 0), ("Parse", 5, 5, 0), ("Source", 12, 17, 1)]
    times = rows("SELECT time FROM samples('build.json', 'from=35 to=62')")
    assert times == [(35,)] * 4 + [(60,)]


def test_speedscopes_events_are_cut_too(write):
    events = [{"type": kind, "frame": 0, "at": at} for kind, at in (("O", 5), ("C", 15))]
    thread = {"type": "evented", "unit": "milliseconds", "startValue": 5, "endValue": 15}
    document = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": "work"}]},
        "profiles": [thread | {"events": events}],
    }
    write("events.json", json.dumps(document))
    assert totals("events.json", "from=2 to=5") == {"work": 3}


@pytest.mark.parametrize("table", ["nodes", "lines"])
def test_adjoining_windows_add_up(table):
    source = quote(next(fixture("cpuprofile/.").glob("*.cpuprofile")))
    middle = value(f"SELECT avg(time) FROM samples({source})")
    query = f"SELECT total(self) FROM {table}({source}, '%s')"
    early, late, whole = (value(query % o) for o in (f"to={middle}", f"from={middle}", ""))
    assert 0 < early < whole
    assert early + late == pytest.approx(whole)


def test_a_header_costs_all_that_it_includes(write):
    write("other.json", trace(("Source", 0, 7, {"detail": "inner.h"})))
    found = rows(
        "SELECT name, self, total, calls FROM nodes('*.json', 'merge=sum name_with=detail')"
    )
    assert sorted(found) == [
        ("Compile", 55, 100, 1),
        ("Parse", 10, 10, 1),
        ("Source inner.h", 27, 37, 3),
        ("Source outer.h", 15, 40, 1),
    ]
    assert totals("build.json", "name_with=detail from=44 to=47") == {
        "Compile": 3,
        "Source outer.h": 3,
        "Source inner.h": 1,
    }


@pytest.mark.parametrize(
    ("label", "expression", "name"),
    [
        ('a"b\\c,\t:é😀', "\\t:é😀$", 'a"b\\c,\t:é😀'),
        (["x", "y"], "^y$", "x,y"),
        (12, "^12$", "12"),
        ({"k": [1, "]"]}, "1", '{"k":[1,"]"]}'),
    ],
)
def test_labels_of_each_kind(write, label, expression, name):
    write("one.json", trace(("f", 0, 1, {"a": {"k": 0}, "k": label}), ("g", 1, 2, {"k": None})))
    assert totals("one.json", f"label=k:{expression}") == {"f": 1}
    assert totals("one.json", "root_frame=k") == {name: 1, "f": 1, "(none)": 1, "g": 1}


def test_a_tag_is_the_root_of_its_own_run(write):
    write("runs/a/b", "main;f 1\n")
    both = "SELECT (SELECT stack FROM samples('runs/{k}/b', 'root_frame=k')),"
    both += " (SELECT stack FROM samples('runs/a/{k}', 'root_frame=k'))"
    assert rows(both) == [("a;main;f", "b;main;f")]
    write("runs/k=c/d", "main;f 2\n")
    assert totals("runs", "merge=sum root_frame=k") == {"(none)": 1, "c": 2, "main": 3, "f": 3}


def test_a_summary_takes_a_root_on_estimated_stacks(write):
    write("k=c/summary", RACKET)
    assert "stacks=estimate" in error("SELECT * FROM nodes('k=c', 'root_frame=k')")
    whole = value("SELECT sum(self) FROM nodes('summary', 'stacks=estimate')")
    assert totals("k=c", "merge=sum root_frame=k stacks=estimate")["c"] == pytest.approx(whole)


@pytest.mark.parametrize("merging", ["", "merge=sum", "per=n"])
def test_one_run_may_lack_a_label_but_not_all(write, merging):
    write("runs/n=1/idle.json", trace(("wait", 0, 5, {})))
    write("runs/n=2/busy.json", BUILD)
    write("runs/n=3/idle.json", trace(("wait", 0, 5, {})))
    query = f"SELECT sum(self) FROM nodes('runs', '{merging} %s')"
    assert value(query % "label=detail:inner") == 20
    assert "no sample has the label 'detail'" in error(query % "label=detail:inner strict=1")
    for option in ("label=detial:inner", "root_frame=detial", "name_with=detial"):
        assert "no sample has 'detial'" in error(query % option)
    assert "'detial'" in error("SELECT * FROM prof_diff('runs', 'runs', 'merge=sum label=detial:')")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("plain", "from=10", "time of each sample"),
        ("plain", "thread=a", "names of threads"),
        ("plain", "pid=1", "ids of processes"),
        ("summary", "tid=1 stacks=estimate", "ids of threads"),
        ("summary", "label=a:b", "summary report has none"),
        ("plain", "root_frame=thread", "no sample has 'thread'"),
        ("mill", "name_with=cpu", "spans of a trace"),
        ("mill", "unit=ms", "states its own unit"),
        ("mill", "label=a", "KEY:EXPRESSION"),
        ("mill", "label=a:(", "label"),
        ("mill", "pid=x", "whole number"),
        ("mill", "to=1s", "milliseconds"),
        ("mill", "from=2 to=1", "later than"),
    ],
)
def test_refusals(source, options, message):
    assert message in error(f"SELECT * FROM nodes('{source}', '{options}') LIMIT 1")


@pytest.mark.parametrize("merging", ["", "merge=mean"])
@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("us", (2, "ms", None)),
        ("kB", (2048000, "bytes", None)),
        ("joules", (2000, "joules", None)),
        ("samples", (2000, "samples", 2000)),
    ],
)
def test_unit(unit, expected, merging):
    source = f"('plain', 'unit={unit} {merging}')"
    assert rows(f"SELECT sum(value), unit, sum(count) FROM samples{source}") == [expected]
    assert rows(f"SELECT total, unit FROM profiles{source}") == [expected[:2]]


@pytest.mark.parametrize("options", ["", "merge=mean", "hide=main"])
def test_the_gate_judges_the_slice_alone(write, options):
    def run(serving, grinding):
        return perf(*[("http", 8, "main;serve")] * serving, *[("mill", 7, "main;grind")] * grinding)

    write("before", run(50, 5000))
    write("grinds", run(50, 9000))
    write("serves", run(120, 5000))
    gate = f"SELECT name, p_value < 0.01 FROM prof_gate('before', '%s', 'thread=%s {options}')"
    assert rows(gate % ("grinds", "http")) == []
    assert rows(gate % ("serves", "http")) == [("serve", 1)]
    assert "no samples of any function" in error(gate % ("serves", "htpp"))
    write("renamed", run(50, 5000).replace("http", "web"))
    assert "no samples of any function" in error(gate % ("renamed", "http"))


def test_a_series_is_of_the_slice(write):
    write("runs/n=1/busy.json", BUILD)
    write("runs/n=1/again.json", BUILD)
    write("runs/n=2/idle.json", trace(("Source", 0, 5, {})))
    series = "SELECT self, self_pct FROM prof_series('runs', 'per=n label=%s:inner')"
    assert rows(series % "detail" + " WHERE name = 'Source'") == [(20, 20), (0, 0)]
    assert "no sample has 'detial'" in error(series % "detial")
