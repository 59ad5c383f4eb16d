"""The history database that sql/history_import.sql keeps."""

import gzip
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import pytest

from harness import EVERY_FIXTURE, fixtures, results, rows, shell
from queries import opening, reading, script
from reports import FOLDED, RACKET, RACKET_LOG, TWO_METRICS

DATABASE = Path("history.db")
VERSION_1 = Path(__file__).with_name("history_v1.sql")
VERSION_2 = Path(__file__).with_name("history_v2.sql")
VERSION_1_MTIME = 1798205297  # 2026-12-25T13:28:17Z
IMPORT = reading("history_import")
DAMAGED = gzip.compress(FOLDED.encode() * 500)[:-20]


def imported(source, options=None, **parameters):
    """How many profiles were imported, and how many skipped."""
    commands = opening(source, options), *reading("history_import", **parameters)
    [counts] = rows(*commands, database=DATABASE)
    return counts


def plain(query):
    """The answer of a SQLite without the extension."""
    with closing(sqlite3.connect(DATABASE)) as connection:
        return connection.execute(query).fetchall()


def change(statements):
    with closing(sqlite3.connect(DATABASE)) as connection:
        connection.executescript(statements)


def dump():
    with closing(sqlite3.connect(DATABASE)) as connection:
        return list(connection.iterdump())


def runs():
    return plain("SELECT label, part, total FROM history_profiles ORDER BY profile_id")


def log(*totals):
    """A log with a report for each of these totals."""
    return "".join(f"next run\n{RACKET.replace('100ms', f'{total}ms')}" for total in totals)


def failure(source, flags=()):
    """The message of an import that has to fail and change nothing."""
    before = dump()
    process = shell(script(opening(source), *IMPORT), database=DATABASE, flags=flags)
    assert process.returncode == 1
    assert dump() == before
    return process.stderr


@pytest.mark.parametrize("table", ["profiles", "nodes", "edges"])
def test_every_column_and_row_is_kept(write, table):
    columns = f"SELECT name FROM pragma_table_info('{table}') WHERE name <> 'mtime_ns'"
    names = [name for (name,) in rows(columns)]
    homes = {"profile": "p", "unit": "p", "metric": "p", "tags": "history_tags"}
    kept = ", ".join(f"{homes.get(name, 't')}.{name}" for name in names)
    *_, stored, read = results(
        opening(EVERY_FIXTURE),
        *IMPORT,
        f"SELECT {kept} FROM history_{table} t JOIN history_profiles p USING (profile_id)"
        " JOIN history_tags USING (profile_id)",
        f"SELECT {', '.join(names)} FROM {table}",
    )
    assert len(read) > 50
    assert sorted(stored, key=repr) == sorted(read, key=repr)


def test_it_answers_without_the_extension_and_by_index(write):
    write("a", FOLDED)
    write("b", "main;lex 7\n")
    assert imported("a", label="v1") == (1, 0)
    assert imported("b", label="v2") == (1, 0)
    query = """SELECT label, self FROM history_nodes JOIN history_profiles USING (profile_id)
                WHERE key = 'lex'"""
    assert sorted(plain(query)) == [("v1", 5), ("v2", 7)]
    assert not any("SCAN" in step[-1] for step in plain(f"EXPLAIN QUERY PLAN {query}"))
    assert plain("PRAGMA foreign_key_check") == []


def test_copies_are_skipped_within_an_import_and_after_it(write):
    write("in/a", FOLDED)
    write("in/b.gz", gzip.compress(FOLDED.encode()))
    assert imported("in") == (1, 1)
    write("in/c", RACKET)
    assert imported("in") == (1, 2)
    assert plain("SELECT profile FROM history_profiles") == [("in/a",), ("in/c",)]
    assert plain("SELECT count(*) FROM history_nodes") == [(4 + 2,)]


def test_the_profiles_of_one_file_count_apart(write):
    write("log", RACKET_LOG)
    write("copy#1", RACKET_LOG)
    assert imported("log#2") == (1, 0)
    assert imported("copy#1") == (1, 1)
    query = """SELECT part, name FROM history_profiles JOIN history_nodes USING (profile_id)
                WHERE id = 2 ORDER BY part"""
    assert plain(query) == [(1, "work"), (2, "rest")]


def test_equal_bytes_under_another_label_are_another_run(write):
    write("in/a", FOLDED)
    assert imported("in", label="v1") == (1, 0)
    write("in/b", FOLDED)
    assert imported("in", label="v2") == (1, 1)
    assert plain("""SELECT label, path, self FROM history_nodes JOIN history_profiles
                     USING (profile_id) WHERE key = 'lex'""") == [
        ("v1", "in/a", 5),
        ("v2", "in/b", 5),
    ]


def test_a_file_written_again_within_a_second_is_another_run(write):
    write("a", FOLDED)
    for label, nanoseconds in ("v1", 5_100_000_000), ("v2", 5_900_000_000):
        os.utime("a", ns=(nanoseconds, nanoseconds))
        assert rows("SELECT mtime_ns FROM profiles('a')") == [(nanoseconds,)]
        assert imported("a", label=label) == (1, 0)
    assert imported("a", label="v3") == (0, 1)


def test_a_file_is_the_same_by_any_way_to_it_but_its_twin_is_not(write):
    for name in "v1/out", "v2/out":
        os.utime(write(name, FOLDED), (1, 1))
    assert imported("v1/out", label="a") == (1, 0)
    assert imported("./v1/out", label="b") == (0, 1)
    assert imported(Path("v1/out").absolute(), label="c") == (0, 1)
    assert imported("v2/out", label="d") == (1, 0)


def test_a_blob_is_a_run_of_each_label(write):
    counts = [imported(FOLDED.encode(), label=label) for label in (1, 2, 1)]
    assert counts == [(1, 0), (1, 0), (0, 1)]


def test_a_skipped_copy_does_not_come_back_under_the_next_label(write):
    write("in/a", FOLDED)
    write("in/b", FOLDED)
    assert imported("in", label="v1") == (1, 1)
    assert imported("in", label="v2") == (0, 2)


@pytest.mark.parametrize("labels", ["abcd", "aaaa"])
def test_a_grown_log_adds_only_its_new_reports(write, labels):
    assert imported(write("log", log(101)), label=labels[0]) == (1, 0)
    assert imported(write("log", log(101, 101)), label=labels[1]) == (1, 1)
    assert imported(Path("log").absolute(), label=labels[2]) == (0, 2)
    assert imported(write("log", log(101, 101, 103)), label=labels[3]) == (1, 2)
    assert runs() == [(labels[0], 1, 101), (labels[1], 2, 101), (labels[3], 3, 103)]
    assert imported(write("log", log(101, 101, 103) + "done\n"), label=labels[3]) == (0, 3)


def test_a_half_written_report_is_kept_again_when_whole(write):
    whole = log(101, 102)
    cut = whole[: whole.rindex(" [2]  70")]
    assert imported(write("log", cut), "partial=1", label="a") == (2, 0)
    assert imported(write("log", whole), label="b") == (1, 1)
    assert imported("log", "partial=1", label="c") == (0, 2)
    assert plain("SELECT DISTINCT shape FROM history_profiles") == [("",)]


def test_a_copy_of_a_grown_log_is_skipped(write):
    imported(write("log", log(101)))
    imported(write("log", log(101, 102)))
    assert imported(write("log.1", log(101, 102))) == (0, 2)


def test_a_log_written_afresh_is_new_and_may_grow_again(write):
    assert imported(write("log", log(101, 102, 103)), label="a") == (3, 0)
    assert imported(write("log", log(101, 104)), label="b") == (2, 0)
    assert imported(write("log", log(101, 104, 103)), label="c") == (1, 2)
    assert imported(write("log", "later\n" + log(101, 104, 103)), label="d") == (3, 0)


@pytest.mark.parametrize("other", ["a;b;c 1\na;c 2\n", "a;b;c 1\nc;a;b 1\n", "a;b;d 1\na;d;b 1\n"])
def test_other_costs_at_one_path_are_another_run(write, other):
    assert imported(write("a", "a;b;c 1\na;c;b 1\n")) == (1, 0)
    assert imported(write("a", other)) == (1, 0)


def test_a_default_that_is_spelled_out_is_no_shape(write):
    defaults = 'by=function focus="" hide= recursion=keep invert=0 stacks=recorded'
    assert imported(write("a", FOLDED), defaults) == (1, 0)
    assert imported("a") == (0, 1)
    assert imported("a", f'{defaults} ignore="x invert=0 ""y"" =""""" invert=1') == (1, 0)
    assert plain("SELECT shape FROM history_profiles ORDER BY profile_id") == [
        ("",),
        ('ignore="x invert=0 ""y"" =""""" invert=1',),
    ]


@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize("is_first", [True, False])
def test_imports_wait_for_each_other(write, journal, is_first):
    change(f"PRAGMA journal_mode = {journal}")
    if not is_first:
        imported(write("old", RACKET))

    def run(number):
        source = write(f"run{number}", FOLDED)
        commands = ".timeout 200000", opening(source), *reading("history_import", label=number)
        return rows(*commands, database=DATABASE)

    with ThreadPoolExecutor() as pool, closing(sqlite3.connect(DATABASE)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        imports = [pool.submit(run, number) for number in range(4)]
        wait(imports, timeout=0.3)  # lets them reach the lock
        writer.commit()
    assert [each.result() for each in imports] == [[(1, 0)]] * 4
    assert plain("SELECT count(DISTINCT label) FROM history_profiles") == [(4,)]


def test_only_options_that_change_the_rows_make_another_profile(write):
    write("a", TWO_METRICS)
    assert imported("a") == (1, 0)
    assert imported("a", "on_error=skip strict=1 names=full format=folded metric=after") == (0, 1)
    assert imported("a", "metric=before") == (1, 0)
    assert imported("a", 'hide="old strict=1"') == (1, 0)
    assert imported("a", 'hide="old strict=1" on_error=skip') == (0, 1)
    assert plain("SELECT metric, shape, total FROM history_profiles") == [
        ("after", "", 9),
        ("before", "", 5),
        ("after", 'hide="old strict=1"', 9),
    ]


@pytest.mark.parametrize("flags", [(), ("-bail",)])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_damaged_file_changes_no_byte(write, flags, is_first):
    write("old", RACKET)
    write("in/a", FOLDED)
    write("in/b", DAMAGED)
    DATABASE.touch()
    if not is_first:
        imported("old")
    before = DATABASE.read_bytes()
    assert "in/b" in failure("in", flags)
    assert DATABASE.read_bytes() == before


@pytest.mark.parametrize("action", ["ABORT", "FAIL", "ROLLBACK"])
def test_a_failure_in_the_last_table_undoes_the_others(write, action):
    imported(write("a", RACKET))
    change(f"""CREATE TRIGGER refuse AFTER INSERT ON history_edges
               BEGIN SELECT RAISE({action}, 'refused'); END""")
    assert "refused" in failure(write("b", FOLDED))


@pytest.mark.parametrize("pages", [*range(1, 15), 30])
def test_a_full_disk_on_the_first_import_leaves_no_tables(write, pages):
    write("a", "".join(f"main;function{i} 1\n" for i in range(5000)))
    commands = f"PRAGMA max_page_count = {pages}", opening("a"), *IMPORT, "COMMIT"
    process = shell(script(*commands), database=DATABASE, flags=())
    assert "full" in process.stderr
    assert plain("SELECT * FROM sqlite_schema") == []


def test_the_shell_can_go_on_after_a_failure(write):
    write("in/a", FOLDED)
    write("in/b", DAMAGED)
    commands = opening("in"), *IMPORT, "SELECT prof_close('in/b')", *IMPORT
    leftovers = "SELECT count(*) FROM temp.sqlite_schema"
    process = shell(script(*commands, leftovers), database=DATABASE, flags=("-list",))
    assert process.stdout.splitlines()[-2:] == ["1|0", "0"]
    assert plain("SELECT profile FROM history_profiles") == [("in/a",)]


def test_the_users_transaction_and_schema_stay_theirs(write):
    write("in/a", FOLDED)
    change("CREATE TABLE nodes (x); PRAGMA user_version = 7")
    commands = "BEGIN", "INSERT INTO nodes VALUES (1)", opening("in"), *IMPORT
    ending = "SELECT count(*) FROM nodes", "ROLLBACK"
    process = shell(script(*commands, *ending), database=DATABASE, flags=("-list",))
    assert process.stdout.splitlines()[-1] == "1"
    assert plain("SELECT name FROM sqlite_schema") == [("nodes",)]
    assert imported("in/a") == (1, 0)
    assert plain("PRAGMA user_version") == [(7,)]


def test_a_newer_version_is_refused(write):
    imported(write("a", RACKET))
    change("UPDATE history_version SET version = 3; DROP TABLE history_edges")
    assert "newer version" in failure(write("b", FOLDED))


def test_a_table_of_the_same_name_is_not_taken_over(write):
    change("CREATE TABLE history_nodes (x)")
    assert "not profvtab's" in failure(write("a", FOLDED))


def test_a_deleted_profiles_id_is_not_used_again(write):
    imported(write("a", RACKET))
    change("DELETE FROM history_profiles")
    assert imported("a") == (1, 0)
    assert plain("SELECT profile_id FROM history_profiles") == [(2,)]


def test_version_1_keeps_every_row_and_gains_no_copies(write):
    change(VERSION_1.read_text())
    tables = [f"SELECT * FROM history_{name}" for name in ("profiles", "nodes", "edges")]
    before = [plain(table) for table in tables]
    for name, content in ("run.folded", FOLDED), ("run.log", RACKET_LOG):
        os.utime(write(name, content), (VERSION_1_MTIME, VERSION_1_MTIME))
    assert imported("run.*", label="now") == (0, 3)
    assert imported("run.folded", "focus=parse invert=0", label="now") == (0, 1)
    assert imported(write("renamed", RACKET_LOG), label="v1") == (0, 2)
    assert [plain(table) for table in tables] == before
    assert plain("PRAGMA foreign_key_check") == []


def test_version_1_takes_new_runs_and_the_rest_of_a_log(write):
    change(VERSION_1.read_text())
    write("run.folded", FOLDED)
    write("run.log", RACKET_LOG + log(103))
    assert imported("run.*", label="now") == (2, 2)
    assert runs()[4:] == [("now", 1, 20), ("now", 3, 103)]


def test_version_1_may_have_spelled_out_a_default(write):
    change(VERSION_1.read_text())
    change("UPDATE history_profiles SET shape = 'invert=0' WHERE profile_id = 1")
    assert imported(write("a", FOLDED), label="v1") == (0, 1)


@pytest.mark.parametrize("flags", [(), ("-bail",)])
def test_a_failed_import_leaves_version_1(write, flags):
    change(VERSION_1.read_text())
    write("in/a", FOLDED)
    write("in/b", DAMAGED)
    assert "in/b" in failure("in", flags)


@pytest.mark.parametrize("spare_pages", range(5))
def test_a_full_disk_leaves_version_1(write, spare_pages):
    change(VERSION_1.read_text())
    before = dump()
    [(pages,)] = plain("PRAGMA page_count")
    write("a", "".join(f"main;function{i} 1\n" for i in range(5000)))
    commands = f"PRAGMA max_page_count = {pages + spare_pages}", opening("a"), *IMPORT, "COMMIT"
    assert "full" in shell(script(*commands), database=DATABASE, flags=()).stderr
    assert dump() == before


@pytest.mark.parametrize("is_migrated", [False, True])
def test_the_tables_change_only_with_the_version(write, is_migrated):
    change(VERSION_1.read_text() if is_migrated else "")
    imported(write("a", FOLDED))
    schema = "SELECT name, rtrim(sql, char(10)) FROM sqlite_schema ORDER BY name"
    assert plain("SELECT version FROM history_version") == [(2,)]
    with closing(sqlite3.connect(":memory:")) as kept:
        kept.executescript(VERSION_1.read_text() + VERSION_2.read_text())
        assert plain(schema) == kept.execute(schema).fetchall()


TAGGED = """SELECT tags ->> 'host', total, part, shape
              FROM history_profiles JOIN history_tags USING (profile_id) ORDER BY profile_id"""


def test_equal_bytes_with_other_tags_are_another_run(write):
    for path in "in/host=a/cpu", "in/host=a/copy", "in/host=b/cpu":
        write(path, FOLDED)
    assert imported("in") == (2, 1)
    write("in/host=c/cpu", FOLDED)
    assert imported("in") == (1, 3)
    assert imported("in/host=a/{name}", label="later") == (0, 2)
    assert plain(TAGGED) == [(host, 20, 1, "") for host in "abc"]


def test_a_merged_profile_is_kept_again_only_when_its_runs_change(write):
    for path in "in/host=a/1", "in/host=a/2", "in/host=b/1":
        write(path, FOLDED)
    assert imported("in", "per=host") == (2, 0)
    assert imported("in", "per=host", label="later") == (0, 2)
    write("in/host=b/2", "main;lex 7\n")
    assert imported("in", "per=host", label="later") == (1, 1)
    assert plain(TAGGED) == [
        (host, total, 1, "per=host") for host, total in (("a", 40), ("b", 20), ("b", 27))
    ]
    sums = "SELECT sum(self) FROM history_nodes GROUP BY profile_id"
    assert plain(sums) == [(40,), (20,), (27,)]


def test_a_merge_of_several_formats_is_kept(write):
    write("in/a", RACKET)
    write("in/b", (fixtures("mlprof") / "time-raw-line.txt").read_text())
    assert imported("in", "merge=sum") == (1, 0)
    assert imported("in", "merge=sum") == (0, 1)
    assert plain("SELECT format, meta ->> 'runs' FROM history_profiles") == [("mixed", 2)]
