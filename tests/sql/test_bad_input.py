"""What the tables do with files that are missing, damaged or no profile."""

import gzip
import os
import re

import pytest

from harness import error, fixtures, quote, results, rows, shell, value
from manifests import Syntax, cases, name_of, spellings
from reports import FOLDED, PROSE, RACKET, TABLES

MANY_LINES = "".join(f"main;f{n} 1\n" for n in range(20_000)).encode()
BROKEN_GZIP = gzip.compress(MANY_LINES)[:-1000]
ODD_LINE = FOLDED + "this line has no count\n" + FOLDED
UNREADABLE = {"empty": "", "prose": PROSE, "binary": bytes(range(256)), "broken": BROKEN_GZIP}


@pytest.fixture(autouse=True)
def files(write):
    for name, content in UNREADABLE.items():
        write(name, content)
    write("good", FOLDED)


@pytest.mark.parametrize("name", ["missing", *UNREADABLE])
def test_a_named_file_that_cannot_be_read(name):
    for table in TABLES:
        message = error(f"SELECT count(*) FROM {table}('{name}')")
        assert re.search(rf"profvtab: {name}\b.*: .+; .+", message), message
    assert rows(f"SELECT path, severity FROM problems('{name}')") == [(name, "error")]


@pytest.mark.parametrize("name", ["missing", *UNREADABLE])
def test_on_error_skip_leaves_a_file_out_whole(name):
    source = quote(f'["{name}", "good"]')
    assert f"profvtab: {name}" in error(f"SELECT count(*) FROM samples({source})")
    assert rows(f"SELECT DISTINCT profile FROM samples({source}, 'on_error=skip')") == [("good",)]


def test_a_file_that_the_system_will_not_open():
    os.symlink("loop", "loop")  # unlike a missing permission, this also stops root
    assert "profvtab: loop" in error("SELECT * FROM nodes('loop')")


@pytest.mark.parametrize("source", ["docs", "docs/*", "docs/*.none", "hollow"])
def test_a_search_that_finds_no_profile(source, write):
    write("docs/notes", PROSE)
    os.mkdir("hollow")
    assert f"profvtab: {source}" in error(f"SELECT count(*) FROM nodes('{source}')")
    assert value(f"SELECT count(*) FROM problems('{source}')") > 0


@pytest.mark.parametrize("source", ["runs", "runs/*"])
def test_a_search_skips_what_is_no_profile(source, write):
    write("runs/a-notes", PROSE)
    write("runs/empty", "")
    write("runs/good", FOLDED)
    assert results(
        f"SELECT profile FROM profiles('{source}')",
        f"SELECT path, profile, severity FROM problems('{source}')",
    ) == [[("runs/good",)], [("runs/a-notes", None, "skipped"), ("runs/empty", None, "skipped")]]


def test_a_search_does_not_skip_a_broken_profile(write):
    write("runs/good", FOLDED)
    write("runs/spoilt", BROKEN_GZIP)
    assert "profvtab: runs/spoilt" in error("SELECT count(*) FROM nodes('runs')")
    assert rows("SELECT path, severity FROM problems('runs')") == [("runs/spoilt", "error")]


@pytest.mark.parametrize("spelling", spellings(Syntax.JSON), ids=name_of)
def test_broken_json(spelling, write):
    text = spelling.chain(["main", "work"])
    write("cut", text[: text.rindex('"')])
    assert "profvtab: cut" in error("SELECT count(*) FROM nodes('cut')")


@pytest.mark.parametrize("name", cases("errors"))
def test_an_error_names_the_file_and_the_cause(name, write):
    content, cause = cases("errors")[name]
    write("bad", content)
    assert re.search(f"profvtab: bad.*{cause}", error("SELECT count(*) FROM nodes('bad')"))


def test_an_odd_line_is_a_warning(write):
    write("odd", ODD_LINE)
    assert results(
        "SELECT total, warnings FROM profiles('odd')",
        "SELECT path, profile, severity, line FROM problems('odd')",
    ) == [[(40, 1)], [("odd", "odd", "warning", 6)]]


def test_strict_makes_a_warning_an_error(write):
    write("odd", ODD_LINE)
    message = error("SELECT * FROM nodes('odd')", "SELECT * FROM nodes('odd', 'strict=1')")
    assert "profvtab: odd:6: " in message
    both = """'["odd", "good"]', 'strict=1 on_error=skip'"""
    assert rows(f"SELECT profile FROM profiles({both})") == [("good",)]
    assert value("SELECT count(*) FROM problems('odd', 'strict=1')") > 0


def test_a_report_that_is_cut_off_gives_its_whole_records(write):
    write("cut", RACKET[: RACKET.index(" [2]  70") + 9])
    assert results(
        "SELECT name FROM nodes('cut', 'partial=1')",
        "SELECT DISTINCT severity FROM problems('cut', 'partial=1')",
    ) == [
        [("main",)],
        [("warning",)],
    ]


def test_text_around_a_report_is_no_problem(write):
    write("session", f"$ racket app.rkt\n{RACKET}$ exit\n")
    assert value("SELECT count(*) FROM nodes('session', 'strict=1')") == 2
    assert rows("SELECT * FROM problems('session')") == []


def test_a_report_with_no_samples():
    path = quote(fixtures("racket") / "empty.txt")
    tables = ("profiles", "nodes", "problems")
    assert results(*(f"SELECT count(*) FROM {t}({path})" for t in tables)) == [
        [(1,)],
        [(0,)],
        [(0,)],
    ]


def test_a_format_that_must_be_converted_names_the_command(write):
    write("recording", b"gmon\1" + bytes(200))
    assert "gprof PROGRAM" in error("SELECT * FROM nodes('recording')")


def test_problems_of_the_open_set(write):
    write("runs/notes", PROSE)
    write("runs/odd", ODD_LINE)
    assert rows("SELECT prof_open('runs')", "SELECT path, severity FROM problems") == [
        ("runs/notes", "skipped"),
        ("runs/odd", "warning"),
    ]


def test_the_connection_works_after_errors_which_are_all_sqlite_error():
    script = "".join(f"SELECT count(*) FROM nodes('{name}');\n" for name in [*UNREADABLE, "good"])
    process = shell(script * 2, flags=())
    assert process.stdout.split() == ["4", "4"]
    assert process.stderr.count("profvtab: ") == 2 * len(UNREADABLE)
    # The shell adds the result code in brackets, unless it is SQLITE_ERROR.
    assert not re.search(r" \(\d+\)$", process.stderr, re.MULTILINE)
