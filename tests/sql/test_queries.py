"""The queries in sql/, against profiles small enough to work out by hand."""

import pytest

from harness import EVERY_FIXTURE, error, fixtures, results, rows, shell
from queries import SQL, opening, reading, script
from reports import FOLDED, RACKET, TWO_METRICS

COUNTS = fixtures("mlprof") / "count-raw-line.txt"
# With FOLDED, 40 samples. Self: lex 17, eval 10, parse 3, main 2, print 8.
SECOND = "main;parse;lex 12\nmain;print 8\n"
NAMESAKES = "loop (a/x.c:1);loop (b/x.c:9) 6\nloop (a/x.c:1) 4\n"


def answer(name, source=".", options=None, **parameters):
    return rows(opening(source, options), *reading(name, **parameters))


@pytest.fixture
def mixed(write):
    write("1.folded", FOLDED)
    write("2.folded", SECOND)
    write("3.txt", RACKET)


def test_hottest_ranks_each_metric_apart(mixed):
    assert answer("hottest", limit=2) == [
        ("samples", "lex", 2, 17, 42.5, 17, "samples", None),
        ("samples", "eval", 1, 10, 25, 11, "samples", None),
        ("time", "work@work.rkt", 1, 70, 70, 70, "ms", 12),
        ("time", "main@app.rkt", 1, 30, 30, 100, "ms", 3),
    ]


def test_hottest_gives_ten_rows_unless_told(write):
    write("p", "".join(f"main;f{i} {i}\n" for i in range(1, 30)))
    assert [row[3] for row in answer("hottest")] == list(range(29, 19, -1))


def test_namesakes_are_not_added(write):
    write("p", NAMESAKES)
    assert [row[1:6] for row in answer("hottest")] == [
        ("loop@x.c", 1, 6, 60, 6),
        ("loop@x.c", 1, 4, 40, 10),
    ]
    assert [row[3:6] for row in answer("across_runs")] == [(6, 60, 6)]
    assert sorted(row[3] for row in answer("across_runs", function="loop")) == [4, 6]


def test_calls_add_up_over_profiles(mixed):
    assert answer("calls", function="parse") == [
        ("samples", "parse", "called by", "main", 19, 100, "samples"),
        ("samples", "parse", "calls", "lex", 16, 84.2, "samples"),
    ]


def test_calls_default_to_the_hottest_of_each_metric(mixed):
    assert answer("calls") == [
        ("samples", "lex", "called by", "parse", 16, 94.1, "samples"),
        ("samples", "lex", "called by", "eval", 1, 5.9, "samples"),
        ("time", "work@work.rkt", "called by", "main@app.rkt", 70, 100, "ms"),
    ]


def test_calls_keep_namesakes_apart(write):
    write("p", NAMESAKES)
    found = answer("calls", function="loop@x.c")
    assert [(row[2], row[4], row[5]) for row in found] == [("calls", 6, 60), ("called by", 6, 100)]
    assert found[0][1] == found[1][3] != found[0][3] == found[1][1]


def test_hot_path_is_that_of_the_sum(mixed):
    # Alone, the first profile's path leads into eval.
    assert [row[1:] for row in answer("hot_path", "*.folded")] == [
        (0, "main", 40, 2, "samples", 0),
        (1, "parse", 19, 3, "samples", 0),
        (2, "lex", 16, 16, "samples", 0),
    ]
    assert [row[2] for row in answer("hot_path", "1.folded")] == ["main", "eval", "eval"]
    assert [row[2] for row in answer("hot_path", "*.folded", min_pct=45)] == ["main", "parse"]


def test_hot_path_of_a_summary_is_marked_as_estimated(mixed):
    found = answer("hot_path")
    assert [row[0] for row in found] == ["samples"] * 3 + ["time"] * 2
    assert [row[1:] for row in found[3:]] == [
        (0, "main@app.rkt", 100, 30, "ms", 1),
        (1, "work@work.rkt", 70, 70, "ms", 1),
    ]


def test_by_file_joins_cut_paths_to_the_one_that_fits(mixed, write):
    write("4.txt", RACKET.replace("/src/lib/work.rkt", "...ib/work.rkt"))
    assert answer("by_file") == [
        ("samples", None, 40, 100, "samples"),
        ("time", "/src/lib/work.rkt", 140, 70, "ms"),
        ("time", "/src/app.rkt", 60, 30, "ms"),
    ]
    write("5.txt", RACKET.replace("/src/lib/", "/other/lib/"))
    assert {row[1]: row[2] for row in answer("by_file", "*.txt")} == {
        "/src/app.rkt": 90,
        "/src/lib/work.rkt": 70,
        "/other/lib/work.rkt": 70,
        "...ib/work.rkt": 70,
    }


def test_my_code(write):
    write(
        "p",
        "main;a (/app/src/a.js:1) 40\n"
        "main;b (/app/tools/b.js:1) 25\n"
        "main;c (/app/node_modules/c.js:1) 15\n"
        "main;d (/usr/share/racket/collects/racket/contract/private/arrow.rkt:1) 10\n"
        "main;<gc> 6\n"
        "main;e 3\n"
        "main;f (...e/f.rkt:1) 1\n",
    )
    rest = {"contracts": 10, "gc": 6, "unknown": 4}
    assert {r[1]: r[3] for r in answer("my_code")} == {**rest, "libraries": 15, "unknown": 69}
    found = answer("my_code", mine="*/src/*")
    assert {r[1]: r[2] for r in found} == {"mine": 40, "libraries": 40, **rest}


def test_my_code_does_not_take_a_linked_runtime_for_mine(write):
    write(
        "p",
        "# callgrind format\nevents: Ir\nob=/srv/app/server\n"
        "fl=/srv/app/main.go\nfn=main.main\n1 10\n"
        "fl=/opt/go/src/runtime/malloc.go\nfn=runtime.mallocgc\n1 60\n"
        "fl=/opt/go/src/regexp/exec.go\nfn=regexp.add\n1 30\ntotals: 100\n",
    )

    def kinds(**parameters):
        return {r[1]: r[2] for r in answer("my_code", **parameters)}

    assert kinds() == {"libraries": 60, "unknown": 40}
    assert kinds(mine="/srv/app/*") == {"libraries": 90, "mine": 10}
    assert kinds(mine="*/server") == {"mine": 100}


def test_across_runs_keeps_runs_that_lack_the_function(mixed):
    assert [row[2:7] for row in answer("across_runs", "*", function="lex")] == [
        ("1.folded", 5, 25, 5, None),
        ("2.folded", 12, 60, 12, 7),
    ]
    assert [row[2:4] for row in answer("across_runs", "*", function="eval")] == [
        ("1.folded", 10),
        ("2.folded", None),
    ]


def test_across_runs_orders_a_log_by_number(write):
    write("log", RACKET * 11)
    assert [row[2] for row in answer("across_runs", "log")] == [f"log#{i}" for i in range(1, 12)]


def test_never_run_needs_zero_in_every_count_profile(mixed, write):
    report = COUNTS.read_text()
    write("counts-1", report)
    assert answer("never_run") == [("lexer.sml", 3, "Lexer.fail")]
    write("counts-2", report.replace("  (300)", "    (0)"))
    assert answer("never_run") == [("lexer.sml", 3, "Lexer.fail")]
    write("counts-3", report.replace("  (0)", "(300)"))
    assert answer("never_run") == []


def test_never_run_refuses_what_cannot_tell(mixed, write):
    assert "no count profile" in error(opening("."), *reading("never_run"))
    write("rounded", "9,000 ticks\nfunction  cur\n-------- -----\nf        99.9%\ng         0.0%\n")
    assert "-raw true" in error(opening("rounded"), *reading("never_run"))


def gate(*commands, **parameters):
    """Without -bail, as a careless CI job would run it."""
    return shell(script(*commands, *reading("gate", **parameters)), flags=("-list",))


def passes(process):
    assert ("passed" in process.stdout) == (process.returncode == 0), process.stderr
    return process.returncode == 0


@pytest.fixture
def versions(write):
    write("1", "main;a 1000\nmain;b 9000\n")
    write("2", "main;a 1500\nmain;b 9000\n")


def test_gate_prints_what_regressed_and_fails(versions):
    process = gate(opening("."))
    assert not passes(process)
    assert process.stdout.splitlines()[1:] == [
        "a||same|1000.0|1500.0|samples|50.0|0.0|self||./2 against ./1"
    ]
    assert "performance has regressed" in process.stderr


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"min_growth": 50}, False),
        ({"min_growth": 51}, True),
        ({"min_growth": "51"}, True),
        ({"min_share": 5}, False),
        ({"min_share": 6}, True),
        ({"min_share": 6, "max_total": 4}, False),
        ({"before": "2", "after": "1"}, True),
        ({"options": "ignore=^a$"}, True),
    ],
)
def test_gate_thresholds(versions, parameters, expected):
    assert passes(gate(**{"before": "1", "after": "2", **parameters})) == expected


def test_run10_is_later_than_run9(write):
    for number in range(8, 11):
        write(f"run{number}", f"main;a {2000 if number == 10 else 1000}\nmain;b 9000\n")
    process = gate(opening("run*"))
    assert not passes(process)
    assert "run10 against run8 to run9 (2 runs)" in process.stdout
    assert [row[2] for row in answer("across_runs", "run*")] == ["run8", "run9", "run10"]


@pytest.mark.parametrize("crashed", ["", "Segmentation fault\n"])
def test_gate_does_not_pass_over_a_newest_run_that_crashed(write, crashed):
    for name, content in (("run1", FOLDED), ("run2", FOLDED), ("run3", crashed)):
        write(name, content)
    process = gate(opening("."))
    assert not passes(process)
    assert "run3" in process.stderr


def test_gate_escapes_names_for_markdown(write):
    write("1", "# folded\nmain;a|<img>_*b*_c_d 1000\nmain;b 9000\n")
    write("2", "# folded\nmain;a|<img>_*b*_c_d 2000\nmain;b 9000\n")
    escaped = "a&#124;&#60;img&#62;&#95;&#42;b&#42;&#95;c_d|"
    assert gate(before="1", after="2", markdown=1).stdout.startswith(escaped)


def test_gate_lets_noise_pass(write):
    write("1", "main;a 10\nmain;b 90\n")
    write("2", "main;a 15\nmain;b 90\n")
    assert passes(gate(opening(".")))
    assert not passes(gate(opening("."), max_p=1))


def test_gate_sees_a_slowdown_of_everything(versions, write):
    write("2", "main;a 2000\nmain;b 18000\n")
    process = gate(opening("."))
    assert not passes(process)
    assert "(the whole run)|||10000.0|20000.0|samples|100.0|" in process.stdout


def test_gate_takes_the_missing_side_from_the_open_set(versions):
    assert passes(gate(opening("."), after="1"))
    assert not passes(gate(opening("."), before="1"))
    assert passes(gate(opening(".", "ignore=^a$")))


@pytest.mark.parametrize(
    ("opened", "parameters", "message"),
    [
        (None, {}, "prof_open"),
        (None, {"before": "1"}, "prof_open"),
        ("1", {}, "nothing to compare"),
        (None, {"before": "1", "after": "missing"}, "missing"),
        (None, {"before": "none-*", "after": "1"}, "none-*"),
        (None, {"before": "", "after": "1"}, "profvtab"),
        (None, {"before": "[12]", "after": "1"}, "both sides"),
        (None, {"before": "whole", "after": "cut"}, "partial=1"),
        (None, {"before": "whole", "after": "empty"}, "no samples"),
        (None, {"before": "whole", "after": "1"}, "one unit"),
        (None, {"before": "1", "after": "two"}, "different things"),
        (None, {"before": "1", "after": "2", "options": "focus=typo"}, "no samples"),
        (None, {"before": "1", "after": "2", "min_growth": "ten"}, "no number"),
        (None, {"before": "1", "after": "2", "max_p": 0}, "out of range"),
    ],
)
def test_gate_fails_on_input_that_it_cannot_judge(versions, write, opened, parameters, message):
    write("whole", RACKET)
    write("cut", RACKET[:-80])
    write("empty", (fixtures("racket") / "empty.txt").read_bytes())
    write("two", TWO_METRICS)
    process = gate(*([opening(opened)] if opened else []), **parameters)
    assert not passes(process)
    assert message in process.stderr


QUERIES = sorted(path.stem for path in SQL.glob("*.sql") if path.stem != "history_import")


@pytest.mark.parametrize("name", QUERIES)
def test_the_users_tables_and_modes_are_left_alone(write, name):
    for copy in "12":
        write(copy, COUNTS.read_text())
    tables = [f"CREATE TABLE {table} (x)" for table in ("nodes", "edges", "profiles", "tree")]
    schema = "SELECT sql FROM sqlite_schema UNION ALL SELECT sql FROM temp.sqlite_schema"
    sides = {"before": "1", "after": "2"} if name == "regressions" else {}
    *settings, query = reading(name, **sides)
    *_, before, _, after = results(*tables, opening("."), *settings, schema, query, schema)
    assert before == after
    assert not any(line.startswith(".") for line in (SQL / f"{name}.sql").read_text().splitlines())


@pytest.mark.parametrize("name", ["hottest", "by_file", "my_code"])
def test_nothing_is_lost_over_all_formats(name):
    sums = "SELECT metric, unit, sum(self) FROM nodes GROUP BY metric, unit"
    *_, found, expected = results(opening(EVERY_FIXTURE), *reading(name, limit=10**9), sums)
    place, unit_place = (3, 6) if name == "hottest" else (2, 4)
    assert len(expected) > 5
    for metric, unit, cost in expected:
        costs = [row[place] or 0 for row in found if (row[0], row[unit_place]) == (metric, unit)]
        assert sum(costs) == pytest.approx(cost)


def test_a_function_is_followed_through_a_move_and_a_new_suffix(write):
    write("1", RACKET.replace("work ", "work47 "))
    write("2", RACKET.replace("work ", "work39 ").replace(".rkt:", ".rkt:1"))
    assert [row[3:5] for row in answer("calls", function="main")] == [("work39@work.rkt", 140)]
    assert [row[3] for row in answer("hot_path")] == [200, 140]
    assert answer("hottest")[0][1:4] == ("work39@work.rkt", 2, 140)
    assert [row[1:4] for row in answer("across_runs", "?", function="work47")] == [
        ("work39@work.rkt", "1", 70),
        ("work39@work.rkt", "2", 70),
    ]


@pytest.mark.parametrize("options", ["merge=sum", "per=host"])
@pytest.mark.parametrize("name", ["hottest", "calls", "hot_path", "by_file", "across_runs"])
def test_merging_the_open_set_changes_no_answer(write, name, options):
    write("host=a/cpu", FOLDED)
    write("host=b/cpu", SECOND)
    assert answer(name, ".", options) == answer(name) != []


@pytest.mark.parametrize("name", ["calls", "hot_path", "across_runs"])
def test_every_format_can_be_open_at_once(name):
    assert len({row[0] for row in answer(name, EVERY_FIXTURE)}) > 5
