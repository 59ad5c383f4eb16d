"""A statement reports its first warning, or first file left out, and counts the rest."""

import subprocess

import pytest

from harness import host_environment, quote, shell, shell_command
from reports import FOLDED, PROSE, TABLES
from terminal import shown_by

ODD = "main;a 1\nno count here\nmain;b 2\nmain;c 3\nnor here\nmain;d 4\nmain;e 5\n"
ODD_NODES = "nodes('odd', 'partial=1')"
WARNING = "profvtab: warning (and 1 more): odd:2: "
LOG_PREFIX = "(28) "  # SQLITE_WARNING


@pytest.fixture(autouse=True)
def files(write):
    write("odd", ODD)
    write("good", FOLDED)
    write("prose", PROSE)


def logged(*statements):
    process = shell(".log stderr\n" + "".join(f"{statement};\n" for statement in statements))
    assert process.returncode == 0, process.stderr
    lines = process.stderr.splitlines()
    assert all(line.startswith(LOG_PREFIX) for line in lines)
    return [line.removeprefix(LOG_PREFIX) for line in lines]


def on_terminal(*statements):
    def run(terminal):
        subprocess.run(
            [*shell_command(), *statements],
            stdout=subprocess.DEVNULL,
            stderr=terminal,
            env=host_environment(),
            check=True,
        )

    return shown_by(run).decode().splitlines()


def test_every_table_reports_once_for_each_statement():
    calls = [f"{table}('odd', 'partial=1')" for table in TABLES if table != "problems"]
    calls += ["prof_diff('good', 'odd', 'partial=1')", "prof_diff('odd', 'odd', 'partial=1')"]
    lines = logged(*(f"SELECT * FROM {call}" for call in calls))
    assert [line[: len(WARNING)] for line in lines] == [WARNING] * len(calls)


@pytest.mark.parametrize(
    "query",
    [
        f"* FROM {ODD_NODES} LIMIT 1",
        f"* FROM {ODD_NODES} WHERE name = 'none'",
        f"* FROM {ODD_NODES} a, edges('./odd', 'partial=1') b",
        f"id FROM {ODD_NODES} UNION ALL SELECT id FROM {ODD_NODES}",
        f"(SELECT count(*) FROM nodes('odd', 'partial=1 hide=' || n.name)) FROM {ODD_NODES} n",
        f"(SELECT count(*) FROM {ODD_NODES} WHERE id = value) FROM generate_series(1, 3)",
    ],
)
def test_a_file_counts_once(query):
    [line] = logged(f"SELECT {query}")
    assert line.startswith(WARNING)


@pytest.mark.parametrize(
    ("source", "start"),
    [
        ('["good", "missing"]', "left out: missing: no such file"),
        ('["prose", "good", "missing"]', "left out (and 1 more): prose: "),
        ('["odd", "prose"]', "warning (and 2 more problems; 1 file left out in all): odd:2: "),
    ],
)
def test_files_left_out(source, start):
    call = f"nodes({quote(source)}, 'on_error=skip partial=1')"
    [line] = logged(f"SELECT * FROM {call} a, {call} b")
    assert line.startswith(f"profvtab: {start}")


def test_a_file_left_out_for_a_warning_counts_as_one():
    [line] = logged("SELECT * FROM nodes('*', 'on_error=skip strict=1')")
    assert line.startswith("profvtab: left out: odd:2: ")


def test_what_is_not_reported():
    assert not logged(
        "SELECT * FROM nodes('[gp]*')",
        "SELECT * FROM problems('[\"odd\", \"missing\"]', 'partial=1 on_error=skip')",
    )
    assert shell(f"SELECT * FROM {ODD_NODES};").stderr == ""


def test_a_terminal_is_told_unless_that_is_turned_off():
    query, off = f"SELECT * FROM {ODD_NODES}", "SELECT prof_config('warnings', 0)"
    [line] = on_terminal(query, off, query)
    assert line.startswith(WARNING)
    assert logged(off, query) == [line]


@pytest.mark.parametrize("padding", ["", "x"])
def test_a_name_stays_text(padding, write):
    write(f"d/\x1b[2J\x9b{padding}{'é' * 100}", ODD)
    query = "SELECT * FROM nodes('d', 'partial=1')"
    [line], [head] = on_terminal(query), logged(query)
    assert f"d/␛[2J[U+009B]{padding}{'é' * 100}:2: " in line
    assert line.startswith(head)


def test_the_messages_of_problems_stay_text():
    options = "'metric=' || char(27, 155)"
    assert "'␛[U+009B]'" in shell(f"SELECT message FROM problems('good', {options});").stdout
