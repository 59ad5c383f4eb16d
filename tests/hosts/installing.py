"""What the tests of the shell's install and of the C library share."""

import os
import re
import subprocess

from harness import BUILD, ROOT, TIMEOUT_SECONDS

VERSION = re.search(r'PROFVTAB_VERSION "(.*)"', (ROOT / "include/profvtab.h").read_text())[1]
NIGHTLY = ROOT / "examples/profiles/nightly"
LATEST = NIGHTLY / "2026-12-04.txt"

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


def make(*arguments, **options):
    """Runs make in the checkout, on the build that is there already."""
    return run("make", f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments, cwd=ROOT, **options)
