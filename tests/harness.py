"""Runs SQL through the real sqlite3 shell, with the extension loaded.

PROFVTAB_BUILD names the build directory, SQLITE3 the shell, and PROFVTAB_PRELOAD the sanitizer
runtime that a sanitized library needs in its host. For a build for another processor,
PROFVTAB_EMULATOR is the command that runs its programs, and PROFVTAB_PYTHON a Python to load it.
PROFVTAB_NEWEST is a search path of newer profilers than those on PATH, for the live tests.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
FORMATS_DIR = ROOT / "tests" / "formats"
EVERY_FIXTURE = FORMATS_DIR / "*" / "fixtures" / "*"
EXAMPLES = ROOT / "examples"
BUILD = (ROOT / os.environ.get("PROFVTAB_BUILD", "build")).resolve()
LIBRARY = BUILD / ("profvtab.dylib" if sys.platform == "darwin" else "profvtab.so")
SQLITE3 = os.environ.get("SQLITE3", "sqlite3")
PRELOAD = os.environ.get("PROFVTAB_PRELOAD")
EMULATOR = os.environ.get("PROFVTAB_EMULATOR", "").split()
HOST_PYTHON = os.environ.get("PROFVTAB_PYTHON", sys.executable)
TIMEOUT_SECONDS = 3000 if EMULATOR else 300
CUT_STRIDE = 5 if PRELOAD else 1  # `make test-damage` cuts at every byte under the sanitizers


def fixtures(format):
    """The directory of a format's fixtures."""
    return FORMATS_DIR / format / "fixtures"


def fixture(name):
    """The path of the fixture named FORMAT/FILE."""
    format, file = name.split("/")
    return fixtures(format) / file


def need(*programs):
    """Skips the test unless all these programs are on PATH."""
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"not installed: {', '.join(missing)}")


def each_version(tool):
    """The paths to parametrize a live test with: the tool on PATH, and that in PROFVTAB_NEWEST.

    If it is in neither, this gives its bare name, which need() and run_in() skip.
    """
    directories = [os.environ.get("PATH", os.defpath)]
    if newest := os.environ.get("PROFVTAB_NEWEST"):
        directories.append(str(ROOT / newest))
    found = [shutil.which(tool, path=directory) for directory in directories]
    return list(dict.fromkeys(filter(None, found))) or [tool]


def run_in(directory, *command):
    """Runs a program there, or skips the test if it is not installed."""
    need(command[0])
    subprocess.run(command, cwd=directory, check=True)


def quote(value):
    """The SQL literal of a path, text or bytes."""
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return "'" + str(value).replace("'", "''") + "'"


def host_environment(**extra):
    environment = {**os.environ, **extra}
    if PRELOAD:
        environment["LD_PRELOAD"] = PRELOAD
    return environment


def shell_command(database=":memory:", *flags):
    load = f".load {quote(LIBRARY)}"
    return [SQLITE3, "-init", os.devnull, "-batch", *flags, "-cmd", load, str(database)]


def shell(script, *, database=":memory:", flags=("-bail", "-json"), cwd=None, env=None):
    """Runs a script and returns the finished process. A crash or sanitizer report fails the test."""
    process = subprocess.run(
        shell_command(database, *flags),
        input=script,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=host_environment(**(env or {})),
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert process.returncode in (0, 1), process.stderr
    assert "Sanitizer" not in process.stderr, process.stderr
    assert "runtime error:" not in process.stderr, process.stderr
    return process


def results(*statements, **options):
    """The rows, as tuples, of each statement or dot-command, run in order on one connection."""
    marker = "-- end of statement --"
    script = "".join(
        f"{statement}{'' if statement.startswith('.') else ';'}\n.print {marker}\n"
        for statement in statements
    )
    process = shell(script, **options)
    assert process.returncode == 0, process.stderr
    outputs = process.stdout.split(f"{marker}\n")[:-1]
    return [json.loads(output or "[]", object_pairs_hook=_values) for output in outputs]


def results_for_each(contents, *queries):
    """For each text or bytes, the rows of each query, in which {0} stands for it as a blob.

    One shell reads them all, because starting one costs more than most reading does.
    """
    statements = []
    with tempfile.TemporaryDirectory() as directory:
        for number, content in enumerate(contents):
            path = Path(directory) / str(number)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            statements += [query.format(f"readfile({quote(path)})") for query in queries]
        found = results(*statements)
    return [found[at : at + len(queries)] for at in range(0, len(found), len(queries))]


def assert_read_alike(text, forms, *queries):
    """Each form, a function of the text, must give the text's own rows for results_for_each."""
    clean, *others = results_for_each([text, *(form(text) for form in forms.values())], *queries)
    assert others and any(clean)
    assert dict(zip(forms, others, strict=True)) == dict.fromkeys(forms, clean)


def _values(pairs):
    return tuple(value for _, value in pairs)


def rows(*statements, **options):
    """The rows of the last statement."""
    return results(*statements, **options)[-1]


def value(*statements, **options):
    """The one value that the last statement gives."""
    [(only,)] = rows(*statements, **options)
    return only


def error(*statements, **options):
    """The message with which the statements fail."""
    script = "".join(f"{s}{'' if s.startswith('.') else ';'}\n" for s in statements)
    process = shell(script, **options)
    assert process.returncode == 1, f"no error, but: {process.stdout}"
    return process.stderr


def run_python(body):
    """Runs code with the connection `db`, and returns the JSON that it prints."""
    if not hasattr(sqlite3.Connection, "enable_load_extension"):
        pytest.skip("this Python cannot load extensions")
    prelude = (
        "import json, pathlib, sqlite3\n"
        "db = sqlite3.connect(':memory:', check_same_thread=False)\n"
        "db.enable_load_extension(True)\n"
        f"db.load_extension({str(LIBRARY)!r})\n"
    )
    # Python does not free all at exit.
    asan_options = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    process = subprocess.run(
        [HOST_PYTHON, "-c", prelude + body],
        capture_output=True,
        encoding="utf-8",
        env=host_environment(ASAN_OPTIONS=asan_options),
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)
