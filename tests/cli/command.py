"""Runs the command as a user would."""

import json
import os
import subprocess

from harness import BUILD, EMULATOR, EXAMPLES, TIMEOUT_SECONDS
from terminal import shown_by

COMMAND = [*EMULATOR, str(BUILD / "bin" / "profvtab")]
NIGHTLY = EXAMPLES / "profiles" / "nightly"
SHOP = EXAMPLES / "profiles" / "shop"
USUAL = NIGHTLY / "2026-12-0[123].txt"
SLOW = NIGHTLY / "2026-12-04.txt"
STACKS = "main;work 30\nmain;rest 10\n"


def attempt(*arguments, status=0, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    process = subprocess.run(
        [*COMMAND, *arguments],
        env={**os.environ, **(env or {})},
        timeout=TIMEOUT_SECONDS,
        check=False,
        **options,
    )
    assert process.returncode == status, process.stderr
    return process


def output(*arguments, **options):
    return attempt(*arguments, **options).stdout.decode()


def records(verb, *arguments, **options):
    return json.loads(output(verb, "--output=json", *arguments, **options))


def selfs(*arguments, **options):
    return {row["name"]: row["self"] for row in records("top", *arguments, **options)}


def refusal(*arguments, **options):
    process = attempt(*arguments, status=2, **options)
    assert not process.stdout
    return process.stderr.decode()


def on_terminal(*arguments, columns=80, status=0):
    def run(terminal):
        environment = {"COLUMNS": str(columns), "LC_ALL": "C"}
        attempt(*arguments, status=status, env=environment, stdout=terminal, stderr=terminal)

    return shown_by(run).decode().replace("\r\n", "\n")
