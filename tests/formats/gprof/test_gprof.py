"""gprof's text. Expected values are read off the fixtures, or worked out by hand."""

import json
import re

import pytest

from harness import (
    CUT_STRIDE,
    assert_read_alike,
    error,
    fixtures,
    quote,
    results,
    results_for_each,
    rows,
)

COSTS = "id, name, file, self, total, calls"
ORCHARD = [
    (1, "main", None, 0, 260, None),
    (2, "sort", "press.c", 130, 130, 2),
    (3, "press", None, 0, 130, 1),
    (5, "shake", "orchard.c", 60, 60, 3),
    (6, "climb", "orchard.c", 50, 50, 7),
    (7, "sort", "orchard.c", 20, 20, 5),
    (8, "gather", "orchard.c", 0, 20, 4),
]
RULE = "-" * 47 + "\n"
GRAPH_HEADS = "index % time    self  children    called     name\n"
FLAT_HEADS = """\
Flat profile:

Each sample counts as 0.01 seconds.
  %   cumulative   self              self     total
 time   seconds   seconds    calls  us/call  us/call  name
"""
EXPLANATION = """
 %         says how much of the run this function took.
time
 2 columns  follow it, as [1] below explains.
     index\tA number, which stands after the name.
\f
"""


def fixture(name):
    return (fixtures("gprof") / f"{name}.txt").read_text()


def select(columns, table, text, rest="", options=""):
    return rows(f"SELECT {columns} FROM {table}({quote(text.encode())}, {quote(options)}) {rest}")


def warnings(text):
    return " | ".join(message for (message,) in select("message", "problems", text))


EVERYTHING = [
    "SELECT format, metric, unit, total, samples, warnings, meta FROM profiles({0})",
    f"SELECT {COSTS}, self_pct, extra FROM nodes({{0}})",
    "SELECT caller_id, callee_id, total, calls FROM edges({0})",
]


def everything(text):
    return results_for_each([text], *EVERYTHING)[0]


def test_every_fixture_is_read_without_a_warning():
    query = f"SELECT DISTINCT format, unit, warnings FROM profiles({quote(fixtures('gprof'))})"
    assert rows(query) == [("gprof", "ms", 0)]


@pytest.mark.parametrize("name", ["orchard", "orchard-graph", "orchard-files"])
def test_functions_of_the_call_graph(name):
    found = select(COSTS, "nodes", fixture(name), "ORDER BY id")
    assert [row[:2] + row[3:] for row in found] == [row[:2] + row[3:] for row in ORCHARD]
    assert select("total", "profiles", fixture(name)) == [(260,)]


def test_static_functions_of_one_name_stay_apart():
    text = fixture("orchard")
    assert select(COSTS, "nodes", text, "ORDER BY id") == ORCHARD
    per_call = select("id, extra ->> 'self_per_call'", "nodes", text, "WHERE name = 'sort'")
    assert sorted(per_call) == [(2, 65.1), (7, 4.01)]


def test_the_traditional_layout_has_its_flat_profile_last():
    found = select(COSTS, "nodes", fixture("orchard-traditional"), "ORDER BY id")
    assert found == [(*row[:2], None, *row[3:]) for row in ORCHARD]


def test_edges():
    columns = "caller_id, callee_id, total, calls"
    assert select(columns, "edges", fixture("orchard"), "ORDER BY 1, 2") == [
        (1, 3, 130, 1),
        (1, 6, 50, 1),
        (1, 7, 0, 1),
        (1, 8, 80, 1),
        (3, 2, 130, 2),
        (5, 8, None, 3),
        (6, 6, None, 6),
        (8, 5, None, 3),
        (8, 7, 20, 4),
    ]


def test_a_cycle_is_no_function():
    text = fixture("orchard")
    members = select("name", "nodes", text, "WHERE extra ->> 'cycle' = 1 ORDER BY 1")
    assert members == [("gather",), ("shake",)]
    [(meta, samples)] = select("meta, samples", "profiles", text)
    cycle = {"cycle": 1, "self": 60, "total": 80, "calls": 1, "inner_calls": 6}
    assert json.loads(meta) == {"period": 10, "bytes_per_hit": 2, "cycles": [cycle]}
    assert samples == 26
    assert select("pct_of_callee", "edges", text, "WHERE caller_id = 1 AND callee_id = 8") == [
        (100,)
    ]


def test_a_flat_profile_alone_has_no_totals():
    assert select("name, self, total, calls", "nodes", fixture("orchard-flat"), "LIMIT 3") == [
        ("sort", 130, None, 2),
        ("shake", 60, None, 3),
        ("climb", 50, None, 1),
    ]
    assert select("sum(count)", "samples", fixture("orchard-flat")) == [(26,)]


def test_a_caller_with_no_entry_is_a_node():
    found = select("id, name, self", "nodes", fixture("orchard-below-shake"), "ORDER BY id")
    assert found == [(5, "shake", 60), (8, "gather", None)]


def test_positions():
    found = select("file, line", "nodes", fixture("orchard-files"), "WHERE name = 'sort'")
    assert sorted(found) == [("orchard.c", 6), ("press.c", 5)]
    text = FLAT_HEADS + "100.00 1.00 1.00 f(int) (C:\\Code (x86)\\a.c:7)\n"
    assert select("name, file, line", "nodes", text) == [("f(int)", "C:\\Code (x86)\\a.c", 7)]


def test_rows_by_line_have_no_totals():
    columns = "sum(self), count(total), sum(calls)"
    found = select(columns, "nodes", fixture("orchard-lines"), "WHERE key = 'sort@press.c'")
    assert found == [(130, 0, 2)]


def test_cxx_names_stay_whole():
    assert select("name, total", "nodes", fixture("shelf"), "WHERE id > 1 ORDER BY id") == [
        ("Shelf<unsigned char, 2>::operator[](unsigned long) const", 80),
        ("restock(Shelf<unsigned char, 2> const&, int (&) [3])", 80),
        ("Shelf<long, 5>::operator[](unsigned long) const", 50),
    ]


def each_line(prefix):
    return lambda text: "".join(prefix + line + "\n" for line in text.split("\n"))


FORMS = {
    "decimal comma": lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text),
    "explanations": lambda text: text.replace("\f\n", EXPLANATION),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "collapsed spaces": lambda text: re.sub(r"(?m)^ ", "", re.sub(" +", " ", text)),
    "prompt": lambda text: f"$ gprof prog\n{text}$ uptime\n0.10 0.50 0.20 load\n",
    "deep in a log": lambda text: "compiling something\n" * 30_000 + text + "done\n",
    "own prefix": each_line("[job 12] "),
    "no final newline": str.rstrip,
}


@pytest.mark.parametrize("name", ["orchard", "orchard-flat", "orchard-traditional"])
def test_saved_forms(name):
    assert_read_alike(fixture(name), FORMS, *EVERYTHING)


def test_translated_headings():
    text = fixture("orchard")
    for word in ("profile", "sample", "seconds", "children", "Index"):
        text = text.replace(word, "Wort")
    found = select("id, self, total", "nodes", text, "ORDER BY id")
    assert found == [(row[0], row[3], row[4]) for row in ORCHARD]
    assert select("total, warnings", "profiles", text) == [(260, 0)]


def test_several_reports_in_a_file():
    names = ["orchard-flat", "orchard-flat", "shelf", "orchard-traditional", "orchard"]
    text = "next run\n".join(map(fixture, names))
    assert select("total, warnings", "profiles", text) == [
        (n, 0) for n in (260, 260, 130, 260, 260)
    ]


@pytest.mark.parametrize("other", ["another program", "another run"])
def test_a_call_graph_does_not_join_the_flat_profile_of_another_run(other):
    flat, graph = fixture("orchard-flat"), fixture("orchard-graph")
    if other == "another run":
        flat = flat.replace("shake", "#").replace("climb", "shake").replace("#", "climb")
    else:
        flat = FLAT_HEADS + "100.00      0.50     0.50                             main\n"
    assert "of different runs" in error(f"SELECT * FROM nodes({quote((flat + graph).encode())})")


def test_a_call_graph_with_times_scaled_down_is_of_the_same_run():
    flat, title, graph = fixture("orchard").partition("Call graph")
    text = flat + title + graph.replace("0.13", "0.04")
    assert select("total", "profiles", text) == [(260,)]


def test_a_run_too_short_for_a_sample():
    text = FLAT_HEADS.replace("  %", " no time accumulated\n\n  %")
    assert select("total, warnings", "profiles", text) == [(0, 0)]
    text += "  0.00      0.00     0.00        3     0.00     0.00  tick\n"
    assert select("name, self, calls", "nodes", text) == [("tick", 0, 3)]


def test_samples_that_are_not_seconds():
    text = FLAT_HEADS.replace("0.01 seconds", "1 samples").replace("seconds", "samples")
    text += "75.00 30.00 30.00 a\n25.00 40.00 10.00 b\n"
    assert select("unit, total, samples", "profiles", text) == [("samples", 40, 40)]


def test_an_index_too_wide_for_its_column():
    text = GRAPH_HEADS + "[12345 100.0 1.00 0.00 1 f [123456]\n" + RULE
    assert select("id, self", "nodes", text) == [(123456, 1000)]


def test_the_top_of_a_flat_profile_has_no_total():
    text = fixture("orchard-flat").partition(" 19.26")[0]
    assert "add up to only 73%" in warnings(text)
    assert select("total", "profiles", text, options="partial=1") == [(None,)]
    assert select("self, self_pct", "nodes", text, options="partial=1") == [
        (130, 50.08),
        (60, 23.11),
    ]


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "message"),
    [
        ("orchard-flat", r" 23\.11.*\n", "", "rows are missing"),
        ("orchard-flat", r"  0\.00 .*gather\n", "...\n", "cut off or left out"),
        ("orchard-flat", r"shake\n", "shake\nHello\n", "no part of gprof's table"),
        ("orchard", r"\[6\]  .*\n", "", "no line for its own function"),
        ("orchard", r"(sort \[2\]\n)-+\n", r"\1", "no rule between them"),
        ("orchard", r"1/1  +climb", "2/2 climb", "disagree on the calls"),
        ("orchard", r"1/1  +climb", "1/1 other", "belongs to another function"),
        ("orchard", r"(\[7\]  .*\n-+\n)", r"\1\1", "has an entry above"),
    ],
)
def test_damage_is_reported(name, pattern, replacement, message):
    assert message in warnings(re.sub(pattern, replacement, fixture(name), count=1))


@pytest.mark.parametrize("name", ["orchard", "orchard-graph"])
def test_a_cut_report_warns_and_has_no_wrong_number(name, write):
    text = fixture(name)
    for size in range(text.index("[1]"), text.rindex(RULE), CUT_STRIDE):
        write(f"cut/{size}", text[:size])
    quiet, found = results(
        "SELECT path FROM profiles('cut', 'partial=1') WHERE warnings = 0",
        "SELECT DISTINCT id, self, total FROM nodes('cut', 'partial=1') WHERE total IS NOT NULL",
    )
    assert quiet == []
    assert sorted(found) == [(row[0], row[3], row[4]) for row in ORCHARD]
    assert rows("SELECT path FROM profiles('cut', 'on_error=skip')") == []


def test_calls_that_overflow():
    text = GRAPH_HEADS + f"[1] 100.0 1.00 0.00 {2**63 - 1}+1 f [1]\n" + RULE
    assert "overflows" in error(f"SELECT * FROM nodes({quote(text.encode())})")


def test_many_functions_of_one_name_and_a_long_name(write):
    count = 50_000
    flat = "".join(f"0.00 1.00 0.00 {n} 0.00 0.00 init\n" for n in range(count, 1, -1))
    graph = "".join(f"[{n}] 0.0 0.00 0.00 {n} init [{n}]\n{RULE}" for n in range(2, count + 1))
    name = "x" * 10_000_000
    top = f"[1] 100.0 1.00 0.00 {name} [1]\n{RULE}"
    write("big", f"{FLAT_HEADS}100.00 1.00 1.00 {name}\n{flat}{GRAPH_HEADS}{top}{graph}")
    query = "SELECT count(*), sum(id = calls), max(length(name)) FROM nodes('big')"
    assert rows(query) == [(count, count - 1, len(name))]


CYCLES_FLAT = """\
Flat profile:
                                         self      total
     cumulative       self             cycles     cycles
  %      cycles     cycles    calls     /call      /call  name
           (K)        (K)                (K)        (K)
75.00      1.50       1.50        3      0.50       0.50  press
25.00      2.00       0.50        1      0.50       2.00  main
"""
CYCLES_GRAPH = f"""\
index    %      self  children    called     name
                (K)     (K)
[1]    100.0    0.50     1.50       1         main [1]
                1.50     0.00       3/3           press [2]
{RULE}                1.50     0.00       3/3           main [1]
[2]     75.0    1.50     0.00       3         press [2]
{RULE}"""


@pytest.mark.parametrize(
    ("text", "metric", "unit"),
    [(CYCLES_FLAT + CYCLES_GRAPH, "cycles", "count"), (CYCLES_GRAPH, "cost", None)],
)
def test_scaled_cycles_are_no_seconds(text, metric, unit):
    source = f"{quote(text.encode())}, 'strict=1'"
    assert rows(f"SELECT name, self, total, metric, unit FROM nodes({source})") == [
        ("main", 500, 2000, metric, unit),
        ("press", 1500, 1500, metric, unit),
    ]


def test_two_scales_are_refused():
    text = CYCLES_FLAT + CYCLES_GRAPH.replace("(K)", "(M)")
    assert "one scale" in error(f"SELECT * FROM nodes({quote(text.encode())})")


def test_a_cycle_with_damaged_calls_is_no_function():
    text = (fixtures("gprof") / "orchard.txt").read_text().replace("1+6 ", "l+6 ")
    source = quote(text.encode())
    assert rows(f"SELECT total, warnings > 0 FROM profiles({source}, 'partial=1')") == [(260, 1)]
    assert rows(f"SELECT name FROM nodes({source}, 'partial=1') WHERE name LIKE '%+%'") == []


@pytest.mark.parametrize("number", ["NaN", "1e999", "9" * 400])
@pytest.mark.parametrize("name", ["orchard-flat", "orchard-graph"])
def test_a_damaged_number_is_a_loss(name, number):
    text = fixture(name)
    places = [*re.finditer(r"0\.06|0\.02", text)]
    assert places
    for place in places:
        damaged = text[: place.start()] + number + text[place.end() :]
        line = text.count("\n", 0, place.start()) + 1
        assert ("error", line) in select("severity, line", "problems", damaged)


def test_flat_rows_that_lost_their_heads_still_join_the_call_graph():
    text = "".join(fixture("orchard").splitlines(keepends=True)[5:]).replace(
        "  press\n", "  press\n  0.00      0.26     0.00                             idle\n", 1
    )
    assert select("name", "nodes", text, "WHERE id IN (1, 9)", "partial=1") == [
        ("main",),
        ("idle",),
    ]
    assert select("total", "profiles", text, "", "partial=1") == [(260,)]


def test_a_report_collapsed_to_one_line_is_refused():
    text = " ".join(fixture("orchard").split())
    assert "line ends" in error(f"SELECT * FROM nodes({quote(text.encode())})")


VTUNE = """\
Index  % CPU Time:Total  CPU Time:Self  CPU Time:Children  Name                  Index
-----  ----------------  -------------  -----------------  --------------------  -----
                         0.092          0.908                <spontaneous>       [1]
[0]    100.0             0.092          0.908              main                  [0]
                         0.600          0.308                odd <cycle 1>       [3]

[1]    100.0             0.0            1.0                <spontaneous>         [1]
                         0.092          0.908                main                [0]

                         0.600          0.308                main                [0]
[2]    90.8              0.900          0.008              <cycle 1 as a whole>  [2]
                         0.600          0.308                odd <cycle 1>       [3]
                         0.300          -0.300               even <cycle 1>      [4]

                         0.600          0.308                main                [0]
                                                             even <cycle 1>      [4]
[3]    90.8              0.600          0.308              odd <cycle 1>         [3]
                                                             even <cycle 1>      [4]

                                                             odd <cycle 1>       [3]
[4]    30.8              0.300          0.008              even <cycle 1>        [4]
                                                             odd <cycle 1>       [3]
                         0.008          0.0                  [Import thunk f]    [5]

                         0.008          0.0                  even <cycle 1>      [4]
[5]    0.8               0.008          0.0                [Import thunk f]      [5]

Index by function name

Index  Function
-----  --------
[0]    main
[1]    <spontaneous>
[2]    <cycle 1 as a whole>
[3]    odd <cycle 1>
[4]    even <cycle 1>
[5]    [Import thunk f]
"""


def test_vtunes_call_graph():
    assert select("total, warnings", "profiles", VTUNE) == [(1000, 0)]
    assert select("name, self, total, calls", "nodes", VTUNE, "ORDER BY id") == [
        ("main", 92, 1000, None),
        ("odd", 600, 908, None),
        ("even", 300, 308, None),
        ("[Import thunk f]", 8, 8, None),
    ]
    assert select("caller, callee, total, calls", "edges", VTUNE, "ORDER BY 1, 2") == [
        ("even", "[Import thunk f]", 8, None),
        ("even", "odd", None, None),
        ("main", "odd", 908, None),
        ("odd", "even", None, None),
    ]


def test_vtunes_call_graph_cut_between_entries():
    text = VTUNE[: VTUNE.rindex("\n\n", 0, VTUNE.index("[5]    0.8"))] + "\n\n"
    assert "no entry for '[Import thunk f]'" in warnings(text)
