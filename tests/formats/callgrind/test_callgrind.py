"""The callgrind format. Expected costs are callgrind_annotate's, or sums of the file's lines."""

import json
import re

import pytest

from harness import assert_read_alike, error, fixtures, quote, results_for_each, rows
from saved_forms import PREFIXED_LOGS

FILES = sorted(fixtures("callgrind").iterdir())
COSTS = "name, file, line, self, total, calls"


def fixture(name):
    return (fixtures("callgrind") / f"{name}.out").read_text()


def select(columns, table, text, rest="", options=""):
    return rows(f"SELECT {columns} FROM {table}({quote(text.encode())}, '{options}') {rest}")


def costs(text, options=""):
    found = select("name, self, total", "nodes", text, options=options)
    return {name: (self_cost, total) for name, self_cost, total in found}


def warnings(text):
    return select("line, message", "problems", text)


def kiln(text):
    return select(COSTS, "nodes", text, "WHERE file LIKE '%kiln.c' ORDER BY name")


EVERYTHING = [
    "SELECT format, metric, total, warnings FROM profiles({0})",
    f"SELECT {COSTS} FROM nodes({{0}})",
    "SELECT caller, callee, total, calls FROM edges({0})",
]


def everything(text):
    return results_for_each([text], *EVERYTHING)[0]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_fixture_is_whole_and_bounded(path):
    query = f"""SELECT format, has_stacks, warnings, abs(p.total - sum(self)) < 1e-9,
                       coalesce(max(n.total), 0) <= p.total
                  FROM profiles({quote(path)}) p, nodes({quote(path)}) n"""
    assert rows(query) == [("callgrind", 0, 0, 1, 1)]


@pytest.mark.parametrize("name", ["plain", "uncompressed", "instr-jumps"])
def test_functions_whatever_the_spelling(name):
    source = "/tmp/demo-callgrind/kiln.c"
    assert kiln(fixture(name)) == [
        ("cool", source, 28, 21, 1086, 1),
        ("cool'2", source, 28, 84, 1065, 4),
        ("fib", source, 15, 21, 2827, 1),
        ("fib'2", source, 15, 2806, 2806, 176),
        ("fire", source, 9, 9624 + 8480, 18104, 7),  # its own file, and the inlined header
        ("heat", source, 21, 15, 1283, 1),
        ("heat'2", source, 21, 71, 1065, 5),
        ("main", source, 47, 0, 21136, 1),
        ("work", source, 33, 14, 21136, 1),
    ]


def test_edges_modules_and_cycles():
    text = fixture("plain")
    edges = select("caller, total, calls", "edges", text, "WHERE callee = 'fire' ORDER BY 1")
    assert edges == [("heat", 182, 1), ("heat'2", 910, 5), ("work", 17012, 1)]
    module = select("module", "nodes", text, "WHERE name = 'fire'")
    assert module == [("/tmp/demo-callgrind/kiln",)]
    members = select("name", "nodes", text, "WHERE extra ->> 'cycle' = 1 ORDER BY 1")
    assert members == [("cool'2",), ("heat'2",)]


def test_every_event_is_a_metric():
    text = fixture("instr-jumps")
    names = re.search(r"^events: (.*)", text, re.MULTILINE)[1].split()
    totals = [int(word) for word in re.search(r"^totals: (.*)", text, re.MULTILINE)[1].split()]
    metrics = select("metric, unit, total", "metrics", text)
    assert [name for name, _, _ in metrics] == names
    assert [total for _, _, total in metrics[: len(totals)]] == totals
    assert [name for name, unit, _ in metrics if unit != "count"] == ["sysTime", "sysCpuTime"]


def test_parts_and_threads_are_added_up():
    text = fixture("threads")
    [(total, meta)] = select("total, meta", "profiles", text)
    parts = [(p["part"], p["thread"], p["total"]["Ir"]) for p in json.loads(meta)["parts"]]
    assert parts == [(1, 1, 19847), (2, 2, 19847), (3, 1, 1289), (3, 2, 1289)]
    assert total == 2 * 21136
    assert costs(text)["work"] == (28, 2 * 21136)


def test_parts_with_other_events():
    text = "events: A B\nfn=f\n1 1 2\npart: 2\nevents: B C\nfn=f\n1 10 20\n"
    assert select("metric, total", "metrics", text) == [("A", 1), ("B", 12), ("C", 20)]


def test_mangled_names_are_spelled_out():
    assert costs(fixture("callers"))["fire'heat'cool"] == (910, 910)


def test_cachegrind_has_no_totals():
    found = select("file, self, total", "nodes", fixture("cachegrind"), "WHERE name = 'fire'")
    place = "/tmp/demo-callgrind"
    assert found == [(f"{place}/kiln.c", 9624, None), (f"{place}/kiln.h", 8480, None)]


def test_xdebug3():
    text = fixture("xdebug3")
    metrics = select("metric, unit", "metrics", text)
    assert metrics == [("Time_(10ns)", "ms"), ("Memory_(bytes)", "bytes")]
    found = select("name, line, calls", "nodes", text, "WHERE file LIKE '%.php' ORDER BY 1")
    assert found == [("Basket->price", 5, 2), ("countdown", 12, 4), ("{main}", 1, None)]
    alias = re.search(r"fn=(\(\d+\)) php::usleep", text)[1]
    slept = re.findall(rf"^fn={re.escape(alias)}.*\n\d+ (\d+)", text, re.MULTILINE)
    assert costs(text)["php::usleep"][0] == pytest.approx(sum(map(int, slept)) / 1e5)


@pytest.mark.parametrize("name", ["xdebug2", "xdebug2-old"])
def test_xdebug2_counts_microseconds(name):
    expected = {"php::fclose": (0.25, 0.25), "save": (0.75, 1), "{main}": (2, 3)}
    assert costs(fixture(name)) == expected
    assert len(select("id", "nodes", fixture(name))) == 3


def test_negative_memory():
    expected = {"php::fclose": (-4000, -4000), "save": (1000, -3000), "{main}": (9000, 6000)}
    assert costs(fixture("xdebug2"), "metric=Memory") == expected


def test_each_run_of_a_file_is_a_profile():
    rule = "\n==== NEW PROFILING FILE ====\n"
    text = rule + fixture("xdebug2") + rule + fixture("plain") + fixture("cachegrind") * 2
    summary = int(re.search(r"summary: (\d+)", fixture("cachegrind"))[1])
    expected = [(3, 0), (21136, 0), (summary, 0), (summary, 0)]
    assert select("total, warnings", "profiles", text) == expected


def test_inherited_events_hexadecimal_and_dots():
    text = "event: Sum = A + 10 * B : both\nevents: A B\nfn=f\n0x1f 0x10 2\n+1 . 1\n* 4\n"
    assert select("metric, total", "metrics", text) == [("A", 20), ("B", 3), ("Sum", 50)]


def test_large_and_redefined_numbers_of_names():
    text = "events: A\nfn=(9999999999) f\nfn=(1) g\nfn=(1) h\nfn=(9999999999)\n1 2\nfn=(1)\n1 3\n"
    assert costs(text) == {"f": (2, None), "h": (3, None)}


def test_namesakes_in_two_files_stay_apart():
    text = "events: A\nfl=a.c\nfn=f\n1 1\ncfi=b.c\ncfn=f\ncalls=1 7\n2 5\nfl=b.c\nfn=f\n7 5\n"
    assert select(COSTS, "nodes", text) == [
        ("f", "a.c", None, 1, 6, None),
        ("f", "b.c", 7, 5, 5, 1),
    ]


def test_callee_with_no_call_uses_up_its_file():
    text = "events: A\nfl=a.c\nfn=f\ncfi=b.c\ncfn=idle\ncfn=g\ncalls=1 7\n2 5\nfn=g\n7 5\n"
    assert select("name, file", "nodes", text) == [("f", "a.c"), ("g", "a.c")]


def test_callgrind_counts_no_position_from_a_call():
    body = "events: A\nfl=a\nfn=f\n10 1\ncfn=g\ncalls=1 1\n+5 0\ncfn=h\ncalls=1 +20\n+6 0\n"
    for creator, line in [("callgrind-3.19.0", 30), ("other", 35)]:
        text = f"creator: {creator}\n{body}"
        assert select("line", "nodes", text, "WHERE name = 'h'", "partial=1") == [(line,)]


@pytest.mark.parametrize("name", ["plain", "threads", "cachegrind", "xdebug3"])
def test_cut_at_any_line_is_never_silent(name, write):
    text = fixture(name)
    start = text.index("\n", text.index("events:"))
    for cut in [match.start() for match in re.finditer("\n", text) if match.start() > start]:
        for head in (text[:cut], text[: cut - 1]):
            if not re.search(r"^(totals|summary):.*\s*\Z", head, re.MULTILINE):
                write(f"cuts/{len(head)}", head)
    assert rows("SELECT count(*) > 20, min(warnings) > 0 FROM profiles('cuts', 'partial=1')") == [
        (1, 1)
    ]
    assert rows("SELECT path FROM profiles('cuts', 'on_error=skip')") == []


def test_half_a_line_is_left_out():
    text = "creator: callgrind-3.19.0\nevents: Ir\nfn=f\n1 5\ncfn=g\ncalls=1 1\n1 3\n2 12"
    assert costs(text, "partial=1") == {"f": (5, 5), "g": (None, 3)}
    assert "cut off" in warnings(text)[0][1]


@pytest.mark.parametrize(("name", "key"), [("plain", "totals"), ("cachegrind", "summary")])
def test_sum_that_disagrees(name, key):
    text = fixture(name).replace(f"{key}: ", f"{key}: 9")
    [(line, message)] = warnings(text)
    assert line == len(text.splitlines())
    assert "add up to" in message


@pytest.mark.parametrize("odd", ["...", "3 1 1", "3 1x", "zz=1"])
def test_odd_line(odd):
    text = f"events: A\nfn=f\n1 1\n{odd}\n2 2\n"
    assert [line for line, _ in warnings(text)] == [4]
    assert costs(text, "partial=1") == {"f": (3, None)}


@pytest.mark.parametrize(
    "text",
    [
        "events: A\nfn=f\n1 1\ncfn=g\ncalls=1 1\n",
        "events: A\nfn=f\n1 1\ncfn=g\ncalls=1 1\nfn=g\n",
        "events: A\nfn=f\n1 1\nfn=(1",
        "# callgrind format\nevents: A\n7 7\nfn=f\n1 1\n",
    ],
)
def test_half_a_record_from_any_writer(text):
    assert len(warnings(text)) == 1
    assert costs(text, "partial=1") == {"f": (1, None)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "events: A\nfn=f\n1 99999999999999999999\n",
            ":3: the cost 99999999999999999999 overflows",
        ),
        ("events: A\nfn=f\ncfn=g\ncalls=99999999999999999999 1\n1 1\n", "64 bits"),
        ("events: A A\nfn=f\n", "listed twice"),
        ("version: 2\nevents: A\nfn=f\n", "version 2"),
        ("# callgrind format\nversion: 1\n", "no 'events:' line"),
        ("events:" + "".join(f" e{i}" for i in range(300)) + "\nfn=f\n", "limit of 256"),
        ("events:\n  - push\n", "not a profile"),
    ],
)
def test_errors(text, message):
    assert message in error(f"SELECT * FROM nodes({quote(text.encode())})")


FORMS = {
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "indented": lambda text: re.sub("(?m)^", "    ", text),
    "in a log": lambda text: f"$ cat out\nevents: 3 sent\n{text}$ echo done\n2 files\n",
}


@pytest.mark.parametrize("name", ["plain", "cachegrind", "xdebug3"])
def test_saved_forms(name):
    assert_read_alike(fixture(name), FORMS, *EVERYTHING)


def test_long_cycle_and_long_name(write):
    count = 100_000
    records = (f"fn=f{i}\n1 1\ncfn=f{(i + 1) % count}\ncalls=1 1\n1 999999\n" for i in range(count))
    write("big", "events: A\n" + "".join(records) + f"fn={'x' * 10_000_000}\n1 1\n")
    query = "SELECT count(*), max(total), max(length(name)) FROM nodes('big')"
    assert rows(query) == [(count + 1, count, 10_000_000)]


@pytest.mark.parametrize(("last", "cost"), [("7 40 64", 40), ("7 40", None)])
def test_last_line_of_an_excerpt_needs_all_its_costs(last, cost):
    text = (
        "creator: callgrind-3.19.0\nevents: Ir Dr\nfn=f\n1 5 8\ncfn=g\ncalls=1 7\n1 40 64\nfn=g\n"
    )
    assert costs(text + last, "partial=1")["g"][0] == cost
    assert "cut off" in warnings(text + last)[0][1]


def test_unknown_header_line_below_the_events():
    text = "events: Ir\nhost: kiln\nfn=f\n1 5\n"
    assert (costs(text), warnings(text)) == ({"f": (5, None)}, [])


@pytest.mark.parametrize("name", ["plain", "cachegrind", "xdebug3"])
def test_behind_a_prefix(name):
    assert_read_alike(fixture(name), PREFIXED_LOGS, *EVERYTHING)


@pytest.mark.parametrize("name", ["plain", "cachegrind", "xdebug3"])
def test_a_command_of_several_lines_in_a_log(name):
    text = re.sub("(?m)^cmd: .*", r"\g<0> -c 'a\nb'", fixture(name))
    meta = "meta ->> 'creator', meta ->> 'cmd'"
    log = "serving a request\n" * 9_000 + text
    assert select(meta, "profiles", log) == select(meta, "profiles", text) != [(None, None)]
    assert everything(log) == everything(fixture(name))


@pytest.mark.parametrize(
    "text",
    [
        "events: click\nsummary: 3 buttons\n",
        "events: 12\ntotals: 40\n",
        "max_events: all\nmax_totals: 40\n",
        "creator: xdebug team\nlicense: PHP\n",
    ],
)
def test_settings_with_the_same_keys_are_no_profile(text):
    assert "not a profile" in error(f"SELECT * FROM nodes({quote(text.encode())})")


@pytest.mark.parametrize("line", ["2 NaN", "+2 inf", "* -nan", "-2 1x"])
def test_a_damaged_last_cost_is_a_loss(line):
    text = f"events: A\nfn=f\n1 1\n{line}\n"
    assert select("severity, line", "problems", text) == [("error", 4)]
    assert costs(text, "partial=1") == {"f": (1, None)}


def test_fi_before_a_function_is_its_file():
    text = (
        "events: Ticks\nfi=b.py\nfn=g\n7 5\n\nfi=a.py\nfn=f\n1 1\ncfn=g\ncfi=b.py\ncalls=2 7\n1 5\n"
    )
    assert select(COSTS, "nodes", text) == [
        ("g", "b.py", 7, 5, 5, 2),
        ("f", "a.py", None, 1, 6, None),
    ]


def test_fi_of_inlined_code_does_not_reach_the_next_function():
    text = "events: A\nfl=a.c\nfn=f\n1 1\nfi=a.h\n2 2\nfn=g\n3 4\n"
    assert select("name, file, self", "nodes", text) == [("f", "a.c", 3), ("g", "a.c", 4)]


@pytest.mark.parametrize(("end", "severity"), [("", "error"), ("totals: 7\n", "warning")])
def test_functions_never_named_are_a_loss_unless_the_totals_agree(end, severity):
    text = f"events: A\nfn=(3)\n1 1\nfn=(4)\n1 2\nfn=(3)\n1 4\n{end}"
    assert select("severity, line", "problems", text) == [(severity, 2)]
    assert costs(text, "partial=1") == {"(3)": (5, None), "(4)": (2, None)}


def test_file_and_object_never_named():
    text = "events: A\nob=(2)\nfl=(5)\nfn=f\n1 1\nob=(2)\nfn=f\n1 2\n"
    assert select("name, file, module, self", "nodes", text) == [("f", None, None, 3)]
    assert [line for line, _ in warnings(text)] == [2, 3]


def test_xdebug_repeats_main_with_the_clock():
    text = fixture("xdebug2-old")
    again = text[text.index("fl=/srv/shop/index.php") :]
    late = "fl=/srv/shop/lib.php\nfn=bye\n9 500\n"
    repeated = text + again.replace("0 2000", "0 1400000000002000") + late
    assert costs(repeated) == costs(text + late)
    assert select("calls", "edges", repeated) == [(1,), (1,)]
    assert select("severity", "problems", repeated) == [("warning",)]
    assert costs(text + again)["{main}"][0] == 2 * 2  # as with auto_prepend_file


@pytest.mark.parametrize("last", ["2 +400", "2 4,000", "2 40x"])
def test_odd_last_line_is_a_loss(last):
    assert select("severity, line", "problems", f"events: A\nfn=f\n1 1\n{last}") == [("error", 4)]


@pytest.mark.parametrize(
    ("header", "unit", "total"),
    [
        ("events: alloc_space(kB)", "bytes", 3 * 1024),
        ("events: alloc_space(B)", "bytes", 3),
        ("events: cpu(hrs)", "ms", 3 * 3_600_000),
        ("events: samples(count)", "count", 3),
        ("events: Microseconds", "ms", 0.003),
        ("event: T : Nanoseconds\nevents: T", "ms", 3e-6),
        ("event: PB : Possibly lost Bytes\nevents: PB", "bytes", 3),
        ("event: DB : Definitely lost Bytes (direct plus indirect)\nevents: DB", "bytes", 3),
        ("event: PBk : Possibly lost Blocks\nevents: PBk", "count", 3),
        ("event: R : requests per second\nevents: R", "count", 3),
        ("events: PB", "count", 3),
        ("events: S", "count", 3),
    ],
)
def test_unit_of_an_event(header, unit, total):
    assert select("unit, total", "profiles", f"{header}\nfn=f\n1 3\n") == [(unit, total)]


@pytest.mark.parametrize(("creator", "calls"), [("xtree-1", None), ("callgrind-3.19.0", 0)])
def test_no_calls_means_not_counted(creator, calls):
    text = f"creator: {creator}\nevents: A\nfn=f\ncfn=g\ncalls=0 1\n1 5\nfn=g\n1 5\ntotals: 5\n"
    assert select("calls, total", "edges", text) == [(calls, 5)]
    assert select("calls", "nodes", text, "WHERE name = 'g'") == [(calls,)]


def test_xtree_with_no_call_has_totals():
    assert costs("creator: xtree-1\nevents: curB\nfn=main\n3 64\ntotals: 64\n") == {
        "main": (64, 64)
    }
