"""Python's profiles, saved and printed. Python's own marshal module is the reference."""

import marshal
import re
import struct

import pytest
from pytest import approx

from harness import CUT_STRIDE, assert_read_alike, error, fixtures, quote, results_for_each, rows
from saved_forms import PREFIXED_LOGS

MAIN = ("app.py", 1, "main")
WALK = ("app.py", 7, "walk")
LEN = ("~", 0, "<built-in method builtins.len>")
MANY = 2**40
STATS = {
    MAIN: (1, 1, 0.25, 2.0, {}),
    WALK: (2, 9, 1.25, 1.75, {MAIN: (2, 2, 0.5, 1.75), WALK: (7, 3, 0.75, 1.0)}),
    LEN: (MANY, MANY, 0.5, 0.5, {WALK: (MANY, MANY, 0.5, 0.5)}),
}
COSTS = "name, file, line, self, total, calls, extra ->> 'primitive_calls'"


def fixture(name):
    return (fixtures("pstats") / name).read_bytes()


def table(name="bakery"):
    return fixture(f"{name}.txt").decode()


def source(content):
    return quote(content.encode() if isinstance(content, str) else content)


def select(columns, name, content, rest=""):
    return rows(f"SELECT {columns} FROM {name}({source(content)}) {rest}")


def warnings(content):
    return " | ".join(message for (message,) in select("message", "problems", content))


EVERYTHING = [
    "SELECT format, total, warnings, meta FROM profiles({0})",
    f"SELECT {COSTS} FROM nodes({{0}})",
]


def everything(text):
    return results_for_each([text], *EVERYTHING)[0]


def test_every_fixture_is_read_without_a_warning():
    query = f"SELECT DISTINCT format, unit, warnings FROM profiles({quote(fixtures('pstats'))})"
    assert rows(query) == [("pstats", "ms", 0)]


@pytest.mark.parametrize("version", range(2, marshal.version + 1))
def test_each_marshal_version(version):
    dump = marshal.dumps(STATS, version)
    assert select("metric, total, has_stacks", "profiles", dump) == [("time", 2000, 0)]
    assert select(COSTS, "nodes", dump) == [
        ("main", "app.py", 1, 250, 2000, 1, 1),
        ("walk", "app.py", 7, 1250, 1750, 9, 2),
        (LEN[2], None, None, 500, 500, MANY, MANY),
    ]
    assert select("caller, callee, total, calls, extra", "edges", dump, "LIMIT 2") == [
        ("main", "walk", 1750, 2, '{"primitive_calls":2,"self":500}'),
        ("walk", "walk", 1000, 7, '{"primitive_calls":3,"self":750}'),
    ]


def test_python_2_refers_to_strings_by_a_list_of_its_own():
    def entry(name):
        numbers = b"I" + struct.pack("<q", MANY)
        times = b"g" + struct.pack("<d", 0.5)
        return b"i\3\0\0\0" + name + b"(\5\0\0\0" + 2 * numbers + 2 * times + b"{0"

    first = b"(\3\0\0\0t\4\0\0\0a.py" + entry(b"s\4\0\0\0caf\xe9")
    second = b"(\3\0\0\0R\0\0\0\0" + entry(b"t\1\0\0\0g")
    assert select("name, file, calls", "nodes", b"{" + first + second + b"0") == [
        ("café", "a.py", MANY),
        ("g", "a.py", MANY),
    ]


def test_a_recording_saved_and_printed():
    dump = fixture("bakery.pstats")
    expected = {
        (function, line or None): (tt * 1000, ct * 1000, calls, primitive)
        for (_, line, function), (primitive, calls, tt, ct, _) in marshal.loads(dump).items()
    }
    for content, rounding in ((dump, 1e-9), (table(), 0.5)):
        found = {(row[0], row[2]): row[3:] for row in select(COSTS, "nodes", content)}
        assert found == {key: approx(costs, abs=rounding) for key, costs in expected.items()}


def test_the_profile_module_saved_and_printed():
    columns = "substr(name, 1, 12), file, line, round(self), round(total), calls"
    saved = select(columns, "nodes", fixture("bakery-profile.pstats"))
    assert set(saved) == set(select(columns, "nodes", table("bakery-profile")))
    assert len(saved) == 15


def older_code(words):
    """A code object as Python wrote it before 3.11."""
    empty = b"(\0\0\0\0"
    text = b"s\2\0\0\0ab"
    return b"c" + b"\0" * 4 * words + text + empty * 5 + text * 2 + b"\1\0\0\0" + text


PROGRAM = (
    "def f(x): return (lambda: (x[1:2], ..., 2j, 100000000000000000000, 1e99, x in {1, 2}, b'a'))"
)


@pytest.mark.parametrize(
    "code",
    [marshal.dumps(compile(PROGRAM, "a.py", "exec"), 2), *map(older_code, (4, 5, 6))],
    ids=["this Python", "2.7", "3.7", "3.10"],
)
def test_code_in_place_of_a_name(code):
    dump = marshal.dumps(STATS, 2).replace(marshal.dumps("main", 2), code)
    assert select("name, self", "nodes", dump, "LIMIT 2") == [
        ("<code object>", 250),
        ("walk", 1250),
    ]


def test_the_profile_module_only_counts_callers():
    rest = "WHERE callee = 'knead' ORDER BY 1"
    found = select("caller, total, calls", "edges", fixture("bakery-profile.pstats"), rest)
    assert found == [("bake", None, 2), ("knead", None, 7), ("main", None, 1)]


def test_empty_and_joined_files():
    assert select("total, warnings", "profiles", marshal.dumps({})) == [(0, 0)]
    assert select("total", "profiles", marshal.dumps(STATS) * 2) == [(2000,), (2000,)]


def test_a_caller_with_no_entry():
    dump = marshal.dumps({LEN: STATS[LEN]})
    assert "'walk' has no entry" in warnings(dump)
    assert select("count(*)", "nodes", dump) == [(1,)]
    assert select("caller, total", "edges", dump) == [("walk", 500)]


START = b"{" + marshal.dumps(MAIN, 2)
SHARED = {("a.py", n, "f"): 1 for n in range(100)}
DAMAGE = {
    "a finite time": marshal.dumps({MAIN: (1, 1, float("nan"), 1.0, {})}),
    "a number of calls": marshal.dumps({MAIN: (1, -1, 1.0, 1.0, {})}),
    "fits 64 bits": marshal.dumps({MAIN: (1, 2**63, 1.0, 1.0, {})}),
    "two counts, two times": marshal.dumps({MAIN: (1, 1, 1.0)}),
    "(file, line, name)": marshal.dumps({MAIN: (1, 1, 1.0, 1.0, {"f": 1})}),
    "its own dict of callers": marshal.dumps(dict.fromkeys(SHARED, (1, 1, 1.0, 1.0, SHARED))),
    "a dict of functions": marshal.dumps(STATS) + b"N",
    "no earlier value": START + b"r\7\0\0\0",
    "no type of marshal's": START + b"?",
    "nest deeper": START + b")\1" * 100_000,
    "cut off": START + b"(\xff\xff\xff\x7f",
    "name or file": b"\xfb" + START[1:] + b")\5i\1\0\0\0i\1\0\0\0i\1\0\0\0i\1\0\0\0"
    b"{)\3r\0\0\0\0i\1\0\0\0r\0\0\0\0i\1\0\0\0" + b"00",
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_file_is_an_error(message):
    assert message in error(f"SELECT * FROM nodes({quote(DAMAGE[message])})")


def test_a_file_cut_anywhere_is_not_read(write):
    dump = fixture("bakery.pstats")
    for size in range(1, len(dump)):
        write(f"cut/{size}", dump[:size])
    query = "SELECT count(*) FROM problems('cut') WHERE severity != 'warning'"
    assert rows(query) == [(len(dump) - 1,)]


def test_a_long_name_that_is_referred_to_often(write):
    name = "x" * 10_000_000
    write("big", marshal.dumps({("a.py", n, name): (1, 1, 1.0, 1.0, {}) for n in range(50_000)}))
    assert rows("SELECT count(*), sum(self) FROM nodes('big')") == [(50_000, 50_000_000)]


def test_a_restricted_table_keeps_the_whole_total():
    [(total,)] = select("total", "profiles", table())
    [(count,)] = select("count(*)", "nodes", table())
    top = table("bakery-top")
    assert select("total, meta ->> 'functions'", "profiles", top) == [(total, count)]
    assert select("count(*)", "nodes", top) == [(3,)]
    assert "2 rows, not the 3" in warnings(top.rstrip().rpartition("\n")[0])


def test_names_and_paths_with_brackets():
    text = r"""
         7 function calls (3 primitive calls) in 1.500 CPU seconds
   ncalls  tottime  percall  cumtime  percall filename:lineno(function)
        1    1.000    1.000    1.500    1.500 C:\Code (x86)\a.py:12(<lambda>)
        2   -0.001   -0.000    0.500    0.250 profile:0(print(f(x[1:2])))
      4/0    0.501    0.125    0.000          3.10/b.py:4(g)
"""
    assert select("name, file, line, self, total", "nodes", text) == [
        ("<lambda>", r"C:\Code (x86)\a.py", 12, 1000, 1500),
        ("print(f(x[1:2]))", "profile", None, -1, 500),
        ("g", "3.10/b.py", 4, 501, 0),
    ]
    assert warnings(text) == ""


CALLERS = """\
   Ordered by: cumulative time

Function          was called by...
                      ncalls  tottime  cumtime
a.py:4(knead)     <-     7/3    0.005    0.005  a.py:4(knead)
                           2    0.002    0.006  a.py:11(bake)
"""
FORMS = {
    "deep in a log": lambda text: "serving a request\n" * 30_000 + text + "done\n",
    "own prefix": lambda text: "".join(f"[worker 3] {line}\n" for line in text.split("\n")),
    "prefix on the first line": lambda text: "app.views: " + text[text.index("\n\n") + 2 :],
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "collapsed spaces": lambda text: re.sub(r"(?m)^ ", "", re.sub(" +", " ", text)),
    "callers below": lambda text: text + CALLERS,
    "no final newline": str.rstrip,
}


@pytest.mark.parametrize("name", ["bakery", "bakery-top"])
def test_saved_forms(name):
    assert_read_alike(table(name), FORMS, *EVERYTHING)


def test_several_tables_in_a_log():
    names = ["bakery", "bakery-top", "bakery-profile"]
    found = everything("next request\n".join(map(table, names)))
    assert found == [[row for name in names for row in everything(table(name))[i]] for i in (0, 1)]


def test_an_excerpt_without_its_totals():
    text = table()
    for excerpt in (text[text.index("ncalls") :], text.partition("(function)\n")[2]):
        assert "total is not known" in warnings(excerpt)
        assert select("total", "profiles", excerpt) == [(None,)]
        assert select(COSTS, "nodes", excerpt) == select(COSTS, "nodes", text)


def test_other_text_between_rows():
    text = table().replace("(main)\n", "(main)\nHello\n")
    assert "no row of the table" in warnings(text)
    assert select(COSTS, "nodes", text) == select(COSTS, "nodes", table())


def test_a_cut_table_warns_and_has_no_wrong_row(write):
    text = table()
    for size in range(text.index("Ordered"), len(text.rstrip()), CUT_STRIDE):
        write(f"cut/{size}", text[:size])
    assert rows("SELECT path FROM profiles('cut', 'partial=1') WHERE warnings = 0") == []
    assert set(rows(f"SELECT {COSTS} FROM nodes('cut', 'partial=1')")) < set(
        select(COSTS, "nodes", text)
    )


@pytest.mark.parametrize("name", ["bakery", "bakery-top"])
def test_behind_a_prefix(name):
    assert_read_alike(table(name), PREFIXED_LOGS, *EVERYTHING)


@pytest.mark.parametrize("output", ["baked", "42"])
@pytest.mark.parametrize("prefix", ["", "web-1 | "])
def test_output_that_runs_into_the_first_line(prefix, output):
    text = table("bakery-top")
    totals = text.rfind("\n", 0, text.index("function calls")) + 1
    log = re.sub("(?m)^", prefix, output + text[totals:])
    assert everything(log) == everything(text)


@pytest.mark.parametrize("number", ["nan", "-inf", "1e999"])
def test_a_row_with_a_damaged_number_is_a_loss(number):
    text = f"1 0.001 0.001 0.002 0.002 a.py:1(f)\n1 {number} 0.001 0.001 0.001 a.py:4(g)\n"
    assert select("line", "problems", text, "WHERE severity = 'error'") == [(2,)]
