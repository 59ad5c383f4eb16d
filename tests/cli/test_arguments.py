"""Flags, sources, standard input, and what reaches standard error."""

import gzip
import io
import os
import re
import tarfile
import zipfile

import pytest

from command import SLOW, STACKS, attempt, output, records, refusal, selfs
from harness import ROOT, error, fixture, quote, rows, value

SELFS = {"work": 30, "rest": 10, "main": 0}


def test_every_option_is_a_flag_with_help_and_a_manual():
    keys = error("SELECT * FROM prof_gate('a', 'b', 'x=1')").split("the options are ")[1]
    flags = {f"--{key}".replace("_", "-") for key in re.findall(r"[a-z_]+", keys.splitlines()[0])}
    helps = {verb: output(verb, "--help") for verb in ("top", "gate", "flame", "sql")}
    assert len(flags) > 30
    assert flags <= set(re.findall(r"--[a-z-]+", helps["gate"]))
    manual = (ROOT / "ext" / "cli" / "profvtab.1").read_text().replace("\\-", "-")
    for text in helps.values():
        assert set(re.findall(r"--[a-z-]+", text)) <= set(re.findall(r"--[a-z-]+", manual))
        assert max(map(len, text.splitlines())) <= 80


def test_the_overview_and_the_version():
    assert output("--help") == refusal()
    assert output("help", "diff").startswith("Usage: profvtab diff ")
    assert output("--version") == f"profvtab {value('SELECT prof_version()')}\n"


def test_the_forms_of_a_flag(write):
    write("a", 'main;it\'s "a" b;leaf 3\nmain;rest 1\n')
    name = 'it\'s "a" b'
    assert selfs("--show_from", name, "a") == {"leaf": 3, name: 0}
    assert selfs("a", f"--show-from={name}", "--invert") == {"leaf": 0, name: 3}
    assert selfs("--invert", "0", "a", "-n", "1") == {"leaf": 3}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hottest", SLOW], "'hottest' is no verb"),
        (["top"], "give a source"),
        (["top", SLOW, "--metrc=x"], "unknown flag --metrc; see `profvtab top --help`"),
        (["top", SLOW, "--max-p=1"], "no flag --max-p"),
        (["top", SLOW, "--metric"], "--metric needs a value"),
        (["top", SLOW, "--strict=yes"], "--strict takes no value"),
        (["top", SLOW, "--limit=-1"], "bad value '-1' for --limit"),
        (["top", SLOW, "--sort=name"], "bad value 'name' for --sort"),
        (["top", SLOW, "--output=top.txt"], "or -o FILE"),
        (["top", SLOW, "--on-error=go"], "bad value 'go' for --on-error"),
        (["top", SLOW, "--threads=0"], "bad value '0' for threads"),
        (["top", SLOW, "--focus=x"], "add --stacks=estimate"),
        (["top", "thread=1/\x1b"], "profvtab: thread=1/␛: no such file"),
        (["diff", SLOW, SLOW, SLOW], "put a glob in quotes"),
        (["top", SLOW, "--hide=a", "--hide", "b"], "--hide has two values; give one, such as"),
        (["top", SLOW, "--per=x"], "no tag 'x' for --per; "),
        (["flame", SLOW, "--width=5"], "bad value '5' for --width"),
        (["flame", SLOW, "-o", "flame.PNG"], "is SVG, not .png"),
        (["sql", SLOW], "is a path; give the SQL first"),
        (["sql", "SELECT :ab", "--set", "a=1"], "the SQL has no parameter :a;"),
        (["sql", "SELECT :a", "--set", "a"], "use NAME=VALUE"),
        (["sql", "SELECT :a", "--set=a=1", "--set=a=2"], ":a is set twice"),
        (["sql", "SELECT :a", "--set", "a=1.10"], "Write 1.1 for the number, or \"'1.10'\""),
        (["diff", "-", "-"], "only once"),
        (["sql"], "give some SQL"),
        (["sql", "SELECT 1", "--metric=x"], "there are none"),
        (["sql", "-f", "missing.sql"], "missing.sql: No such file"),
    ],
)
def test_mistakes_are_named(arguments, message):
    assert message in refusal(*arguments)


def test_a_name_means_its_file(write):
    names = ["[ab]", "a*", '["a"]', "q\\\"'", "{key}", "--flag", "open:", "~", "t\tb"]
    names.append(os.fsdecode(b"\xff"))
    write("a", "main;decoy 1\n")
    for name in names:
        write(name, STACKS)
    assert selfs("--", *names) == {name: cost * len(names) for name, cost in SELFS.items()}
    for name in '["a"]', "open:":
        assert selfs(name) == SELFS


def as_tar(content):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo("runs/cpu")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def as_zip(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("cpu", content)
    return packed.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, as_tar, as_zip])
def test_standard_input(write, tmp_path, pack):
    content = pack(STACKS.encode())
    assert selfs("-", input=content, env={"TMPDIR": str(tmp_path)}) == SELFS
    assert os.listdir() == []
    with write("packed", content).open("rb") as file:
        assert selfs("-", write("other", "main;rest 1\n"), stdin=file) == {**SELFS, "rest": 11}


def test_a_recording_from_a_pipe():
    path = fixture("perf-data/pipe.data")
    expected = rows(f"SELECT name, module, self FROM nodes({quote(path)})")
    found = records("top", "-", input=path.read_bytes())
    assert sorted((row["name"], row["module"], row["self"]) for row in found) == sorted(expected)


def test_bad_standard_input():
    assert "/dev/stdin: " in refusal("top", "-", input=b"")
    assert "/dev/stdin" in refusal("top", "-", input=as_tar(os.urandom(9999))[:5000])
    assert "set TMPDIR" in refusal("top", "-", input=b"", env={"TMPDIR": "/dev/null"})


@pytest.mark.parametrize("verb", ["top", "trend", "diff", "gate", "flame"])
def test_every_warning_reaches_standard_error_once(write, verb):
    for name in "1", "2":
        write(f"runs/{name}", f"{STACKS}main;x nan\n{STACKS}main;y nan\n{STACKS}")
    write("runs/3.gz", b"\x1f\x8b\x08" + b"\xff" * 50)
    write("runs/notes", "These are words.\n")
    process = attempt(verb, "runs", write("after", STACKS), "--partial", "--on-error=skip")
    kinds = re.findall(r"^profvtab: ([a-z ]+): runs/(\S+): ", process.stderr.decode(), re.MULTILINE)
    assert kinds == [
        *(("warning", f"{name}:{line}") for name in "12" for line in (3, 6)),
        ("left out", kinds[4][1]),
        ("left out" if verb == "gate" else "skipped", "notes"),
    ]
    assert kinds[4][1].startswith("3.gz")


def test_advice_speaks_of_flags(write):
    write("cut", f"{STACKS}main;x nan\n{STACKS}")
    assert "; --partial reads" in refusal("top", "cut")


def test_warnings_speak_of_flags(write):
    write("runs/cpu", STACKS)
    write("runs/format=1/notes", "These are words.\n")
    said = attempt("top", "runs").stderr.decode()
    assert said.startswith("profvtab: skipped: runs/format=1/notes: ")
    assert said.endswith(" with --format=NAME\n")
