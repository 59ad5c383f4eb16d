"""Runs the programs in examples/ as if profvtab were installed, and knows the nightly reports."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import BUILD, ROOT, TIMEOUT_SECONDS

EXAMPLES = ROOT / "examples"
NIGHTLY = EXAMPLES / "profiles" / "nightly"
REPORT_ROW = re.compile(r"^ *\[\d+\] +\d+\(.*?%\) +(\d+)\(.*?%\) +(\S+)", re.MULTILINE)


def installed(**extra):
    """An environment in which the bare name profvtab loads."""
    return {**os.environ, "LD_LIBRARY_PATH": str(BUILD), **extra}


def run(*command, cwd, **environment):
    return subprocess.run(
        command,
        cwd=cwd,
        env=installed(**environment),
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )


def output(*command, **options):
    process = run(*command, **options)
    assert process.returncode == 0, process.stderr
    return process.stdout


def conda_program(name):
    path = Path(os.environ.get("HOSTS_CONDA", BUILD / "conda-hosts")) / "bin" / name
    return path if path.exists() else pytest.skip(f"not installed: {path}")


def self_times(pattern="*.txt"):
    """Each name's self time in the nightly reports, read without profvtab."""
    times = Counter()
    for report in NIGHTLY.glob(pattern):
        for self_time, name in REPORT_ROW.findall(report.read_text()):
            times[name] += int(self_time)
    return times
