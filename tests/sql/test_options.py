"""Options, the open set and prof_config."""

import pytest

from harness import LIBRARY, error, quote, results, rows, value
from reports import FOLDED, PROSE, RACKET, RACKET_LOG, TWO_METRICS

OPEN_PROFILES = "SELECT profile FROM profiles ORDER BY 1"


@pytest.fixture(autouse=True)
def files(write):
    write("runs/a", FOLDED)
    write("runs/b", FOLDED)
    write("racket", RACKET)
    write("two", TWO_METRICS)
    write("notes", PROSE)


@pytest.mark.parametrize(
    ("options", "metric"),
    [
        ("NULL", "after"),
        ("''", "after"),
        ("'metric=before'", "before"),
        ("'metric=\"before\"'", "before"),
        ("'  strict=1   metric=before on_error=fail format=folded '", "before"),
    ],
)
def test_spellings_of_options(options, metric):
    assert value(f"SELECT metric FROM profiles('two', {options})") == metric


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        ("colour=red", ["colour", "metric", "format", "on_error", "strict"]),
        ("on_error=maybe", ["maybe", "skip", "fail"]),
        ("strict=2", ["strict", "1"]),
        ("format=jpeg", ["jpeg", "racket", "folded"]),
        ("metric=heap", ["heap", "before", "after"]),
        ('metric="two words"', ["two words", "before", "after"]),
        ('metric="open', ["quote"]),
        ("strict", ["strict"]),
    ],
)
def test_a_bad_option_lists_the_right_ones(options, mentions):
    message = error(f"SELECT * FROM nodes('two', {quote(options)})")
    assert all(word in message for word in ["profvtab: ", *mentions]), message


@pytest.mark.parametrize("options", ["NULL", ":unbound", "(SELECT NULL)"])
@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("nodes('runs/a', {0}) WHERE id = 1 OR name = 'lex'", 2),
        ("nodes('runs', {0}) WHERE profile = 'runs/a' AND (id = 1 OR key = 'lex')", 2),
        ("edges('runs/a') e CROSS JOIN nodes('runs/a', {0}) ON id = caller_id OR name = callee", 9),
        ("nodes('runs/a', {0}) FULL JOIN nodes('two', {0}) USING (name)", 7),
    ],
)
def test_null_options_in_any_plan(query, count, options):
    assert value(f"SELECT count(*) FROM {query.format(options)}") == count


def test_options_of_the_open_set_in_joins():
    before = "options = 'metric=before'"
    select = "SELECT DISTINCT p.metric, n.metric FROM profiles p"
    assert results(
        "SELECT prof_open('two')",
        f"{select} JOIN nodes n USING (profile) WHERE n.{before}",
        f"{select} JOIN nodes n USING (profile, options) WHERE p.{before}",
        f"{select} LEFT JOIN nodes n ON n.profile = p.profile AND n.{before}",
    )[1:] == [[(metric, "before")] for metric in ("after", "before", "after")]


@pytest.mark.parametrize("join", ["LEFT JOIN nodes n ON 1 WHERE", "FULL JOIN nodes n ON"])
def test_options_that_sqlite_cannot_pass_are_refused_and_never_ignored(join):
    query = f"SELECT n.metric FROM profiles p {join} n.options = 'metric=before'"
    assert "no query solution" in error("SELECT prof_open('two')", query)


def test_format_skips_detection(write):
    write("vague", "two words 3\n")
    assert "profvtab: vague" in error("SELECT * FROM nodes('vague')")
    assert rows("SELECT name, self FROM nodes('vague', 'format=folded')") == [("two words", 3)]


def test_a_wrong_format_is_an_error_even_if_the_file_is_cached():
    assert "profvtab: two" in error(
        "SELECT * FROM nodes('two')", "SELECT * FROM nodes('two', 'format=racket')"
    )


def test_options_travel_only_by_read_options():
    query = "SELECT DISTINCT n.metric FROM profiles('two', 'metric=before') p, nodes({}) n"
    assert value(query.format("p.profile")) == "after"
    assert value(query.format("p.profile, p.read_options")) == "before"


def test_options_can_differ_from_row_to_row():
    assert rows(
        "SELECT p.metric, p.total FROM metrics('two') m,"
        " profiles(m.profile, 'metric=' || m.metric) p"
    ) == [("before", 5), ("after", 9)]


def test_open_adds_and_close_takes_out():
    assert results(
        "SELECT prof_open('runs')",
        "SELECT prof_open('racket') > 0",
        OPEN_PROFILES,
        "SELECT prof_close('runs/a')",
        "SELECT prof_close('two')",
        OPEN_PROFILES,
        "SELECT prof_close()",
    ) == [
        [(2,)],
        [(1,)],
        [("racket",), ("runs/a",), ("runs/b",)],
        [(1,)],
        [(0,)],
        [("racket",), ("runs/b",)],
        [(2,)],
    ]


def test_after_closing_everything_nothing_is_open():
    assert "prof_open(" in error("SELECT prof_open('runs')", "SELECT prof_close()", OPEN_PROFILES)


def test_a_file_is_open_once_under_any_spelling():
    statements = ["SELECT prof_open('runs')", "SELECT prof_open('./runs/a')"]
    assert value(*statements, "SELECT count(*) FROM profiles") == 2
    assert value(*statements, "SELECT prof_close('runs/../runs/*')") == 2


def test_opening_again_replaces_the_options():
    metric = "SELECT metric FROM profiles"
    assert results(
        "SELECT prof_open('two', 'metric=before')", metric, "SELECT prof_open('two')", metric
    )[1::2] == [[("before",)], [("after",)]]


def test_each_open_file_keeps_its_options(write):
    write("other", TWO_METRICS)
    assert rows(
        "SELECT prof_open('two', 'metric=before'), prof_open('other')",
        "SELECT p.profile, sum(n.self) FROM profiles p, nodes(p.profile, p.read_options) n"
        " GROUP BY 1",
    ) == [("other", 9), ("two", 5)]


def test_where_options_overrides_key_by_key():
    query = "SELECT profile, metric FROM profiles WHERE options = {}"
    assert results(
        """SELECT prof_open('["two", "notes"]', 'metric=before on_error=skip')""",
        query.format("'strict=1'"),
        query.format("'metric=after'"),
    )[1:] == [[("two", "before")], [("two", "after")]]


def test_an_explicit_source_ignores_the_open_set():
    assert rows(
        "SELECT prof_open('two', 'metric=before'), prof_open('runs')",
        "SELECT profile, metric FROM profiles('two')",
    ) == [("two", "after")]


def test_opening_a_blob_or_one_profile_of_a_file(write):
    write("log", RACKET_LOG)
    assert rows(
        "SELECT prof_open(readfile('runs/a')), prof_open('log#2')",
        "SELECT substr(profile, 1, 5), total FROM profiles ORDER BY 1",
    ) == [("blob:", 20), ("log#2", 100)]


@pytest.mark.parametrize("arguments", ["'missing'", "'runs/*.none'", "'two', 'colour=red'"])
def test_open_fails_on_what_cannot_be_opened(arguments):
    assert "profvtab: " in error(f"SELECT prof_open({arguments})")


def test_closing_while_a_query_reads_the_open_set():
    assert value("SELECT prof_open('runs')", "SELECT sum(self + 0 * prof_close()) FROM nodes") == 40


def test_opening_while_a_query_reads_the_open_set():
    query = "SELECT sum(self + 0 * prof_open('racket')) FROM nodes"
    assert value("SELECT prof_open('runs')", query) == 40


def test_the_open_set_belongs_to_its_connection():
    assert "prof_open(" in error(
        "SELECT prof_open('runs')", ".connection 1", f".load {quote(LIBRARY)}", OPEN_PROFILES
    )


@pytest.mark.parametrize(
    ("key", "setting"), [("threads", 3), ("cache_mb", 7), ("max_memory_mb", 99), ("progress", 0)]
)
def test_config_keeps_what_is_set(key, setting):
    read = f"SELECT prof_config('{key}')"
    [(default,)], _, after = results(read, f"SELECT prof_config('{key}', {setting})", read)
    assert default >= 0
    assert after == [(setting,)]


def test_an_unknown_config_key_lists_the_right_ones():
    message = error("SELECT prof_config('speed')")
    assert all(key in message for key in ("threads", "cache_mb", "max_memory_mb", "progress"))


@pytest.mark.parametrize("arguments", ["'threads', -1", "'cache_mb', 'lots'", "'cache_mb', -5"])
def test_a_bad_config_value_is_an_error(arguments):
    assert "profvtab: " in error(f"SELECT prof_config({arguments})")


def test_passing_the_memory_limit_is_an_ordinary_error(write):
    write("big", "".join(f"main;function_number_{n} 1\n" for n in range(100_000)))
    message = error("SELECT prof_config('max_memory_mb', 1)", "SELECT count(*) FROM nodes('big')")
    assert "profvtab: big" in message and "max_memory_mb" in message
    assert not message.rstrip().endswith("(7)"), "the shell shows SQLITE_NOMEM as (7)"
