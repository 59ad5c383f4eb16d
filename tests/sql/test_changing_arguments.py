"""Calls whose arguments differ in each row: little memory is enough, and the rows are right."""

import pytest

from harness import PRELOAD, rows, value

FUNCTIONS = 150 if PRELOAD else 300
TOTAL = FUNCTIONS * (FUNCTIONS + 1) // 2
SMALL = "SELECT prof_config('max_memory_mb', 2)"
WITHOUT_IT = "'ignore=^' || n.name || '$'"
LEAVES = "nodes('f') n WHERE n.self > 0"


@pytest.fixture(autouse=True)
def profile(write):
    text = "".join(f"main;f{n} {n}\n" for n in range(1, FUNCTIONS + 1))
    write("f", text)
    write("g", text)


@pytest.mark.parametrize(
    "rest",
    [
        f"SELECT sum(self) FROM nodes('f', {WITHOUT_IT})",
        f"SELECT sum(after_self) FROM prof_diff('f', 'g', {WITHOUT_IT})",
        (
            f"SELECT sum(b.self) / 4 FROM nodes('[fg]', {WITHOUT_IT}) a"
            f" CROSS JOIN nodes('[fg]', {WITHOUT_IT}) b ON b.name = a.name"
        ),
    ],
    ids=["views", "comparisons", "indexes"],
)
def test_options_for_each_row(rest):
    query = f"SELECT count(*), sum(({rest}) + n.self = {TOTAL}) FROM {LEAVES}"
    assert rows(SMALL, query) == [(FUNCTIONS, FUNCTIONS)]


def test_options_that_come_round_again():
    rest = f"SELECT sum(after_self) FROM prof_diff('f', 'g', {WITHOUT_IT})"
    query = (
        f"SELECT sum(({rest}) + n.self = {TOTAL}) FROM generate_series(1, 2) CROSS JOIN {LEAVES}"
    )
    assert value(SMALL, query) == 2 * FUNCTIONS


@pytest.mark.parametrize("sides", ["'f', {}", "{}, 'f'"])
def test_one_side_of_a_comparison_for_each_row(sides):
    other = sides.format("CAST('main;' || n.name || ' 1' || char(10) AS BLOB)")
    change = f"SELECT abs(sum(delta_self)) FROM prof_diff({other})"
    assert value(SMALL, f"SELECT sum(({change}) = {TOTAL - 1}) FROM {LEAVES}") == FUNCTIONS


def test_a_long_list_of_files_is_not_kept_for_each_row(write):
    for number in range(200):
        write(f"many/{number}", "main;work 7\n")
    one = f"SELECT sum(self) FROM nodes('many', {WITHOUT_IT}) WHERE profile = 'many/5'"
    assert value(SMALL, f"SELECT sum(({one})) FROM {LEAVES}") == 7 * FUNCTIONS


def test_a_view_in_use_is_not_freed():
    rest = f"SELECT sum(self) FROM nodes('f', {WITHOUT_IT})"
    query = f"SELECT sum(({rest}) + n.self = {TOTAL}) FROM nodes('f', 'hide=main') n"
    assert value("SELECT prof_config('cache_mb', 0)", query) == FUNCTIONS


def test_a_glob_has_the_same_files_whatever_the_options():
    count = "SELECT count(*) FROM profiles('*', 'ignore=x' || (s.value % 2))"
    query = (
        f"SELECT ({count}), writefile(s.value, 'a;b 1' || char(10)) FROM generate_series(1, 4) s"
    )
    assert [files for files, _ in rows(query)] == [2] * 4


def test_row_ids_outlast_a_scope():
    first = "SELECT min(rowid) FROM nodes('f', 'ignore=x' || (s.value % 3))"
    ids = rows(f"SELECT ({first}) FROM generate_series(1, 6) s")
    assert ids[:3] == ids[3:]
    assert len(set(ids)) == 3
