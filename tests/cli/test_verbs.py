"""What each verb answers, and the way from there to the shell."""

import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from command import (
    NIGHTLY,
    SHOP,
    SLOW,
    STACKS,
    USUAL,
    attempt,
    on_terminal,
    output,
    records,
    refusal,
    selfs,
)
from harness import BUILD, PRELOAD, ROOT, SQLITE3, host_environment, quote, rows

OVERLOADS = "main;_Z1fi 3\nmain;_Z1fd 4\n"


def texts_of(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_top_adds_profiles_up(write):
    found = records("top", write("a", STACKS), write("b", "main;rest 60\n"))
    assert [(row["name"], row["self"], row["self_pct"], row["total"]) for row in found] == [
        ("rest", 70, 70, 70),
        ("work", 30, 30, 30),
        ("main", 0, 0, 100),
    ]
    assert selfs("a", "b", "--merge=mean", "-n1") == {"rest": 35}
    assert selfs("a", "--sort", "total", "--limit", "1") == {"main": 0}


def test_top_shows_a_lone_profile_as_nodes_does(write):
    path = write("a", "main;grew 50\nmain;grew -10\nmain;shrank -30\n")
    expected = rows("SELECT name, self_pct FROM nodes('a') ORDER BY abs(self) DESC")
    found = [(row["name"], row["self_pct"]) for row in records("top", path)]
    assert found == [(name, pytest.approx(share)) for name, share in expected]


def test_the_limit_is_for_each_profile(write):
    write("runs/v=10/cpu", STACKS)
    write("runs/v=9/cpu", "main;rest 5\n")
    for flag, names in ("--per=v", "v={}"), ("--merge=none", "runs/v={}/cpu"):
        found = [(row["profile"], row["name"]) for row in records("top", "runs", flag, "-n1")]
        assert found == [(names.format(9), "rest"), (names.format(10), "work")]


def test_a_limit_of_zero_shows_all(write):
    path = write("a", "".join(f"main;f{n} {n + 1}\n" for n in range(30)))
    assert len(selfs(path)) == 20
    assert len(selfs(path, "--limit=0")) == 31


def test_names_are_readable_unless_asked(write):
    assert selfs(write("a", OVERLOADS)) == {"f": 7, "main": 0}
    assert selfs("a", "--spelling=recorded") == {"_Z1fi": 3, "_Z1fd": 4, "main": 0}


@pytest.mark.parametrize("verb", ["top", "diff", "trend", "gate", "flame"])
def test_metrics_are_never_mixed(verb):
    assert "measure different things" in refusal(verb, SLOW, SHOP / "after.perf.gz")


def test_diff_compares_with_the_mean(write):
    write("before/1", STACKS)
    write("before/2", "main;work 50\nmain;rest 10\n")
    first, *_ = records("diff", "before", write("after", "main;work 15\nmain;rest 12\n"))
    assert list(first.values())[:4] == ["work", 40, 15, -25]


def test_tables_say_how_many_runs_they_show(write):
    for run in range(102):
        write(f"runs/{run}", STACKS)
    assert "runs before: over 100, runs after: 1," in output("diff", "runs", write("a", "f 1\n"))
    assert output("top", NIGHTLY).startswith("metric: time, runs: 4, unit: ms\n")
    process = attempt("diff", USUAL, SLOW)
    assert process.stdout.startswith(b"metric: time, runs before: 3, runs after: 1, unit: ms\n")
    assert process.stderr == b""


def test_diff_warns_of_sides_that_mislead(write):
    write("runs/1", "main;work 1\n")
    write("runs/2", STACKS)
    assert b"runs/2: this profile is on both sides" in attempt("diff", "runs", "./runs/2").stderr
    write("idle", "main;work 0\n")
    assert b"warning: idle: it has no samples" in attempt("diff", "runs", "idle").stderr


def test_an_answer_without_rows_says_why(write):
    write("a", STACKS)
    for arguments, cause in (
        (["top", "a", "--focus=typo"], b"the flags keep none"),
        (["trend", "a"], b"only one position"),
    ):
        process = attempt(*arguments, "--output=json")
        assert json.loads(process.stdout) == []
        assert cause in process.stderr


def test_trend_names_the_step(write):
    for version, cost in enumerate([300, 300, 300, 900, 900], start=8):
        write(f"runs/v={version}/cpu", f"main;work {cost}\nmain;rest 1000\n")
    first, *_ = records("trend", "runs", "--per=v")
    shown = [first[key] for key in ("name", "changed_at", "before", "after", "is_cause")]
    assert shown == ["work", "v=11", 300, 900, 1]
    assert records("trend", "runs")[0]["changed_at"] == "runs/v=11/cpu"


def test_the_gate_says_what_it_compared(write):
    write("main/1", "main;work 300\nmain;rest 1000\n")
    write("main/2", "main;work 302\nmain;rest 1000\n")
    write("slow", "main;work 900\nmain;rest 1000\n")
    compared = "samples of slow against main/1 to main/2 (2 runs)\n"
    failed = output("gate", "main", "slow", status=1)
    assert failed.startswith(f"regressed: {compared}")
    assert re.search(r"^work +301 +900 ", failed, re.MULTILINE)
    lenient = ["--min-growth", "500", "--max_total=inf"]
    assert output("gate", "main", "slow", *lenient) == f"passed: {compared}"
    process = attempt("gate", "main", "slow", "--output=json", *lenient)
    assert json.loads(process.stdout) == []
    assert process.stderr.decode() == f"profvtab: passed: {compared}"
    assert [row["name"] for row in records("gate", "main", "slow", status=1)] == ["work"]


def test_one_overload_hides_no_regression_of_another(write):
    write("before", "main;_Z1fi 300\nmain;_Z1fd 2000\nmain;rest 2000\n")
    write("after", "main;_Z1fi 900\nmain;_Z1fd 1400\nmain;rest 2000\n")
    assert [row["name"] for row in records("gate", "before", "after", status=1)] == ["f(int)"]


def test_a_gate_that_cannot_judge(write):
    write("runs/1", STACKS)
    write("runs/crashed", "")
    write("after", STACKS)
    assert "runs/crashed: " in refusal("gate", "runs", "after")
    assert "missing: no such file" in refusal("gate", "missing", "after", "--output=csv")
    assert "on both sides" in refusal("gate", "after", "after")
    assert "--max-p=often" in refusal("gate", "runs/1", "after", "--max-p=often")


def test_a_picture_says_if_its_stacks_are_estimated(write):
    assert "Flame graph of samples" in texts_of(output("flame", write("a", STACKS)))
    assert "Flame graph of time (estimated stacks)" in texts_of(output("flame", SLOW))
    write("runs/v=1/cpu", SLOW.read_bytes())
    titled = output("flame", "runs", "--root-frame=v", "--title", 'it\'s "a" <b>', "--width=900")
    assert 'it\'s "a" <b> (estimated stacks)' in texts_of(titled)
    assert ElementTree.fromstring(titled).get("width") == "900"
    assert "Flame graph of the change in time (estimated stacks)" in output("flame", USUAL, SLOW)


def test_only_two_sources_are_a_change(write):
    paths = [write(name, STACKS) for name in "abc"]
    assert "Total 120 samples" in texts_of(output("flame", *paths))
    assert "Before 40 samples, after 40 samples" in output("flame", *paths[:2])
    added = texts_of(output("flame", "a", "b", "--add"))
    assert {"Flame graph of samples in 2 runs", "Total 80 samples"} <= set(added)
    assert "the change from a to b; --add" in on_terminal("flame", "a", "b", "-o", "f.svg")
    assert "added up 3 sources" in on_terminal("flame", *paths, "-o", "f.svg")
    assert "--root-frame" in refusal("flame", "a", "--merge=none")


def test_sql_runs_each_statement_on_the_open_set(write):
    sources = write("a", STACKS), write("b", STACKS)
    script = "-- two\nCREATE TABLE t AS SELECT * FROM nodes; SELECT count(*) n FROM t; SELECT 2 m;;"
    assert output("sql", script, *sources, "--focus=work", "--output=csv") == "n\n4\nm\n2\n"
    assert records("sql", "-f", ROOT / "sql" / "hottest.sql", *sources)[0]["self"] == 60
    assert records("sql", "--file=-", input=b"SELECT 1 AS x") == [{"x": 1}]
    assert "no such column: y" in refusal("sql", "SELECT y")


def test_sql_takes_parameters(write):
    given = ["a=5", ":b=0.5", "c=2026-12-04", "d='007'", "e=", "f=x=y"]
    query = "SELECT :a a, :b b, :c c, :d d, :e e, :f f, :g g, ? h"
    (row,) = records("sql", query, *(f"--set={assignment}" for assignment in given))
    assert list(row.values()) == [5, 0.5, "2026-12-04", "007", "", "x=y", None, None]
    recipe = ROOT / "sql" / "calls.sql"
    (row,) = records("sql", "-f", recipe, "--set", "function=rest", write("a", STACKS))
    assert (row["relation"], row["total"]) == ("called by", 10)


@pytest.mark.parametrize(
    "arguments",
    [
        ["top", os.fsdecode(b"it's \xff\n:limit"), "b", "--threads=1", '--ignore=a "b', "-n2"],
        ["diff", USUAL, SLOW, "--sort=total"],
        ["trend", NIGHTLY],
        ["gate", USUAL, SLOW, "--max-p=0.5"],
        ["flame", "b", "--title=it's"],
        ["flame", USUAL, SLOW],
        ["sql", "SELECT name, self FROM nodes -- all", "b", "--hide=rest"],
        ["sql", "SELECT :a a, :b b, :c c", "--set=a=it's\n", "--set=b=-0.5", "--set=c='1'"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_the_shown_sql_gives_the_same_rows(write, arguments):
    write(os.fsdecode(b"it's \xff\n:limit"), STACKS)
    write("b", STACKS)
    script = output(*arguments, "--show-sql")
    assert script.startswith(f".load {quote(BUILD / 'profvtab.so')}\n")
    shell = [SQLITE3, "-init", os.devnull, "-batch", "-bail", "-json"]
    found = json.loads(
        subprocess.check_output(shell, input=script.encode(), env=host_environment())
    )
    if arguments[0] == "flame":
        assert found == [{"svg": output(*arguments)}]
    else:
        expected = records(*arguments, status=int(arguments[0] == "gate"))
        assert found == [pytest.approx(row) for row in expected] != []


@pytest.mark.skipif(bool(PRELOAD), reason="the other tests run each verb under the sanitizers")
def test_the_examples_of_the_manual(tmp_path):
    profiles = tmp_path / "examples" / "profiles"
    profiles.mkdir(parents=True)
    for directory in NIGHTLY, SHOP:
        (profiles / directory.name).symlink_to(directory)
    (tmp_path / "build").symlink_to(BUILD)
    (tmp_path / "sql").symlink_to(ROOT / "sql")
    page = (ROOT / "docs" / "command.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True, capture_output=True)
    assert "Flame graph of the change" in (profiles / "change.svg").read_text()
