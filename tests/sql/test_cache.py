"""Files are read once, lazily, and again when they change. Tests count opens, never time."""

import json
import os

import pytest

from harness import error, results, rows, run_python, value
from reports import FOLDED, PROSE, RACKET_LOG, TABLES
from watch import counting_opens, let_files_age

TOTAL = "SELECT total FROM profiles('f')"
NO_CACHE = "SELECT prof_config('cache_mb', 0)"


def rewrite(count):
    """An SQL expression that gives the file `f` a new total."""
    return f"writefile('f', 'main;work ' || ({count}) || char(10))"


def test_a_file_is_read_once_per_connection(write):
    write("f", FOLDED)
    with counting_opens() as opens:
        results(
            *(f"SELECT * FROM {table}('f')" for table in TABLES),
            "SELECT * FROM nodes('./f', 'strict=1') a JOIN edges('*') b ON b.caller_id = a.id",
            "SELECT prof_open('f')",
            "SELECT (SELECT count(*) FROM edges WHERE caller = n.name) FROM nodes n",
        )
    assert opens == {"f": 1}


def test_without_a_cache_each_statement_reads_a_file_once(write):
    write("f", FOLDED)
    query = "SELECT (SELECT count(*) FROM edges('f') WHERE caller = n.name) FROM nodes('f') n"
    with counting_opens() as opens:
        results(NO_CACHE, query, query, query)
    assert opens == {"f": 3}


def test_a_change_of_the_same_size_within_a_millisecond_is_seen(write):
    write("f", FOLDED)
    counts = range(100, 300)
    statements = [s for count in counts for s in (f"SELECT {rewrite(count)}", TOTAL)]
    assert results(*statements)[1::2] == [[(count,)] for count in counts]


def test_a_change_that_keeps_the_modification_time_is_seen(write):
    os.utime(write("f", "main;work 1\n"), (1000, 1000))
    let_files_age(".")
    change = "SELECT writefile('f', 'main;work 2' || char(10), 420, 1000)"
    assert results(TOTAL, change, TOTAL)[::2] == [[(1,)], [(2,)]]


def test_the_open_set_follows_its_files(write):
    write("f", FOLDED)
    total = "SELECT total FROM profiles"
    assert results("SELECT prof_open('f')", total, f"SELECT {rewrite(7)}", total)[1::2] == [
        [(20,)],
        [(7,)],
    ]


def test_a_file_that_went_bad_is_not_served_from_the_cache(write):
    write("f", FOLDED)
    assert "profvtab: f" in error(TOTAL, "SELECT writefile('f', '')", TOTAL)


def test_a_file_that_was_mended_is_read_again(write):
    write("f", PROSE)
    assert value("SELECT * FROM problems('f')", f"SELECT {rewrite(7)}", TOTAL) == 7


def test_a_glob_sees_new_files_in_the_next_statement(write):
    write("a", FOLDED)
    count = "SELECT count(*) FROM profiles('*')"
    assert results(count, f"SELECT {rewrite(1)}", count)[::2] == [[(1,)], [(2,)]]


def test_a_relative_path_follows_the_current_directory(write):
    write("f", FOLDED)
    write("other/f", "main;work 7\n")
    assert results(TOTAL, ".cd other", TOTAL)[::2] == [[(20,)], [(7,)]]


@pytest.mark.parametrize("cache_mb", [0, 64])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT p.total, {} FROM generate_series(1, 3) s CROSS JOIN profiles('f') p",
        "SELECT (SELECT total FROM profiles('f') WHERE s.value), {} FROM generate_series(1, 3) s",
        (
            "SELECT total, {} FROM profiles('f'), (SELECT 1 AS value) s"
            " UNION ALL SELECT total, 0 FROM metrics('f') UNION ALL SELECT total, 0 FROM metrics('*')"
        ),
    ],
    ids=["join", "subquery", "union"],
)
def test_one_statement_sees_one_version(query, cache_mb, write):
    write("f", FOLDED)
    _, during, [(after,)] = results(
        f"SELECT prof_config('cache_mb', {cache_mb})", query.format(rewrite("s.value")), TOTAL
    )
    assert [total for total, _ in during] == [20, 20, 20]
    assert after != 20


def test_an_unfinished_statement_does_not_make_later_ones_stale(write):
    write("f", FOLDED)
    assert run_python(
        "unfinished = db.execute(\"SELECT self FROM nodes('f')\")\n"
        "first = unfinished.fetchone()[0]\n"
        "totals = []\n"
        "for count in (7, 8, 9):\n"
        "    pathlib.Path('f').write_text(f'main;work {count}\\n')\n"
        f"    totals.append(db.execute({TOTAL!r}).fetchall()[0][0])\n"
        "print(json.dumps([totals, first + sum(row[0] for row in unfinished)]))\n"
    ) == [[7, 8, 9], 20]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT (SELECT total FROM profiles('f') WHERE s.value) FROM json_each('[1, 2, 3, 4]') s",
        " UNION ALL ".join([TOTAL] * 4),
    ],
    ids=["subquery", "union"],
)
def test_statements_that_take_turns_each_keep_their_version(query, write):
    write("f", FOLDED)
    assert (
        run_python(
            f"first = db.execute({query!r})\n"
            "pathlib.Path('f').write_text('main;work 7\\n')\n"
            f"second = db.execute({query!r})\n"
            "pathlib.Path('f').write_text('main;work 8\\n')\n"
            "print(json.dumps([a + b for a, b in zip(first, second)]))\n"
        )
        == [[20, 7]] * 4
    )


def test_an_unfinished_statement_keeps_its_open_set(write):
    write("f", FOLDED)
    write("g", "main;work 7\n")
    assert (
        run_python(
            "db.execute('SELECT prof_open(?)', [pathlib.Path('f').read_bytes()]).fetchall()\n"
            f"db.execute({NO_CACHE!r}).fetchall()\n"
            "query = ' UNION ALL '.join(['SELECT total FROM profiles'] * 4)\n"
            "first = db.execute(query)\n"
            "db.execute(\"SELECT prof_close(), prof_open('g')\").fetchall()\n"
            "print(json.dumps([a + b for a, b in zip(first, db.execute(query))]))\n"
        )
        == [[20, 7]] * 4
    )


def test_a_cursor_that_is_never_used_keeps_no_old_version_alive(write):
    write("f", FOLDED)
    assert run_python(
        f"first = db.execute({TOTAL!r})\n"
        "idle = db.execute(\"SELECT count(*) FROM json_each('[]') j CROSS JOIN profiles('f')\")\n"
        "first.close()\n"
        "pathlib.Path('f').write_text('main;work 7\\n')\n"
        f"print(json.dumps(db.execute({TOTAL!r}).fetchall()))\n"
    ) == [[7]]


@pytest.mark.parametrize("options", ["", "format=folded"])
@pytest.mark.parametrize(
    ("before", "after"), [("", FOLDED), (FOLDED, "")], ids=["mended", "spoilt"]
)
def test_a_dropped_file_that_changes_fails_the_statement(before, after, options, write):
    write("f", before)
    write("g", FOLDED)
    count = f"SELECT count(*) FROM profiles('*', '{options} on_error=skip') WHERE s.value"
    query = f"SELECT ({count}), writefile('f', '{after}') FROM generate_series(1, 2) s"
    assert "profvtab: f: it changed during the statement" in error(NO_CACHE, query)


def test_a_blob_name_works_for_as_long_as_the_blob_is_kept(write):
    write("f", FOLDED)
    name = value("SELECT profile FROM profiles(readfile('f'))")
    read, by_name = "SELECT 1 FROM nodes(readfile('f'))", f"SELECT total FROM profiles('{name}')"
    assert value(read, by_name) == 20
    assert value(NO_CACHE, "SELECT prof_open(readfile('f'))", by_name) == 20
    assert "pass the BLOB itself" in error(NO_CACHE, read, by_name)
    joined = "SELECT sum(n.self) FROM profiles(readfile('f')) p, nodes(p.profile) n"
    assert value(NO_CACHE, joined) == 20


def test_a_prepared_statement_sees_new_arguments_and_a_new_open_set(write):
    write("f", FOLDED)
    write("g", "main;work 7\n")
    assert run_python(
        "totals = []\n"
        "for source in ('f', 'g', b'a;b 1\\n', b'a;b 2\\n'):\n"
        "    totals += db.execute('SELECT total FROM profiles(?)', [source]).fetchone()\n"
        "    db.execute('SELECT prof_open(?)', [source]).fetchall()\n"
        "    totals += db.execute('SELECT sum(total) FROM profiles').fetchone()\n"
        "print(json.dumps(totals))\n"
    ) == [20, 20, 7, 27, 1, 28, 2, 30]


def test_limit_reads_only_the_first_few_of_many_files(write):
    for number in range(10_000):
        write(f"{number:05}", FOLDED)
    with counting_opens() as opens:
        direct, _, opened = results(
            "SELECT prof_config('threads', 2) FROM nodes('.') LIMIT 5",
            "SELECT prof_open('*')",
            "SELECT profile FROM nodes LIMIT 5",
        )
    assert len(direct) == 5
    assert opened == [("00000",)] * 4 + [("00001",)]
    assert 2 <= len(opens) <= 100


def test_a_condition_on_profile_reads_only_that_file(write):
    for number in range(200):
        write(f"{number:03}", FOLDED)
    with counting_opens() as opens:
        assert value("SELECT sum(self) FROM nodes('*') WHERE profile = '150'") == 20
        assert value("SELECT sum(self) FROM nodes('*') WHERE profile IN ('007', '150')") == 40
    assert opens == {"007": 1, "150": 2}


@pytest.mark.parametrize(
    ("key", "setting"), [("cache_mb", 0), ("cache_mb", 1), ("threads", 2), ("threads", 7)]
)
def test_settings_do_not_change_the_rows(key, setting, write):
    for number in range(60):
        write(f"{number:02}", "".join(f"main;f{n};g{n % 7} {number + n}\n" for n in range(200)))
    write("30-notes", PROSE)
    write("40-log", RACKET_LOG)
    queries = [
        "SELECT prof_open('*')",
        "SELECT profile, id, name, self FROM nodes",
        "SELECT min(name), max(name), min(key), max(profile) FROM nodes",
        "SELECT min(stack), max(stack), sum(value) FROM samples('*')",
        "SELECT path, severity FROM problems",
        (
            "SELECT n.name, count(*), sum(e.total) FROM nodes n JOIN edges e"
            " ON e.profile = n.profile AND e.callee_id = n.id GROUP BY 1"
        ),
    ]
    expected = results("SELECT prof_config('threads', 1)", *queries)[1:]
    assert results(f"SELECT prof_config('{key}', {setting})", *queries)[1:] == expected
    assert len(expected[1]) == 60 * 208 + 4


@pytest.mark.parametrize("threads", [1, 8])
def test_the_first_bad_file_is_the_one_reported(threads, write):
    for number in range(40):
        write(f"{number:02}", PROSE if number >= 20 else FOLDED)
    source = json.dumps([f"{number:02}" for number in range(40)])
    setting = f"SELECT prof_config('threads', {threads})"
    assert "profvtab: 20" in error(setting, f"SELECT count(*) FROM nodes('{source}')")
    assert len(rows(setting, f"SELECT profile FROM profiles('{source}') LIMIT 20")) == 20
