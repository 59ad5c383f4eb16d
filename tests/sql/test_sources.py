"""Every kind of source that a table takes."""

import gzip
import json
import os
import subprocess
import threading
import zipfile

import pytest

from harness import (
    TIMEOUT_SECONDS,
    error,
    host_environment,
    quote,
    results,
    rows,
    shell_command,
    value,
)
from reports import FOLDED, RACKET, RACKET_LOG, TABLES

SELF_JOIN = "SELECT count(*), sum(a.self) FROM nodes({0}) a JOIN nodes({0}) b USING (id)"


def profiles_of(source, **options):
    return [name for (name,) in rows(f"SELECT profile FROM profiles({quote(source)})", **options)]


def zstd(data):
    return subprocess.run(["zstd", "-q"], input=data, capture_output=True, check=True).stdout


@pytest.fixture(autouse=True)
def files(write):
    for name in ("runs/b.txt", "runs/a.txt", "runs/old/c.out", "runs/.hidden", "runs/.git/d.txt"):
        write(name, FOLDED)
    write("log", RACKET_LOG)


@pytest.mark.parametrize("path", ["runs/a.txt", "./runs/a.txt", "runs/old/../a.txt"])
def test_a_path_is_spelled_as_it_was_given(path):
    assert rows(f"SELECT profile, path FROM profiles({quote(path)})") == [(path, path)]


@pytest.mark.parametrize("name", ["it's a file", "профиль", "run#2", "[1]", '["x"]', "blob:1"])
def test_odd_file_names(name, write):
    write(name, FOLDED)
    assert profiles_of(name) == [name]


def test_home_directory(tmp_path):
    options = {"cwd": "runs/old", "env": {"HOME": str(tmp_path)}}
    assert profiles_of("~/runs/a.txt", **options) == ["~/runs/a.txt"]
    assert len(profiles_of("~/runs/*.txt", **options)) == 2


def test_format_comes_from_the_content(write):
    write("profile.json.gz", RACKET)
    assert value("SELECT format FROM profiles('profile.json.gz')") == "racket"


@pytest.mark.parametrize("cache_mb", [0, 64])
def test_standard_input_is_kept(cache_mb):
    join = SELF_JOIN.format("'/dev/stdin'")
    process = subprocess.run(
        [*shell_command(), f"SELECT prof_config('cache_mb', {cache_mb}) * 0", join, join],
        input=FOLDED,
        capture_output=True,
        encoding="utf-8",
        env=host_environment(),
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert (process.stderr, process.stdout.split()) == ("", ["0", "4|20.0", "4|20.0"])


def test_a_named_pipe_is_read_once_for_any_options(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=[FOLDED], daemon=True).start()
    assert results(
        SELF_JOIN.format("'pipe'"), "SELECT count(*) FROM edges('pipe', 'format=folded')"
    ) == [[(4, 20)], [(5,)]]


def test_a_directory_leaves_out_dot_files():
    assert profiles_of("runs") == ["runs/a.txt", "runs/b.txt", "runs/old/c.out"]


def test_a_directory_with_a_link_loop_and_a_pipe():
    os.symlink("..", "runs/old/up")
    os.mkfifo("runs/pipe")
    assert profiles_of("runs") == ["runs/a.txt", "runs/b.txt", "runs/old/c.out"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("runs/*.txt", ["runs/a.txt", "runs/b.txt"]),
        ("runs/?.txt", ["runs/a.txt", "runs/b.txt"]),
        ("runs/[b-z].txt", ["runs/b.txt"]),
        ("[r]uns/a.txt", ["runs/a.txt"]),
        ("*/*/*.out", ["runs/old/c.out"]),
        ("runs/**/?.*", ["runs/a.txt", "runs/b.txt", "runs/old/c.out"]),
    ],
)
def test_globs(pattern, expected):
    assert profiles_of(pattern) == expected


def test_a_file_of_exactly_the_globs_name_wins(write):
    write("runs/*.txt", FOLDED)
    assert profiles_of("runs/*.txt") == ["runs/*.txt"]


def test_a_json_array_gives_each_file_once():
    os.symlink("runs/a.txt", "link")
    source = json.dumps(["runs/a.txt", "runs/*.txt", "./runs/b.txt", "link", "runs/old", "log#2"])
    assert sorted(profiles_of(source)) == ["log#2", "runs/a.txt", "runs/b.txt", "runs/old/c.out"]


def test_a_json_array_with_escapes(write):
    write('é"😀', FOLDED)
    assert profiles_of(json.dumps(['é"😀'])) == ['é"😀']


def test_a_json_array_of_a_file_and_its_parts_gives_each_profile_once():
    assert sorted(profiles_of('["log#2", "log", "log#1"]')) == ["log#1", "log#2"]
    assert sorted(profiles_of('["log#2", "log#1"]')) == ["log#1", "log#2"]


def test_a_file_with_several_profiles():
    assert rows("SELECT profile, path FROM profiles('log')") == [("log#1", "log"), ("log#2", "log")]
    assert rows("SELECT profile, name FROM nodes('log#2') WHERE id = 2") == [("log#2", "rest")]
    assert "profvtab: log" in error("SELECT * FROM nodes('log#3')")


@pytest.mark.parametrize("source", ["'runs'", "'log'", "readfile('log')", "readfile('runs/a.txt')"])
def test_a_profile_value_is_a_source(source):
    direct, through_profile = results(
        f"SELECT profile, name FROM nodes({source})",
        f"SELECT n.profile, n.name FROM profiles({source}) p, nodes(p.profile) n",
    )
    assert through_profile == direct != []


def test_each_branch_of_an_or_has_its_own_source():
    branches = "(source = 'runs/a.txt' AND id = 1) OR (source = 'runs/b.txt' AND id = 2)"
    inner = f"SELECT group_concat(profile || id) FROM nodes WHERE s.value AND ({branches})"
    query = f"SELECT ({inner}) FROM generate_series(1, 2) s"
    assert rows(query) == [("runs/a.txt1,runs/b.txt2",)] * 2


def test_a_blob_is_named_by_its_content():
    blobs = [quote(FOLDED.encode()), "readfile('runs/a.txt')", quote(RACKET.encode())]
    first, same, other = results(*(f"SELECT profile, mtime FROM profiles({b})" for b in blobs))
    assert first == same != other
    [(name, mtime)] = first
    assert name.startswith("blob:") and mtime is None


def test_an_unknown_blob_name_is_an_error():
    assert "profvtab: blob:0123" in error("SELECT * FROM nodes('blob:0123')")


def test_blobs_from_a_column_and_from_a_zip_file():
    with zipfile.ZipFile("runs.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for count in (1, 2, 3):
            archive.writestr(f"run{count}", f"main;work {count}\n")
    totals = "SELECT z.name, p.total FROM {} z, profiles(z.data) p ORDER BY 1"
    zipped, _, stored = results(
        totals.format("zipfile('runs.zip')"),
        "CREATE TABLE stored AS SELECT name, data FROM zipfile('runs.zip')",
        totals.format("stored"),
    )
    assert zipped == stored == [("run1", 1), ("run2", 2), ("run3", 3)]


@pytest.mark.parametrize("table", [*TABLES, "problems"])
def test_null_gives_no_rows(table):
    assert rows("SELECT prof_open('runs')", f"SELECT * FROM {table}(NULL)") == []


@pytest.mark.parametrize("table", TABLES)
def test_no_source_and_nothing_open_says_how_to_open(table):
    assert "prof_open(" in error(f"SELECT * FROM {table}")


@pytest.mark.parametrize("source", ["''", "42", "'[1, 2]'", "'[\"log\"'", "x''", "'log' || x'00'"])
def test_a_source_that_names_nothing_is_an_error(source):
    assert "profvtab: " in error(f"SELECT * FROM nodes({source})")


@pytest.mark.parametrize("pack", [gzip.compress, zstd], ids=["gzip", "zstd"])
@pytest.mark.parametrize("content", [FOLDED, RACKET], ids=["folded", "racket"])
def test_packed_files_and_blobs(pack, content, write):
    write("plain", content)
    write("packed", pack(content.encode()))
    sources = ["'plain'", "'packed'", "readfile('packed')"]
    plain, file, blob = results(*(f"SELECT name, self, total FROM nodes({s})" for s in sources))
    assert plain == file == blob != []
