"""Racket's text report. The right answers come from the JSON of the same run."""

import json
import re
import textwrap

import pytest

from harness import (
    CUT_STRIDE,
    ROOT,
    assert_read_alike,
    error,
    fixtures,
    quote,
    results,
    results_for_each,
    rows,
    value,
)

RUNS = ["recursion", "threads", "errortrace", "names", "hidden"]
REPORTS = [*RUNS, "recursion-by-self", "recursion-by-total", "empty"]
NODES = "id, name, file, line, col, self, total, extra"
EDGES = "caller_id, callee_id, caller, callee, total, pct_of_caller, pct_of_callee"
RULE = "-" * 60
HEADS = f"{'=' * 60}\nCaller\nIdx Total Self Name+src Local%\nms(pct) ms(pct) Callee\n{'=' * 60}\n"


def report(name):
    return (fixtures("racket") / f"{name}.txt").read_text(encoding="utf-8")


def blob(text):
    return quote(text.encode())


def collapse(text):
    return " ".join(text.split())


def wrap(width):
    return lambda text: textwrap.fill(
        collapse(text), width, break_long_words=False, break_on_hyphens=False
    )


def prefix(start):
    return lambda text: "".join(
        f"{start.format(number)}{line}\n" for number, line in enumerate(text.splitlines(), 100)
    )


def queries(options=""):
    arguments = f"{{0}}, {quote(options)}"
    return [
        f"SELECT total, samples, warnings, meta FROM profiles({arguments})",
        f"SELECT {NODES} FROM nodes({arguments})",
        f"SELECT {EDGES} FROM edges({arguments}) ORDER BY 1, 2",
    ]


def tables(text, options=""):
    return results_for_each([text], *queries(options))[0]


def made_up(*blocks):
    header = (
        "Total cpu time observed: 1000ms (out of 1000ms)\n"
        "Number of samples taken: 20 (once every 50ms)\n"
    )
    return header + HEADS + "".join(f"{block}\n{RULE}\n" for block in blocks)


def lone_rows(*texts):
    return made_up(*(f"[{i}] 10(1.0%) 10(1.0%) {text}" for i, text in enumerate(texts, 1)))


def printed_pct(part, whole):
    return pytest.approx(100 * part / whole if whole else 0, abs=0.0501)


both_layouts = pytest.mark.parametrize("layout", [str, collapse])


@pytest.mark.parametrize("name", RUNS)
def test_text_agrees_with_the_json_of_the_same_run(name):
    run = json.loads((fixtures("racket-json") / f"{name}.json").read_text(encoding="utf-8"))
    [(total, samples, warnings, meta)], nodes, edges = tables(report(name))
    assert (total, samples, warnings) == (round(run["total_time"]), run["sample_number"], 0)
    assert len(nodes) == len(run["nodes"]) - 1 - json.loads(meta).get("hidden", 0)

    positions = {}
    for id_, label, file, line, col, self_ms, total_ms, _ in nodes:
        [(position, node)] = [
            (position, node)
            for position, node in enumerate(run["nodes"])
            if position
            and (node["id"] or "???") == label
            and (line is None or node["src"].endswith(f"{file[-8:]}:{line}:{col}"))
        ]
        positions[position] = id_
        assert (self_ms, total_ms) == (round(node["self"]), round(node["total"]))

    calls = {
        (positions[call["caller"]], positions[call["callee"]]): call
        for node in run["nodes"]
        for call in node["callees"]
        if call["caller"] in positions and call["callee"] in positions
    }
    assert {edge[:2] for edge in edges} == set(calls)
    for caller, callee, _, _, ms, of_caller, of_callee in edges:
        call = calls[caller, callee]
        caller_ms, callee_ms = (run["nodes"][call[end]]["total"] for end in ("caller", "callee"))
        assert of_caller == printed_pct(call["callee_time"], caller_ms)
        assert of_callee == printed_pct(call["caller_time"], callee_ms)
        rounding = 0.5 + 0.0005 * max(caller_ms, callee_ms)
        assert ms <= call["total"] + rounding
        assert ms >= max(call["caller_time"], call["callee_time"]) - 3 * rounding


@pytest.mark.parametrize("order", ["self", "total"])
def test_the_order_changes_only_the_ids(order):
    def without_ids(name):
        _, nodes, edges = tables(report(name))
        return {node[1:] for node in nodes}, {edge[2:] for edge in edges}

    assert without_ids(f"recursion-by-{order}") == without_ids("recursion")


SAVED_FORMS = {
    "collapsed": collapse,
    "a word a line": wrap(1),
    "wrapped at 37": wrap(37),
    "wrapped at 100": wrap(100),
    "commented": prefix(";;"),
    "unknown prefix": prefix("worker<{}>: "),
    "in an SQL comment": prefix("-- "),
    "with a time of day": prefix("12:00:{} "),
    "from a container": prefix("web-1 | "),
    "from a container, after output": lambda text: prefix("web-1 | ")(f"result: 42{text}"),
    "in a CI log": prefix("2026-01-02T03:04:05.{}Z "),
    "in Markdown": lambda text: f"# Slow\n\n```\n{text}```\n",
    "no last newline": str.rstrip,
    "in a page": lambda text: f"Results\n{RULE}\nstep [1] 50.0%\n42{text}done\n\n{RULE}\nbye",
    "collapsed in a page": lambda text: collapse(f"Results {RULE} {text} done {RULE} bye"),
    "deep in a log": lambda text: "compiling a module\n" * 50000 + text + "ok\n" * 200000,
}


@pytest.mark.parametrize("name", REPORTS)
def test_a_saved_form_gives_the_rows_of_the_original(name):
    assert_read_alike(report(name), SAVED_FORMS, *queries())


@both_layouts
def test_several_reports_in_a_log(layout):
    names = REPORTS * 5
    profiles, nodes, _ = tables(layout("".join(f"run {n}\n{report(n)}" for n in names)))
    singles = dict(zip(REPORTS, results_for_each(map(report, REPORTS), *queries()), strict=True))
    assert profiles == [singles[name][0][0] for name in names]
    assert nodes == [node for name in names for node in singles[name][1]]


def test_each_report_has_its_own_prefix():
    text = report("threads")
    log = prefix("> ")(text) + text + prefix("web-1 | ")(text) + prefix(";; ")(text)
    assert tables(log)[:2] == [table * 4 for table in tables(text)[:2]]


def test_reports_beside_those_of_another_format():
    run = (fixtures("racket-json") / "threads.json").read_text(encoding="utf-8")
    source = blob(f"{report('threads')}{run}\n{collapse(report('threads'))}")
    assert rows(f"SELECT format, warnings FROM profiles({source})") == [
        ("racket", 0),
        ("racket-json", 0),
        ("racket", 0),
    ]


@pytest.mark.parametrize("form", [str, prefix(";; ")])
def test_an_excerpt_before_a_whole_report_is_read_too(form):
    text = report("threads")
    profiles, nodes, _ = tables(form(text[text.index("[1]") :] + text))
    assert [profile[0] for profile in profiles] == [None, tables(text)[0][0][0]]
    assert nodes == tables(text)[1] * 2


@pytest.mark.parametrize("figure", ["NaN", "+inf.0", "1e999", "9" * 400])
def test_a_row_with_a_bad_figure_is_an_error(figure):
    text = made_up(f"[1] {figure}(1.0%) 10(1.0%) f /a.rkt:1:0")
    assert ":8: a figure in this row" in error(f"SELECT * FROM nodes({blob(text)})")


def test_an_excerpt_deep_in_a_log_needs_its_format_named(tmp_path):
    text = report("threads")
    (tmp_path / "log").write_text("compiling a module\n" * 20000 + text[text.index("[1]") :])
    assert "format=" in error("SELECT * FROM nodes('log')", cwd=tmp_path)
    assert (
        rows(f"SELECT {NODES} FROM nodes('log', 'format=racket')", cwd=tmp_path) == tables(text)[1]
    )


def test_the_header_is_in_meta():
    text = report("hidden")
    cpu_time, interval = re.search(r"out of (\d+)ms.*?every (\d+)ms", text, re.DOTALL).groups()
    assert json.loads(value(f"SELECT meta FROM profiles({blob(text)})")) == {
        "cpu_time": int(cpu_time),
        "interval": int(interval),
        "hidden": int(re.search(r"(\d+) of \d+ hidden", text)[1]),
        "hide_self_pct": 1,
        "hide_local_pct": 2,
    }
    assert value(f"SELECT meta ->> 'threads' FROM profiles({blob(report('threads'))})") == 3


@both_layouts
@pytest.mark.parametrize("name", ["names", "errortrace"])
def test_a_report_cut_anywhere_gives_true_rows_and_a_warning(name, layout, tmp_path):
    text = layout(report(name))
    _, nodes, edges = tables(text)
    closing_rule = len(text.rstrip().rstrip("-"))
    sizes = range(text.index("(out of"), closing_rule, CUT_STRIDE)
    for size in sizes:
        (tmp_path / str(size)).write_text(text[:size], encoding="utf-8")
    source = quote(tmp_path)
    counts, cut_nodes, cut_edges = results(
        f"SELECT count(*), min(warnings) > 0 FROM profiles({source}, 'partial=1')",
        f"SELECT DISTINCT id, name, line, self, total, col FROM nodes({source}, 'partial=1')",
        f"SELECT DISTINCT caller_id, callee_id, caller, callee FROM edges({source}, 'partial=1')",
    )
    assert counts == [(len(sizes), 1)]
    true_nodes = {(*n[:2], n[3], *n[5:7], col) for n in nodes for col in (n[4], None)}
    assert set(cut_nodes) <= true_nodes
    assert set(cut_edges) == {edge[:4] for edge in edges}


@both_layouts
def test_without_a_header_percentages_are_as_printed(layout):
    block = f"main [1] 100.0%\n[2] 300(30.0%) 125(12.5%) work /a/b.rkt:3:0\n{RULE}\n"
    source = blob(layout(f"{RULE}\n{block}" * 2))
    assert (
        rows(f"SELECT total, warnings > 0 FROM profiles({source}, 'partial=1')") == [(None, 1)] * 2
    )
    assert (
        rows(f"SELECT name, self_pct, total_pct FROM nodes({source}, 'partial=1')")
        == [("work", 12.5, 30.0)] * 2
    )
    assert (
        rows(f"SELECT {EDGES} FROM edges({source}, 'partial=1')")
        == [(1, 2, "main", "work", 300, None, 100)] * 2
    )


@both_layouts
def test_an_odd_line_anywhere_in_the_table_changes_nothing_but_the_warnings(layout):
    lines = report("errortrace").splitlines(keepends=True)
    _, nodes, edges = tables("".join(lines))
    first = next(i for i, line in enumerate(lines) if line.startswith("[1]"))
    places = range(first, len(lines))
    texts = [layout("".join([*lines[:at], "GC: 0:min @ 12K\n", *lines[at:]])) for at in places]
    for at, found in zip(places, results_for_each(texts, *queries()), strict=True):
        [(_, _, warnings, _)], odd_nodes, odd_edges = found
        assert warnings > 0, at
        assert (odd_nodes, odd_edges) == (nodes, edges), at


@both_layouts
def test_an_elision_invents_no_edge(layout):
    lines = report("recursion").splitlines(keepends=True)
    true_edges = {edge[:2] for edge in tables("".join(lines))[2]}
    places = range(12, len(lines) - 5)
    texts = [layout("".join([*lines[:at], "<snip>\n", *lines[at + 4 :]])) for at in places]
    for at, found in zip(places, results_for_each(texts, *queries("partial=1")), strict=True):
        [(_, _, warnings, _)], _, edges = found
        assert warnings > 0, at
        assert {edge[:2] for edge in edges} <= true_edges, at


@both_layouts
@pytest.mark.parametrize(
    ("name", "source", "place"),
    [
        ("f", "/a b/c.rkt:3:14", ("/a b/c.rkt", 3, 14)),
        ("f", r"C:\My Files\c.rkt:3:14", (r"C:\My Files\c.rkt", 3, 14)),
        ("f", "... b/c.rkt:3:14", ("... b/c.rkt", 3, 14)),
        ("f", "/c.rkt:#120", ("/c.rkt", None, None)),
        ("[running body]", "/c.rkt:##f", ("/c.rkt", None, None)),
        ("draw method in canvas%", "(unknown source)", (None, None, None)),
        ("(map ...)", "c.rkt:3:14", ("c.rkt", 3, 14)),
        ("n" * 37, "...n source)", (None, None, None)),
        ("n" * 39, "... source)", (None, None, None)),
        ("n" * 41, "...:3:14", (None, 3, 14)),
        ("n" * 42, "...3:14", (None, None, None)),
        ("n" * 60, "...", (None, None, None)),
        (".../more.rkt:261:28", "(unknown source)", (".../more.rkt", 261, 28)),
    ],
)
def test_sources(name, source, place, layout):
    [(_, _, warnings, _)], [node], _ = tables(layout(lone_rows(f"{name} {source}")))
    assert (node[1], node[2:5], json.loads(node[7])) == (name, place, {"source": source})
    assert warnings == 0


def test_a_cut_path_gets_the_longest_spelling_where_only_one_fits():
    printed = ["...b/x.rkt", "/a/b/x.rkt", ".../x.rkt", "...c/x.rkt", "/b/x.rkt", "...a/b/x.rkt"]
    _, nodes, _ = tables(lone_rows(*(f"f {path}:1:0" for path in printed)))
    assert [node[2] for node in nodes] == [*printed[:5], "/a/b/x.rkt"]


def test_a_row_that_a_mail_program_wrapped():
    text = report("threads")
    assert tables(re.sub(r" (/\S+:\d+:\d+)\n", r"\n\1\n", text)) == tables(text)


@pytest.mark.parametrize(
    ("of_caller", "of_callee", "total"),
    [("0.3", "33.3", 3.33), ("0.1", "90.0", 9), ("0.8", "10.0", 8), ("5.0", "10.0", 10)],
    ids=["the finer", "the callee's", "the caller's", "no more than an end"],
)
def test_the_weight_of_an_edge(of_caller, of_callee, total):
    text = made_up(
        f"[1] 1000(100.0%) 0(0.0%) a /a.rkt:1:0\nb [2]{of_caller}%",
        f"a [1] {of_callee}%\n[2] 10(1.0%) 10(1.0%) b /a.rkt:2:0",
    )
    assert value(f"SELECT total FROM edges({blob(text)})") == pytest.approx(total)


def test_self_time_stands_for_a_number_of_samples():
    text = made_up("[1] 1000(100.0%) 350(35.0%) a /a.rkt:1:0")
    assert rows(f"SELECT value, count FROM samples({blob(text)})") == [(350, 7)]


def test_prose_about_reports_is_no_profile():
    text = "Profiling results\n-----------------\nSee the row [3] 10(1.0%) 5(0.5%) of the table.\n"
    assert "not a profile" in error(f"SELECT * FROM nodes({blob(text)})")


def test_the_example_gets_slower_in_one_function():
    source = quote(ROOT / "examples" / "profiles" / "nightly")
    assert value(f"SELECT sum(warnings) FROM profiles({source})") == 0
    [(name, profile)] = rows(
        f"SELECT name, profile FROM nodes({source}) ORDER BY self DESC LIMIT 1"
    )
    assert (name, profile[-14:]) == ("stop-word?", "2026-12-04.txt")


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ('body of "/a/b c.rkt"', "/a/b c.rkt"),
        ('body of (submod "/a/b.rkt" main)', "/a/b.rkt"),
        (r'body of "C:\a\b.rkt"', r"C:\a\b.rkt"),
        (r'body of "\\host\a\b.rkt"', r"\\host\a\b.rkt"),
        ("body of decl", None),
        ("....rkt:12:4", None),
    ],
)
def test_the_file_that_a_name_gives(name, file):
    text = f"{HEADS}[1] 9(100.0%) 9(100.0%) {name} (unknown source)\n{RULE}\n"
    assert rows(f"SELECT name, file FROM nodes({blob(text)})") == [(name, file)]


def test_a_path_cut_down_to_its_extension_is_not_the_only_other_file():
    text = f"{HEADS}[1] 9(50.0%) 9(50.0%) f a.rkt:1:0\n{RULE}\n"
    text += f"[2] 9(50.0%) 9(50.0%) g ....rkt:7:2\n{RULE}\n"
    assert rows(f"SELECT file, line FROM nodes({blob(text)}) WHERE name = 'g'") == [(None, 7)]
