"""Paths, directories and globs as sources."""

import json
import os

import pytest

from harness import error, quote, rows, value

PROFILE = json.dumps(
    {"total_time": 0, "sample_number": 0, "nodes": [{"id": False, "src": False}]},
)


def write(root, *names, text=PROFILE):
    for name in names:
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def found(source, root):
    query = f"SELECT profile FROM profiles({quote(source)})"
    return [profile for (profile,) in rows(query, cwd=root, env={"HOME": str(root)})]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("runs", ["runs/B.p", "runs/a.p", "runs/old/c.p", "runs/λ.q"]),
        ("./runs/old/", ["./runs/old/c.p"]),
        ("~/runs/a.p", ["~/runs/a.p"]),
        ("~/runs/*.p", ["~/runs/B.p", "~/runs/a.p"]),
        ("**/*.p", ["runs/B.p", "runs/a.p", "runs/old/c.p"]),
        ("runs/?.q", ["runs/λ.q"]),
        ("runs/[a-z].p", ["runs/a.p"]),
        ("runs/o*", ["runs/old/c.p"]),
        ("runs/.*.p", ["runs/.hidden.p"]),
    ],
)
def test_files_come_sorted_and_spelled_as_given(tmp_path, source, expected):
    names = ["a.p", "λ.q", "B.p", "old/c.p", ".hidden.p", ".cache/d.p"]
    write(tmp_path / "runs", *names)
    assert found(source, tmp_path) == expected


def test_an_exact_name_wins(tmp_path):
    write(tmp_path, "p[1]", "p1", "log#2")
    write(tmp_path, "log", text=PROFILE * 3)
    assert found("p[1]", tmp_path) == ["p[1]"]
    assert found("p[12]", tmp_path) == ["p1"]
    assert value("SELECT path FROM profiles('log#2')", cwd=tmp_path) == "log#2"
    assert rows("SELECT profile, path FROM profiles('log#3')", cwd=tmp_path) == [("log#3", "log")]


def test_a_file_is_read_once_under_all_its_names(tmp_path):
    write(tmp_path, "runs/3/p")
    (tmp_path / "runs/0-latest").symlink_to("3")
    (tmp_path / "runs/3/q").symlink_to("p")
    assert found("runs", tmp_path) == ["runs/3/p"]
    assert found('["runs/3/p", "./runs/3/p", "runs/*/p"]', tmp_path) == ["runs/3/p"]


def test_link_loops_end_and_stay_inside(tmp_path):
    write(tmp_path, "runs/p", "outside")
    (tmp_path / "runs/up").symlink_to("..")
    (tmp_path / "runs/here").symlink_to(".")
    (tmp_path / "runs/itself").symlink_to("itself")
    assert found("runs", tmp_path) == ["runs/p"]
    assert found("runs/**/*", tmp_path) == ["runs/p"]


def test_links_that_double_at_each_level_are_followed_once(tmp_path):
    levels = 60
    write(tmp_path, f"{levels}/p")
    for level in range(levels):
        (tmp_path / str(level)).mkdir()
        for name in "ab":
            (tmp_path / str(level) / name).symlink_to(f"../{level + 1}")
    assert found("0", tmp_path) == ["0/" + "a/" * levels + "p"]


def test_pipes_and_dangling_links_are_skipped(tmp_path):
    write(tmp_path, "p")
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "dangling").symlink_to("nowhere")
    assert found("*", tmp_path) == ["p"]
    assert rows("SELECT path, severity FROM problems('*')", cwd=tmp_path) == [
        ("dangling", "skipped"),
        ("fifo", "skipped"),
    ]


@pytest.mark.parametrize("source", ["missing.txt", "*.none", "empty"])
def test_a_source_without_files_is_an_error(tmp_path, source):
    (tmp_path / "empty").mkdir()
    assert f"profvtab: {source}:" in error(f"SELECT * FROM nodes({quote(source)})", cwd=tmp_path)


def test_a_name_that_is_not_utf8_is_found_but_cannot_be_typed(tmp_path):
    write(tmp_path, os.fsdecode("runs/café".encode("latin-1")))
    assert found("runs", tmp_path) == ["runs/café"]
    assert found("runs/caf?", tmp_path) == ["runs/café"]
    assert "rename it or use a glob" in error("SELECT * FROM nodes('runs/café')", cwd=tmp_path)
