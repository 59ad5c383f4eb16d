"""Tables, records, and the writing of files."""

import csv
import io
import os
import resource
import signal
import subprocess
import unicodedata
from pathlib import Path

import pytest

from command import COMMAND, SLOW, STACKS, USUAL, attempt, on_terminal, output, records, refusal

LONG_NAME = "start_" + "関数e\u0301" * 30 + "_end"


def width_of(text):
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W")
        for c in text
    )


def test_a_table(write):
    assert output("top", write("a", STACKS).name) == (
        "profile: a, metric: samples, unit: samples\n"
        "name  self  self_pct              total  total_pct\n"
        "work    30      75.0  ██████████     30       75.0\n"
        "rest    10      25.0  ███▍           10       25.0\n"
        "main     0       0.0                 40      100.0\n"
    )


@pytest.mark.parametrize("columns", [40, 61, 80])
def test_a_table_fits_the_terminal(write, columns):
    write("a", f"main;{LONG_NAME} 123456789\nmain;short 1\n")
    _, *lines = on_terminal("top", "a", columns=columns).splitlines()
    assert len({width_of(line) for line in lines}) == 1
    assert width_of(lines[0]) == columns
    name, cost, *_ = lines[1].split()
    assert name.startswith("st") and "…" in name and name.endswith("nd")
    assert cost == "123456789"


def test_a_caption_keeps_its_labels(write):
    caption, *_ = on_terminal("top", write("long" * 20, STACKS), columns=50).splitlines()
    assert caption == "profile: …longlong, metric: samples, unit: samples"


def test_a_spark_is_whole_or_left_out(write):
    for run in range(12):
        write(f"r/{run}", f"main;a_function_with_a_long_name {300 if run < 6 else 900}\n")
    assert "██████  r/6" in on_terminal("trend", "r", columns=100)
    narrow = on_terminal("trend", "r", columns=64)
    assert "█" not in narrow and "a_function_" in narrow


def test_a_table_that_cannot_fit_is_not_cut():
    query = f"SELECT '{LONG_NAME}' a, {', '.join(['123456789'] * 9)}"
    assert LONG_NAME in on_terminal("sql", query)


def test_the_ending_of_a_file_chooses_the_form(write):
    for name, expected in ("a.csv", "x\n1\n"), ("a.json", '[{"x":1}]\n'), ("a.md", "| x |\n"):
        output("sql", "SELECT 1 x", "-o", name)
        assert Path(name).read_text().startswith(expected)
    output("sql", "SELECT 1 x", "-o", "a.json", "--output=csv")
    assert Path("a.json").read_text() == "x\n1\n"


def test_markdown_leaves_numbers_readable():
    assert "| <0.0001 |" in output("diff", USUAL, SLOW, "--output=markdown")


def test_nothing_is_cut_in_a_pipe(write):
    assert LONG_NAME in output("top", write("a", f"main;{LONG_NAME} 1\n"), env={"COLUMNS": "40"})


def test_small_costs_keep_their_digits(write):
    assert " 0.0001230 " in output("top", write("a", "main;work 0.000123\nmain;rest 0.0001\n"))


@pytest.mark.parametrize("form", ["table", "csv", "json", "markdown"])
def test_no_control_character_reaches_a_terminal(form):
    query = "SELECT char(27, 7, 13, 0, 127, 155, 8238) || CAST(x'9b' AS TEXT) AS \"\x1b\""
    shown = on_terminal("sql", query, f"--output={form}").replace("\n", "")
    assert shown.isprintable()


def test_csv_keeps_names_text_and_numbers_whole():
    names = ["=1+1", "+x", "-x", "@x", "\tx", "\rx"]
    values = ", ".join(f"'{name}'" for name in [*names, 'a,"b"\nc'])
    text = output("sql", f"SELECT {values}, -0.1 - 0.2, 9007199254740993, NULL", "--output=csv")
    _, row = csv.reader(io.StringIO(text, newline=""))
    texts = [*(f"'{name}" for name in names), 'a,"b"\nc']
    assert row == [*texts, repr(-0.1 - 0.2), "9007199254740993", ""]


def test_json_is_valid_for_any_value():
    query = "SELECT CAST(x'22ff5c0a' AS TEXT) a, x'00ff' b, x'' c, 0.1 + 0.2 d, -1e999 e, NULL f"
    assert records("sql", query) == [
        {"a": '"ÿ\\\n', "b": "00ff", "c": "", "d": 0.1 + 0.2, "e": float("-inf"), "f": None}
    ]


def test_markdown_keeps_names_text():
    assert output("sql", "SELECT '<b>|`' AS \"a|b\", 1 AS n", "--output=markdown") == (
        "| a&#124;b | n |\n|---|---:|\n| &#60;b&#62;&#124;&#96; | 1 |\n"
    )


def test_a_picture_is_not_for_a_terminal():
    assert "-o FILE.svg" in on_terminal("flame", SLOW, status=2)


def test_a_file_is_replaced_through_its_link_and_keeps_its_mode(write):
    write("old", "old").chmod(0o640)
    os.symlink("old", "link")
    assert output("sql", "SELECT 1 x", "-o", "link") == ""
    assert Path("old").read_text() == "x\n1\n"
    assert Path("old").stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir()) == ["link", "old"]


def test_a_failure_leaves_the_file_alone(write):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    old = write("old", STACKS)
    assert "no such column" in refusal("sql", "SELECT 1; SELECT x", "-o", "old")
    assert "cannot write old" in refusal("flame", SLOW, "-o", "old", preexec_fn=fill_the_disk)
    assert "is a source too" in refusal("flame", "./old", "-o", "old")
    assert "cannot write missing/new" in refusal("flame", SLOW, "-o", "missing/new")
    assert old.read_text() == STACKS
    assert os.listdir() == ["old"]


def test_a_closed_pipe_is_a_failure():
    reader, writer = os.pipe()
    os.close(reader)
    assert attempt("top", SLOW, stdout=writer, status=2).stderr == b""
    os.close(writer)


def test_ctrl_c_leaves_no_file(write):
    os.mkfifo("pipe")
    process = subprocess.Popen(
        [*COMMAND, "flame", "pipe", "-o", "flame.svg"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    )
    # This returns once the command is reading.
    with open("pipe", "wb"):
        assert len(os.listdir()) == 2
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert os.listdir() == ["pipe"]


def test_namesakes_keep_their_places_on_a_narrow_terminal(write):
    path = write("a", "main;f (one.c:1) 3\nmain;f (two.c:2) 1\n")
    shown = on_terminal("top", path, columns=44)
    assert max(map(len, shown.splitlines())) <= 44
    assert "one.c" in shown and "two.c" in shown


def test_a_function_in_two_profiles_is_no_namesake(write):
    for name in "ab":
        write(name, "a_function_of_some_length (some/long/path.c:1) 3\n")
    assert "a_function_of_some_length" in on_terminal("top", "a", "b", "--merge=none", columns=62)
