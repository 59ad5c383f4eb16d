"""mlprof's table. The fixtures are written to its layout, for programs that do not exist."""

import json
import re
import textwrap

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
    value,
)

TABLES = sorted(fixtures("mlprof").iterdir())
COSTS = "name, file, line, self, total"


def fixture(name):
    return (fixtures("mlprof") / f"{name}.txt").read_text()


def select(columns, table, text, options=""):
    return rows(f"SELECT {columns} FROM {table}({quote(text.encode())}, {quote(options)})")


def warnings(text):
    return select("line, message", "problems", text)


EVERYTHING = [
    "SELECT format, metric, unit, total, samples, warnings, meta FROM profiles({0})",
    f"SELECT id, {COSTS}, self_pct, extra FROM nodes({{0}})",
]


def everything(text):
    return results_for_each([text], *EVERYTHING)[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("time", ("time", "ms", 8000, 800)),
        ("time-thresh", ("time", "ms", 8000, 800)),
        ("time-2001", ("time", "ms", 4000, 400)),
        ("alloc-stack", ("alloc", "bytes", 2_000_000, None)),
        ("alloc-2003", ("alloc", "bytes", 10_000, None)),
        ("count-raw-line", ("count", "count", 2_400_600, None)),
    ],
)
def test_the_total_is_the_program_plus_gc(name, expected):
    columns = "metric, unit, total, samples, warnings, has_stacks"
    assert select(columns, "profiles", fixture(name)) == [(*expected, 0, 0)]


def test_raw_values_positions_and_stack_columns():
    assert select(COSTS, "nodes", fixture("time-stack-raw-line")) == [
        ("Maze.solve.step", "maze.sml", 41, 4550, 7300),
        ("<gc>", None, None, 1500, 1500),
        ("Queue.push", "lib/queue.fun", 12, 1070, 1370),
        ("Queue.push", "lib/queue.fun", 12, 480, 480),
        ("Array.tabulate", "$(SML_LIB)/basis/arrays-and-vectors/sequence.fun", 88, 290, 490),
        ("Grid.@@", "my grids/grid.sml", 7, 100, 100),
        ("<main>", None, None, 10, 8000),
    ]


def test_printed_columns_are_kept():
    text = fixture("time-stack-raw-line")
    extra = json.loads(select("extra", "nodes", text)[0][0])
    assert (extra["cur_pct"], extra["stack"], extra["gc"]) == (56.9, 6100, 1200)
    meta = json.loads(select("meta", "profiles", text)[0][0])
    assert meta == {"program": 6500, "gc": 1500, "columns": "cur raw stack raw GC raw"}


def test_without_raw_values_costs_are_shares_of_the_total():
    assert select("self, total", "nodes", fixture("alloc-stack"))[0] == (1_500_000, 1_560_000)
    assert select("self, total", "nodes", fixture("time"))[0] == (4552, None)
    assert select("self", "nodes", fixture("time-2001")) == [(2500,), (1010,), (490,)]


def test_a_sample_is_ten_ms():
    assert select("value, count", "samples", fixture("time-raw-line"))[0] == (4550, 455)


def test_count_tables_keep_zeros_and_spaces_in_names():
    assert select("name, line, self", "nodes", fixture("count-raw-line"))[1:] == [
        ("Lexer.next.<case c ::  rest>", 10, 1_200_000),
        ("Lexer.next.<case []>", 9, 300),
        ("Lexer.fail", 3, 0),
    ]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("map <basis>/list/list.sml: 57", ("map", "<basis>/list/list.sml", 57, None)),
        ("f.<case a  b> a.sml: 2", ("f.<case a  b>", "a.sml", 2, None)),
        ("f  a.sml 12.5-14.20", ("f", "a.sml", 12, 5)),
        ("f  C:\\ml\\a.sml: 4", ("f", "C:\\ml\\a.sml", 4, None)),
        ("a.sml: 4", ("a.sml: 4", "a.sml", 4, None)),
        ("Util.%", ("Util.%", None, None, None)),
    ],
)
def test_labels(label, expected):
    text = f"5 ticks\nfunction cur\n-------- ---\n{label} 100.0%\n"
    assert select("name, file, line, col", "nodes", text) == [expected]


def test_blocks_nested_under_a_function_are_not_counted_twice():
    text = fixture("time-2001").replace("push_0", "     loop_7 80.00%\n     L_2 20.00%\npush_0")
    assert select("sum(self)", "nodes", text) == [(4000,)]
    assert warnings(text) == []


def each_line(prefix):
    return lambda text: "".join(prefix + line for line in text.splitlines(keepends=True))


SAVED_FORMS = {
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "no final newline": str.rstrip,
    "indented": each_line("    "),
    "quoted": each_line("> "),
    "own prefix": each_line("worker-1 | "),
    "markdown": lambda text: f"# Run\n```\n{text}```\nSo step takes 56.9% of it.\nTotal: 1.0%",
    "shell": lambda text: f"$ mlprof a mlmon.out\n{text}real 1.25\nme@box:~$ ",
    "deep in a log": lambda text: "compiling a function, 12 ticks\n" * 9000 + text + "done\n",
}


@pytest.mark.parametrize("path", TABLES, ids=lambda path: path.stem)
def test_saved_forms_read_alike(path):
    assert_read_alike(path.read_text(), SAVED_FORMS, *EVERYTHING)


def test_line_numbers_that_grow_a_digit():
    text = (TABLES[0].parent / "count-raw-line.txt").read_text()
    lines = enumerate(text.splitlines(keepends=True), start=6)
    assert everything("".join(f"{number:6}\t{line}" for number, line in lines)) == everything(text)


@pytest.mark.parametrize("spaces", [" +", r"\s+"])
@pytest.mark.parametrize("path", TABLES, ids=lambda path: path.stem)
def test_collapsed_tables_read_alike(path, spaces):
    text = path.read_text().replace("my grids", "grids").replace("::  rest", ":: rest")
    assert everything(re.sub(spaces, " ", text)) == everything(text)


@pytest.mark.parametrize("spaces", ["\n", " "])
def test_several_tables_in_a_file(spaces):
    text = "".join(f"% mlprof a mlmon.out\n{path.read_text()}" for path in TABLES)
    expected = [select("total, warnings", "profiles", path.read_text())[0] for path in TABLES]
    assert select("total, warnings", "profiles", text.replace("\n", spaces)) == expected


@pytest.mark.parametrize("width", range(60, 81, 4))
@pytest.mark.parametrize("name", ["time-raw-line", "time-stack-raw-line"])
def test_rows_that_a_mail_has_wrapped_are_joined(name, width):
    lines = fixture(name).splitlines()
    text = "".join(textwrap.fill(line, width, break_on_hyphens=False) + "\n" for line in lines)
    assert select(COSTS, "nodes", text) == select(COSTS, "nodes", fixture(name))
    assert select("total", "profiles", text) == [(8000,)]
    [(_, message)] = warnings(text)
    assert "wrapped" in message


@pytest.mark.parametrize("name", ["time", "alloc-raw"])
def test_a_gc_clause_on_the_next_line_counts(name):
    assert everything(fixture(name).replace(" (", "\n(", 1)) == everything(fixture(name))


def test_a_lost_gc_clause_is_a_warning():
    [(line, message)] = warnings(fixture("time").replace(" (1.50 seconds GC)", ""))
    assert (line, "GC clause" in message) == (1, True)


def test_a_table_that_ends_after_its_rule_is_a_warning():
    [(_, message)] = warnings(fixture("time").partition("Maze")[0])
    assert "no rows" in message


@pytest.mark.parametrize("share", ["56.9%", "0.1%"])
def test_a_row_with_a_remark_after_it_is_kept(share):
    text = fixture("time").replace(share, f"{share}  see here")
    assert select(COSTS, "nodes", text) == select(COSTS, "nodes", fixture("time"))


def test_a_damaged_last_row_is_a_warning():
    text = fixture("time").replace("<main>", "job 10: <main>").replace("6.0%", "5.9%")
    assert [line for line, _ in warnings(text)] == [10]


def test_prose_with_a_share_below_a_short_table_is_no_warning():
    text = fixture("time").partition("Array")[0] + "\nThe other 4.9% is spread thinly.\n"
    assert warnings(text) == []


def test_rows_of_a_functor_file_alone():
    text = "".join(line for line in fixture("time-raw-line").splitlines(True) if "Queue" in line)
    assert select("self", "nodes", text) == [(1070,), (480,)]


def test_an_ellipsis_marks_an_excerpt():
    lines = fixture("time-raw-line").splitlines(keepends=True)
    text = "".join([*lines[:5], "...\n", lines[-1]])
    assert select("self", "nodes", text, options="partial=1") == [(4550,), (1500,), (10,)]
    [(line, message)] = warnings(text)
    assert (line, "excerpt" in message) == (6, True)


@pytest.mark.parametrize("dropped", [1, 3])
def test_without_the_totals_line_percentages_are_as_printed(dropped):
    text = "".join(fixture("time-raw-line").splitlines(keepends=True)[dropped:])
    assert select("total, unit, warnings", "profiles", text) == [(None, "ms", 1)]
    assert select("self, self_pct", "nodes", text)[0] == (4550, 56.9)


def test_other_text_inside_a_table_is_a_warning():
    text = fixture("time").replace("<gc>", "make: still running\n<gc>")
    assert select("count(*)", "nodes", text) == [(7,)]
    assert [line for line, _ in warnings(text)] == [5]


def test_a_raw_value_that_contradicts_its_percentage_is_a_warning():
    assert [line for line, _ in warnings(fixture("time-raw-line").replace("4.55s", "1.55s"))] == [4]


@pytest.mark.parametrize("name", ["time-stack-raw-line", "count-raw-line", "alloc-stack"])
def test_a_cut_row_is_left_out_with_a_warning(name):
    text = fixture(name)
    whole = select(COSTS, "nodes", text)
    first_row = text.index("-\n") + 2
    cuts = [text[:at] for at in range(first_row, len(text), CUT_STRIDE)]
    cuts = [cut for cut in cuts if cut[-1] != "\n" and text[len(cut)] != "\n"]
    found = results(
        *(
            f"SELECT {columns} FROM {table}({quote(cut.encode())}, 'partial=1')"
            for cut in cuts
            for columns, table in [(COSTS, "nodes"), ("warnings", "profiles")]
        )
    )
    for cut, nodes, warned in zip(cuts, found[::2], found[1::2], strict=True):
        assert (nodes, warned) == (whole[: cut.count("\n") - 3], [(1,)]), cut


def test_a_table_with_no_samples_has_no_nodes():
    text = "0.00 seconds of CPU time (0.00 seconds GC)\nfunction cur\n-------- ---\n"
    assert select("total, warnings", "profiles", text) == [(0, 0)]
    assert select("name", "nodes", text) == []


@pytest.mark.parametrize(
    "text",
    [
        "It took 2.50 seconds of CPU time\nand that is too long.\n",
        "The clock made 12 ticks\nload 12.5%\n",
        "1,024 bytes allocated in the heap\nProductivity 98.5% of total user\n",
        "6.50 seconds of CPU time (1.5",
    ],
)
def test_prose_is_no_table(text):
    assert "profvtab:" in error(f"SELECT * FROM nodes({quote(text.encode())})")


def test_many_tables_on_one_line(tmp_path):
    path = tmp_path / "many"
    path.write_text(" ".join(fixture("time-raw-line").split() * 2000))
    assert value(f"SELECT sum(self) FROM nodes({quote(path)})") == 2000 * 8000


@pytest.mark.parametrize("number", ["NaN", "1e999", "9" * 400])
@pytest.mark.parametrize(
    ("name", "place", "line"),
    [("time", "6.50", 1), ("time", "56.9", 4), ("time", "13.4", 6), ("alloc-raw", "400,000", 5)],
)
def test_a_damaged_number_is_a_loss(name, place, line, number):
    text = fixture(name).replace(place, number)
    assert ("error", line) in select("severity, line", "problems", text)


def test_rows_alone_behind_a_prefix():
    lines = fixture("time-raw-line").splitlines(keepends=True)[3:]
    text = "".join(f"web-1 | {line}" for line in lines)
    assert select(COSTS, "nodes", text) == select(COSTS, "nodes", fixture("time-raw-line"))


@pytest.mark.parametrize(
    ("label", "name", "file", "module"),
    [
        ("Maze.Grid.at  grid.sml: 7", "Maze.Grid.at", "grid.sml", "Maze"),
        ("Maze.glue  <unknown>", "Maze.glue", None, "Maze"),
        ("glue <unknown>", "glue", None, None),
        ("<unknown>", "<unknown>", None, "<unknown>"),
        ("<main>", "<main>", None, "<main>"),
        ("solve.loop  maze.sml: 3", "solve.loop", "maze.sml", None),
        ("Maze.sml: 3", "Maze.sml: 3", "Maze.sml", None),
    ],
)
def test_a_label_gives_name_file_and_outermost_structure(label, name, file, module):
    text = (
        f"1.00 seconds of CPU time (0.00 seconds GC)\nfunction cur\n-------- ---\n{label} 100.0%\n"
    )
    assert select("name, file, module, self", "nodes", text) == [(name, file, module, 1000)]


def test_tables_with_and_without_positions_pair_in_a_diff():
    before, after = (quote(fixture(name).encode()) for name in ("time", "time-raw-line"))
    assert value(f"SELECT match FROM prof_diff({before}, {after}) WHERE name = 'Grid.@@'") == "same"
