"""prof_config('root', DIR) confines every read, and a BLOB's bytes never open a file."""

import json
import os
from pathlib import Path

import pytest

from harness import LIBRARY, error, quote, results, rows, shell, value

CONFINE = "SELECT prof_config('root', 'public')"
OUTSIDE = "outside the root"


@pytest.fixture(autouse=True)
def files(write):
    write("public/a", "main;open 1\n")
    write("public/deep/b", "main;open 2\n")
    write("private/key", "main;secret 4\n")
    write("public-too/key", "main;secret 8\n")
    os.symlink("../private/key", "public/file-link")
    os.symlink("../private", "public/directory-link")
    os.symlink("deep/b", "public/inner-link")
    os.symlink("public", "alias")


@pytest.mark.parametrize(
    ("source", "total"),
    [
        ("public/a", 1),
        ("public/inner-link", 2),
        ("public/deep/../a", 1),
        ("alias/a", 1),
        ("public/a#1", 1),
        ("public", 3),
        ("public/**", 3),
        ("public/*/*", 2),
    ],
)
def test_inside(source, total):
    assert value(CONFINE, f"SELECT sum(self) FROM nodes({quote(source)})") == total


@pytest.mark.parametrize(
    "source",
    [
        "private/key",
        "private/key#1",
        "private/missing",
        "private",
        "private/*",
        "missing/*",
        "public-too/key",
        "public/../private/key",
        "public/file-link",
        "public/directory-link/key",
        "public/directory-link/*",
        "private/../public/a",
        "missing/../public/a",
        "*/key",
        "/dev/stdin",
        "~/private/key",
        '["public/a", "private/key"]',
    ],
)
def test_outside_is_one_error_whether_or_not_it_exists(source, tmp_path):
    home = {"env": {"HOME": str(tmp_path)}}
    comparisons = tuple(
        f"* FROM prof_{t}('public/a', {{}})" for t in ("diff", "diff_stacks", "gate")
    )
    uses = ("* FROM nodes({})", "* FROM prof_trend({})", "prof_open({})", *comparisons)
    statements = (f"SELECT {use.format(quote(source))}" for use in uses)
    messages = error(CONFINE, *statements, flags=(), **home).splitlines()
    assert [OUTSIDE in message for message in messages] == [True] * len(uses), messages


@pytest.mark.parametrize(
    "target",
    [
        "../hidden/x",
        "{top}/hidden/x",
        "second",
        "../hidden/x/../../public/a",
        "../hidden/x/../../public/missing",
        "../hidden/x/y",
    ],
)
def test_a_link_tells_nothing_of_what_is_outside(target, tmp_path):
    for name in ("link", '["a"]'):
        os.symlink(target.format(top=tmp_path), f"public/{name}")
    os.symlink("../hidden/x", "public/second")
    sources = ["link", "link#1", "link/", "link/y", "link/*", "link/../a", "l*", "l*/y", "*/link"]
    sources += ["**", ".", '["a"]', '["link"]']
    uses = ["* FROM nodes({})", "* FROM problems({})", "prof_open({})", "prof_close({})"]
    script = f"{CONFINE};\n.cd public\n"
    script += "".join(
        f"SELECT {use.format(quote(source))};\n" for source in sources for use in uses
    )
    script += "SELECT prof_config('root', 'link');\n"

    def seen():
        process = shell(script, flags=())
        return process.stdout, process.stderr

    without = seen()
    assert f"profvtab: link: this is {OUTSIDE}" in without[1]
    Path("hidden").mkdir()
    outer = Path("hidden/x")
    for make, remove in [
        (outer.touch, outer.unlink),
        (outer.mkdir, outer.rmdir),
        (lambda: outer.symlink_to("x"), outer.unlink),
        (lambda: outer.symlink_to("nowhere"), outer.unlink),
    ]:
        make()
        assert seen() == without
        remove()


def test_links_that_stay_inside_keep_their_meaning(tmp_path):
    os.symlink("missing", "public/dangling")
    os.symlink("loop", "public/loop")
    os.symlink(f"../../{tmp_path.name}/alias/a", "public/roundabout")
    assert "no such file" in error(CONFINE, "SELECT * FROM nodes('public/dangling')")
    assert "too many levels" in error(CONFINE, "SELECT * FROM nodes('public/loop')")
    assert value(CONFINE, "SELECT total FROM profiles('public/roundabout')") == 1


def test_a_search_skips_what_leads_out():
    assert rows(CONFINE, "SELECT path, severity FROM problems('public')") == [
        ("public/directory-link", "skipped"),
        ("public/file-link", "skipped"),
    ]
    assert "no profile" in error(CONFINE, "SELECT * FROM nodes('public/*/../../private/*')")


def test_a_missing_file_inside_is_called_missing():
    assert "no such file" in error(CONFINE, "SELECT * FROM nodes('public/missing')")


def test_what_was_open_or_cached_before_is_out_of_reach():
    assert OUTSIDE in error("SELECT prof_open('private/key')", CONFINE, "SELECT * FROM nodes")


@pytest.mark.parametrize(
    "swap",
    ["ln -sf ../../private/key public/deep/b", "rm -r public/deep && ln -s ../private public/deep"],
)
def test_a_link_that_appears_after_opening_is_not_followed(swap, write):
    write("private/b", "main;secret 4\n")
    write("swap.sh", swap)
    message = error(
        CONFINE, "SELECT prof_open('public/deep/b')", ".system sh swap.sh", "SELECT * FROM nodes"
    )
    assert "profvtab: public/deep/b" in message


@pytest.mark.parametrize(
    "root", ["NULL", "''", "'/'", "'.'", "'private'", "'public/directory-link'"]
)
def test_it_cannot_be_lifted(root):
    script = f"""{CONFINE}; SELECT prof_config('root', {root});
                 SELECT load_extension({quote(LIBRARY)});
                 SELECT name FROM nodes('private/key');\n"""
    process = shell(script, flags=())
    assert process.stderr.count("profvtab:") == 2
    assert "secret" not in process.stdout


def test_it_can_be_read_and_narrowed():
    read = "SELECT prof_config('root')"
    assert results(read, CONFINE, CONFINE, "SELECT prof_config('root', 'public/deep')", read) == [
        [(None,)],
        *[[(str(Path("public").resolve()),)]] * 2,
        *[[(str(Path("public/deep").resolve()),)]] * 2,
    ]
    assert "directory" in error("SELECT prof_config('root', 'public/a')")


def test_limits_can_then_only_be_lowered():
    lower = "SELECT prof_config('max_memory_mb', 64)"
    assert value(CONFINE, lower) == 64
    assert "lowered" in error(CONFINE, lower, "SELECT prof_config('max_memory_mb', 65)")


def test_blobs_still_work():
    assert value(CONFINE, "SELECT total FROM profiles(CAST('a;b 5' AS BLOB))") == 5


@pytest.mark.parametrize("text", ["private/key", "private/*", json.dumps(["private/key"])])
def test_a_blob_is_never_a_path(text):
    for use in ("* FROM nodes({})", "prof_open({})"):
        assert "profvtab: blob:" in error(f"SELECT {use.format(quote(text.encode()))}")
