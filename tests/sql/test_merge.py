"""Tags, merge= and per=."""

import json
import marshal
import os
import random
from collections import Counter
from pathlib import Path

import pytest

from harness import ROOT, error, quote, results, rows, value
from reports import RACKET, TWO_METRICS

RUNS = {
    "runs/host=a/version=9/cpu": "main;parse 10\nmain;solve 20\n",
    "runs/host=a/version=10/cpu": "main;solve 60\nmain;solve;sort 10\n",
    "runs/host=b/version=10/cpu": "main;solve 20\n",
}


@pytest.fixture
def fleet(write):
    for path, content in RUNS.items():
        write(path, content)
    write("runs/README", "What these runs are.\n")


def tags(source):
    return [json.loads(text) for (text,) in rows(f"SELECT tags FROM profiles({quote(source)})")]


def pstats(line, name="solve"):
    main, callee = ("app.py", 1, "main"), ("app.py", line, name)
    return marshal.dumps(
        {main: (1, 1, 1.0, 4.0, {}), callee: (3, 3, 3.0, 3.0, {main: (3, 3, 3.0, 3.0)})}
    )


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a=1/b=07/c=x=y/d=/e=1", "a=1", {"a": 1, "b": "07", "c": "x=y", "d": ""}),
        ("k=0/k=1.5/p", "k=0", {"k": "1.5"}),
        ("p/fsm/0100.txt", "p/{bench}/{config}.txt", {"bench": "fsm", "config": "0100"}),
        ("a-b-3.txt", "{name}-{run}.*", {"name": "a-b", "run": 3}),
        ("x/y/v2/deep/p", "x/**/v{n}", {"n": 2}),
        ("host=a/cpu12.pb", "*/cpu{run}.??", {"host": "a", "run": 12}),
        ('q="/p', "*", {"q": '"'}),
        ("{literal}", "{literal}", {}),
    ],
)
def test_tags(write, path, source, expected):
    write(path, "main;a 1\n")
    assert tags(source) == [expected]


def test_every_table_with_a_profile_has_its_tags(write):
    write("host=a/p", "main;a (a.py:1) 1\nlone 2\n")
    tables = [
        "profiles",
        "metrics",
        "nodes",
        "edges",
        "samples",
        "frames",
        "tree",
        "lines",
        "problems",
    ]
    _, *found = results(
        "SELECT prof_open('host=a/{name}')", *(f"SELECT DISTINCT tags FROM {t}" for t in tables)
    )
    assert found == [[('{"host":"a","name":"p"}',)]] * len(tables)


def test_sum_and_mean(fleet):
    query = "SELECT name, self, total, self_pct FROM nodes('runs', 'merge={}') ORDER BY name"
    sums = [("main", 0, 120), ("parse", 10, 10), ("solve", 100, 110), ("sort", 10, 10)]
    for merging, count in (("sum", 1), ("mean", 3)):
        assert rows(query.format(merging)) == [
            (
                name,
                pytest.approx(own / count),
                pytest.approx(total / count),
                pytest.approx(own / 1.2),
            )
            for name, own, total in sums
        ]
    assert rows(
        "SELECT stack, value, count FROM samples('runs', 'merge=mean') WHERE name = 'solve'"
    ) == [("main;solve", pytest.approx(100 / 3), 100)]
    assert rows(
        "SELECT profile, format, total, samples, tags, meta FROM profiles('runs', 'merge=sum')"
    ) == [("runs", "folded", 120, 120, "{}", '{"runs":3}')]


def test_a_profile_for_each_value_in_natural_order(fleet):
    assert rows("SELECT profile, tags, total FROM profiles('runs', 'per=version')") == [
        ("runs#version=9", '{"host":"a","version":9}', 30),
        ("runs#version=10", '{"version":10}', 90),
    ]
    assert rows("SELECT total FROM profiles('runs', 'per=version,host merge=mean')") == [
        (30,),
        (70,),
        (20,),
    ]


def test_spaces_around_the_keys_of_per_do_not_count(fleet):
    query = """SELECT p.profile, sum(self) FROM profiles('runs', 'per=" version, host"') p,
               nodes(p.profile, 'per=" version, host"') GROUP BY 1 ORDER BY 2"""
    assert rows(query) == [
        ("runs#version=10,host=b", 20),
        ("runs#version=9,host=a", 30),
        ("runs#version=10,host=a", 70),
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        """'["runs#version=9"]', 'per=version'""",
        """json_array('["runs"]#version=9'), 'per=version'""",
        "'runs#version=9'",
        "'runs/*#version=9'",
    ],
)
def test_a_profile_of_per_stands_alone_and_with_its_options(fleet, arguments):
    assert "a profile that per= has made" in error(f"SELECT * FROM nodes({arguments})")


def test_by_time_of_change(fleet):
    for age, path in enumerate(RUNS):
        os.utime(path, (1000 - age, 1000 - age))
    assert rows("SELECT total FROM profiles('runs', 'per=version order=mtime')") == [(90,), (30,)]


@pytest.mark.parametrize("source", ["'runs'", "'runs/*/*/{name}'", """'["runs"]'""", "'open:'"])
@pytest.mark.parametrize("options", ["merge=mean", "per=version", "per=host,version hide=sort"])
def test_a_merged_profile_can_be_passed_on_and_joined(fleet, source, options):
    whole = f"({source}, '{options}')"
    _, direct, passed_on, joined = results(
        "SELECT prof_open('runs')",
        f"SELECT profile, name, self FROM nodes{whole}",
        f"SELECT n.profile, name, self FROM profiles{whole} p, nodes(p.profile, p.read_options) n",
        f"SELECT n.profile, name, self FROM profiles{whole} p CROSS JOIN nodes{whole} n USING (profile)",
    )
    assert direct == passed_on == joined
    assert len(direct) >= 4


def test_the_open_set_can_be_merged_by_its_own_options(fleet):
    opening = "SELECT prof_open('runs', 'merge=sum')"
    assert rows(opening, "SELECT profile, total FROM profiles") == [("open:", 120)]
    assert value(opening, "SELECT count(*) FROM profiles WHERE options = 'merge=none'") == 3
    assert "differ" in error(opening, "SELECT prof_open('runs/host=b')", "SELECT * FROM nodes")


def test_filters_and_the_tree_apply_to_the_sum(fleet):
    assert rows(
        "SELECT name, total FROM tree('runs', 'merge=sum focus=solve invert=1') WHERE depth = 0"
    ) == [
        ("solve", 100),
        ("sort", 10),
    ]


def test_summaries_of_two_versions(write):
    write("runs/9", pstats(10))
    write("runs/10", pstats(12))
    write("runs/11", pstats(30, "other"))
    assert rows(
        "SELECT name, line, self, total, calls FROM nodes('runs', 'merge=sum') ORDER BY 1"
    ) == [
        ("main", 1, 3000, 12000, 3),
        ("other", 30, 3000, 3000, 3),
        ("solve", 12, 6000, 6000, 6),
    ]
    assert rows("SELECT callee, total, calls FROM edges('runs', 'merge=mean') ORDER BY 1") == [
        ("other", 1000, 1),
        ("solve", 2000, 2),
    ]
    query = (
        "SELECT value FROM samples('runs', 'merge=sum stacks=estimate') WHERE stack = 'main;solve'"
    )
    assert value(query) == pytest.approx(6000)


@pytest.mark.parametrize("runs", [2, 3])
def test_the_mean_of_calls_that_are_spread_over_many_stacks(write, runs):
    for run in range(runs):
        spans = [
            {
                "ph": "X",
                "pid": 1,
                "tid": 1,
                "name": name,
                "ts": 10 * step + depth,
                "dur": 8 - 2 * depth,
            }
            for step in range(12)
            for depth, name in enumerate([f"job {run} {step}", "ab"[step % 2], "work"])
        ]
        write(f"runs/{run}.json", json.dumps({"traceEvents": spans}))
    assert value("SELECT calls FROM nodes('runs', 'merge=mean') WHERE name = 'work'") == 12
    edges = rows("SELECT caller, calls FROM edges('runs', 'merge=mean') WHERE callee = 'work'")
    assert sorted(edges) == [("a", 6), ("b", 6)]


def test_copies_of_a_function_are_together_no_more_than_their_run(write):
    head = (
        "10.00 seconds of CPU time (0.00 seconds GC)\n"
        "function cur raw stack raw GC raw\n-------- ----- ------- ----- ------- ---- -------\n"
    )
    row = "fold  a.sml: 5 50.0% (5.00s) {0}0.0% ({0}.00s) 0.0% (0.00s)\n"
    write("runs/1", head + row.format(9) + row.format(6))
    write("runs/2", head + row.format(9) + row.format(5))
    assert rows("SELECT total, total_pct FROM nodes('runs', 'merge=sum')") == [(20000, 100)]


def test_a_merged_profile_is_as_new_as_its_newest_run(fleet):
    for path, ns in zip(RUNS, (7, 5, 3), strict=True):
        os.utime(path, ns=(0, 10**18 + 1000 * ns))
    newest = value("SELECT max(mtime_ns) FROM profiles('runs')")
    assert value("SELECT mtime_ns FROM profiles('runs', 'merge=sum')") == newest


def test_other_metrics_that_all_runs_have_keep_their_totals(write):
    write("runs/1", TWO_METRICS)
    write("runs/2", TWO_METRICS)
    one, both = results(
        "SELECT metric, 2 * total FROM metrics('runs/1') ORDER BY 1",
        "SELECT metric, total FROM metrics('runs', 'merge=sum') ORDER BY 1",
    )
    assert one == both


def test_many_runs_equal_their_sum_with_any_threads(write):
    rng = random.Random(1)
    expected = Counter()
    for number in range(200):
        run = {";".join(rng.choices("abcde", k=3)): rng.randint(1, 99) for _ in range(20)}
        expected.update(run)
        write(f"runs/{number}", "".join(f"{stack} {count}\n" for stack, count in run.items()))
    query = "SELECT id, node_id, stack, value FROM samples('runs', 'merge=sum')"
    alone = rows("SELECT prof_config('threads', 1)", query)
    assert alone == rows("SELECT prof_config('threads', 4)", query)
    assert {stack: count for *_, stack, count in alone} == expected


def test_faults_are_those_of_the_runs(fleet, write):
    write("runs/host=c/version=1/cpu", "main;a 1\nmain;b\nmain;c 1\n")
    assert "host=c" in error("SELECT * FROM nodes('runs', 'merge=sum')")
    assert value("SELECT total FROM profiles('runs', 'merge=sum on_error=skip')") == 120
    assert rows("SELECT total, warnings FROM profiles('runs', 'merge=sum partial=1')") == [(122, 1)]
    assert rows("SELECT path FROM problems('runs', 'merge=sum') WHERE severity = 'error'") == [
        ("runs/host=c/version=1/cpu",)
    ]


def test_what_cannot_be_merged(fleet, write):
    assert "no tag 'day'" in error("SELECT * FROM nodes('runs', 'per=day')")
    assert "no profile found" in error("SELECT * FROM nodes('runs/R*', 'merge=sum')")
    assert "with these tags" in error("SELECT * FROM nodes('runs#version=3', 'per=version')")
    write("runs/racket", RACKET)
    assert "different things" in error("SELECT * FROM nodes('runs', 'merge=sum')")


@pytest.mark.parametrize("example", ["callgrind", "cpuprofile", "pprof"])
def test_lines_add_up(write, example):
    fixtures = ROOT / "tests" / "formats" / example / "fixtures"
    path = value(f"SELECT min(profile) FROM lines({quote(fixtures)}, 'on_error=skip')")
    for copy in "12":
        write(f"runs/{copy}", Path(path.partition("#")[0]).read_bytes())
    query = "SELECT name, file, line, round(sum(self), 6) FROM lines('runs', '{}') GROUP BY 1, 2, 3 HAVING sum(self)"
    apart, merged = results(query.format(""), query.format("merge=sum"))
    assert merged == apart
    assert len(merged) > 3


def test_some_open_profiles_keep_their_options(write):
    write("log", RACKET * 3)
    write("cut", RACKET[:-80])
    write("other", "main;solve 20\n")
    opened = "SELECT prof_open('.', 'partial=1')", "SELECT prof_open(readfile('log'))"
    times = "SELECT 'open:' || json_group_array(profile) FROM profiles WHERE metric = 'time'"
    assert value(*opened, f"SELECT total FROM profiles(({times}), 'merge=sum')") == 700
    assert rows(*opened, """SELECT profile FROM profiles('open:["./log#2"]')""") == [("./log#2",)]
    for array, message in ('["log"]', "log is not open"), ('["./cut"', "JSON"), ("[1]", "JSON"):
        assert message in error(*opened, f"SELECT * FROM nodes('open:{array}')")
    assert rows(*opened, "SELECT * FROM nodes('open:[]', 'merge=sum')") == []


def test_more_runs_than_a_merge_keeps_in_the_cache(write):
    for run in range(40):
        write(f"runs/{run}", "".join(f"main;{'f' * 5000}{i} {run}\n" for i in range(100)))
    total = "SELECT total FROM nodes('runs', 'merge=sum') WHERE name = 'main'"
    for threads in (1, 2, 4):
        assert value(f"SELECT prof_config('threads', {threads})", total) == 100 * sum(range(40))
