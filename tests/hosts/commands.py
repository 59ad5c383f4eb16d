"""Runs commands as in a new user's shell."""

import os
import re
import subprocess
from functools import partial
from pathlib import Path

import pytest

from harness import BUILD, ROOT, TIMEOUT_SECONDS
from nightly import LATEST

VERSION = re.search(r'PROFVTAB_VERSION "(.*)"', (ROOT / "include/profvtab.h").read_text())[1]

# A new user's shell has none of these.
INHERITED = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "BUILD", "PREFIX", "DESTDIR", "LD_LIBRARY_PATH"}


def attempt(*command, cwd="/", umask=-1, **variables):
    environment = {name: text for name, text in os.environ.items() if name not in INHERITED}
    return subprocess.run(
        command,
        cwd=cwd,
        env={**environment, **variables},
        umask=umask,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )


def run(*command, **options):
    process = attempt(*command, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


# For the examples, which load the bare name profvtab.
attempt_installed = partial(attempt, LD_LIBRARY_PATH=BUILD)
run_installed = partial(run, LD_LIBRARY_PATH=BUILD)


def conda_program(name):
    path = Path(os.environ.get("HOSTS_CONDA", BUILD / "conda-hosts")) / "bin" / name
    return path if path.exists() else pytest.skip(f"not installed: {path}")


def check_the_command(*command, report=LATEST, **options):
    # The report's row: [11] 2368(78.0%)  2359(77.7%) stop-word?
    _, hottest, *_ = run(*command, "top", report, "--output=csv", **options).splitlines()
    assert "stop-word?" in hottest and "2359" in hottest


def make(*arguments, **options):
    """Runs make in the checkout, on the build that is there already."""
    return run("make", f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments, cwd=ROOT, **options)
