"""GHC's reports. Expected costs are the reports' own columns."""

import json
import re

import pytest

from harness import CUT_STRIDE, assert_read_alike, error, fixtures, quote, results_for_each, rows
from saved_forms import PREFIXED_LOGS

NAMES = ["percent", "counts", "json", "no-source"]
HEADS = "COST CENTRE MODULE SRC no. entries %time %alloc %time %alloc\n"


def fixture(name):
    return (fixtures("ghc") / f"{name}.prof").read_text(encoding="utf-8")


def select(columns, table, text, rest="", options=""):
    return rows(f"SELECT {columns} FROM {table}({quote(text.encode())}, '{options}') {rest}")


def warnings(text):
    return [message for (message,) in select("message", "problems", text)]


EVERYTHING = [
    "SELECT format, unit, total, samples, warnings FROM profiles({0})",
    "SELECT name, module, file, line, self, total, calls FROM nodes({0})",
    "SELECT stack, value FROM samples({0}, 'metric=alloc')",
]


def everything(text):
    return results_for_each([text], *EVERYTHING)[0]


def header(ticks, alloc):
    return (
        f"total time = 1.00 secs ({ticks} ticks @ 1000 us, 4 processors)\n"
        f"total alloc = {alloc:,} bytes\n"
    )


@pytest.mark.parametrize("name", ["percent", "counts", "json"])
def test_header_places_and_entries(name):
    text = fixture(name)
    ticks = int(re.search(r'(?:\(|"total_ticks": )(\d+)', text)[1])
    columns = "format, metric, unit, total, samples, warnings, meta ->> 'tick_interval'"
    assert select(columns, "profiles", text) == [("ghc", "time", "ms", ticks, ticks, 0, 1000)]
    assert select(
        "name, module, line, col, calls",
        "nodes",
        text,
        "WHERE file = 'Loom.hs' AND line < 16 ORDER BY line",
    ) == [
        ("fib", "Main", 5, 1, 343878 + 1628650),
        ("warp", "Main", 8, 1, 7),
        ("weft", "Main", 9, 1, 6),
        ("<+>", "Main", 12, 1, 6),
        ("größe", "Main", 15, 1, 6),
    ]
    calls = select("caller, calls", "edges", text, "WHERE callee = 'fib' ORDER BY 1")
    assert calls == [("table", 1628650), ("warp", 343878)]


@pytest.mark.parametrize("name", ["counts", "json"])
def test_exact_bytes(name):
    found = select("stack, value", "samples", fixture(name), "WHERE value > 1e7", "metric=alloc")
    assert ("MAIN;CAF;main;warp;fib", 26459040) in found
    assert ("MAIN;CAF;main;warp;weft;größe", 167041152) in found
    total = select("total", "nodes", fixture(name), "WHERE name = 'weft'", "metric=alloc")
    assert total == [(528 + 80 + 167041152,)]


def test_old_layout():
    text = fixture("no-source")
    found = select("name, file, self, total, calls", "nodes", text, "WHERE self > 0")
    assert found == [("fib", None, 800, 800, 12000), ("warp", None, 200, 800, 7)]
    assert select("count", "samples", text, "WHERE name = 'fib'") == [(30,), (10,)]
    assert select("module", "nodes", text, "WHERE name = 'CAF'") == [("Main",), ("GHC.Handle",)]
    [(meta,)] = select("meta", "profiles", text)
    assert json.loads(meta) == {
        "end_time": "Mon Mar  7 09:30 2011",
        "command": "loom +RTS -p -RTS",
        "total_time": 1,
        "total_ticks": 50,
        "tick_interval": 20000,
        "total_alloc": 2_000_000,
    }


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("f A.B src/A/B.hs:(117,5)-(118,43)", ("f", "A.B", "src/A/B.hs", 117, 5)),
        (r"f.\ A C:\My Code\A.hs:3:9", ("f.\\", "A", r"C:\My Code\A.hs", 3, 9)),
        ("CAF:x1 A <no location info>", ("CAF:x1", "A", None, None, None)),
        ("two words A A.hs:1:2-3", ("two words", "A", "A.hs", 1, 2)),
    ],
)
def test_names(names, expected):
    text = f"{header(1, 1)}{HEADS}{names} 1 1 100.0 100.0 100.0 100.0\n"
    assert select("name, module, file, line, col", "nodes", text) == [expected]


def test_rows_that_round_to_nothing_get_the_summarys_cost():
    """Each of 250 callers spends 0.04% in `tiny`, and 0.36% in itself."""
    text = header(100_000, 100_000) + "COST CENTRE MODULE SRC %time %alloc\ntiny A <x> 10.0 10.0\n"
    text += f"{HEADS}MAIN MAIN <built-in> 1 0 0.0 0.0 100.0 100.0\n"
    for i in range(250):
        text += f" f{i} A <x> 2 1 0.4 0.4 0.4 0.4\n  tiny A <x> 3 1 0.0 0.0 0.0 0.0\n"
    assert warnings(text) == []
    assert select("self, self_pct", "nodes", text, "WHERE name = 'tiny'") == [(10_000, 10)]
    assert select("DISTINCT value", "samples", text, "WHERE name = 'tiny'") == [(40,)]


def test_summary_alone():
    text = fixture("no-source").split("individual")[0]
    assert select("name, self, total", "nodes", text, options="partial=1") == [
        ("fib", 800, None),
        ("warp", 200, None),
    ]
    assert select("has_stacks, total, warnings", "profiles", text, options="partial=1") == [
        (0, 1000, 1)
    ]


def test_tree_without_heads_is_not_added_to_the_summary():
    text = re.sub(r".*entries.*\n", "", fixture("no-source"))
    assert select("name, self", "nodes", text, options="partial=1") == [("fib", 800), ("warp", 200)]
    assert "tree of cost centres is missing" in warnings(text)[0]


def test_tree_alone():
    text = fixture("no-source").split("inherited")[1]
    assert select("self, unit", "nodes", text, "WHERE name = 'fib'") == [(80, "percent")]
    assert "percentages" in warnings(text)[0]


@pytest.mark.parametrize("name", ["percent", "counts", "no-source"])
def test_cut_that_loses_a_cost_is_never_silent(name, write):
    text = fixture(name)
    last_costly_row_end = text.index("\n", text.rindex("fib"))
    for cut in range(text.index("total alloc"), last_costly_row_end, CUT_STRIDE):
        write(f"cuts/{cut}", text[:cut])
    assert rows(
        f"SELECT count(*) > {500 // CUT_STRIDE}, min(warnings) > 0 FROM profiles('cuts', 'partial=1')"
    ) == [(1, 1)]
    assert rows("SELECT path FROM profiles('cuts', 'on_error=skip')") == []


def test_half_a_count_is_left_out():
    text = fixture("counts").rstrip()[:-1]
    assert "cut off" in warnings(text)[0]
    assert select("id", "samples", text, "WHERE stack = 'MAIN;main'", "partial=1") == []


def test_lost_rows_and_indents_and_odd_lines():
    text = fixture("no-source")
    assert "do not add up" in warnings(re.sub(r".* 158 .*\n", "", text))[0]
    assert len(warnings(re.sub(r"(?m)^ +", "", text))) == 1
    assert "no row" in warnings(text.replace("  warp", "...\n  warp"))[0]


FORMS = {
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "indented": lambda text: re.sub("(?m)^", "    ", text),
    "in a log": lambda text: f"$ cat loom.prof\n{text}$ echo done\n",
}


@pytest.mark.parametrize("name", NAMES)
def test_saved_forms(name):
    assert_read_alike(fixture(name), FORMS, *EVERYTHING)


def test_decimal_comma():
    text = fixture("no-source")
    assert everything(re.sub(r"(\d)\.(\d)", r"\1,\2", text)) == everything(text)


@pytest.mark.parametrize("name", NAMES)
def test_two_reports(name):
    once = select("total, warnings", "profiles", fixture(name))
    assert select("total, warnings", "profiles", fixture(name) * 2) == once * 2


@pytest.mark.parametrize("order", [sorted, reversed])
def test_json_keys_in_any_order(order):
    report = json.loads(fixture("json"), object_pairs_hook=lambda pairs: dict(order(pairs)))
    assert everything(json.dumps(report)) == everything(fixture("json"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"profile": {"id": ', '"profile": {"id": 9', "not listed"),
        ('"ticks": 0', '"ticks": -1', "negative"),
        ('"ticks": 0,', "", "lacks its id, ticks or alloc"),
        ('"tick_interval"', '"other"', "tick_interval"),
        ('{"id": 2, "label"', '{"id": 1, "label"', "no id of its own"),
        ("]}\n}", "", "cut off"),
    ],
)
def test_damaged_json(old, new, message):
    source = quote(fixture("json").replace(old, new, 1).encode())
    assert message in error(f"SELECT * FROM nodes({source})")


def test_json_total_that_disagrees():
    text = fixture("json").replace('"total_alloc":', '"total_alloc":1')
    assert warnings(text) == []
    [(severity, message)] = select("severity, message", "problems", text, options="metric=alloc")
    assert (severity, "total alloc" in message) == ("error", True)


def test_deep_tree_and_long_name(write):
    depth = 100_000
    centres = json.dumps([{"id": 1, "label": "x" * 10_000_000, "module": "A"}])
    tree = '{"id":1,"entries":1,"alloc":0,"ticks":1,"children":[' * depth + "]}" * depth
    totals = f'"total_ticks":{depth},"total_alloc":0,"tick_interval":1000'
    write("deep", f'{{{totals},"cost_centres":{centres},"profile":{tree}}}')
    query = "SELECT length(name), self, total, calls FROM nodes('deep')"
    assert rows(query) == [(10_000_000, depth, depth, depth)]


@pytest.mark.parametrize("name", ["percent", "counts", "no-source"])
def test_behind_a_prefix(name):
    assert_read_alike(fixture(name), PREFIXED_LOGS, *EVERYTHING)


def test_each_report_of_a_log_has_its_own_prefix():
    text = fixture("no-source")
    log = (
        "no newline" + text + re.sub("(?m)^(?=.)", "> ", text.expandtabs()) + fixture("json") + text
    )
    columns = "total, warnings, meta"
    [plain], [as_json] = (select(columns, "profiles", t) for t in (text, fixture("json")))
    assert select(columns, "profiles", log) == [plain, plain, as_json, plain]


def test_a_row_with_a_damaged_number_is_a_loss():
    text = header(1, 1) + HEADS + "MAIN MAIN <built-in> 1 0 0.0 0.0 100.0 100.0\n"
    text += " f A <x> 2 1 NaN 0.0 0.0 0.0\n g A <x> 3 1 100.0 100.0 100.0 100.0\n"
    assert select("severity, line", "problems", text) == [("error", 5)]


def aligned(*tree):
    """A tree as GHC pads it, from each row's indented label, own share and inherited share."""
    heads = "COST CENTRE MODULE SRC      no. entries %time %alloc %time %alloc\n"
    return heads + "".join(
        f"{label:11} Main   M.hs:{n}:1 {n} 1 {own:.1f} 0.0 {inherited:.1f} 0.0\n"
        for n, (label, own, inherited) in enumerate(tree, 1)
    )


def test_a_centre_with_no_name_goes_below_the_caller_that_lacks_its_cost():
    text = aligned(
        ("MAIN", 0, 100),
        (" a", 10, 60),
        ("  b", 20, 20),
        ("", 5, 30),
        ("", 10, 25),
        ("    c", 15, 15),
        ("", 40, 40),
    )
    assert dict(select("stack, value", "samples", text, "WHERE value > 0")) == {
        "MAIN;a": 10,
        "MAIN;a;b": 20,
        "MAIN;a;???": 5,
        "MAIN;a;???;???": 10,
        "MAIN;a;???;???;c": 15,
        "MAIN;???": 40,
    }
    assert select("DISTINCT module, file", "nodes", text) == [("Main", "M.hs")]


@pytest.mark.parametrize("number", [100001, 1000001])
def test_a_long_number_touches_the_longest_module(number):
    text = (
        "COST CENTRE MODULE       no. entries %time %alloc %time %alloc\n"
        "MAIN        MAIN         101 0 25.0 25.0 100.0 100.0\n"
        f" pack       Data.Word8{number} 7 75.0 75.0 75.0 75.0\n"
    )
    found = select("module, self, calls", "nodes", text, "WHERE name = 'pack'")
    assert found == [("Data.Word8", 75, 7)]
