"""What the library shares with its host: global variables, and Ctrl-C."""

import signal
import subprocess

import pytest

from harness import BUILD, PRELOAD, TIMEOUT_SECONDS, host_environment, need, shell_command


@pytest.mark.skipif(bool(PRELOAD), reason="sanitizers add variables of their own")
def test_the_only_writable_global_is_sqlites():
    need("nm")
    # The command has a process of its own.
    objects = sorted(path for path in (BUILD / "ext").rglob("*.o") if path.parent.name != "cli")
    listing = subprocess.check_output(["nm", "--format=sysv", *objects], text=True)
    symbols = [line.split("|") for line in listing.splitlines() if "|" in line]
    writable = [
        name.strip()
        for name, *_, section in symbols
        if section.startswith((".data", ".bss", ".tdata", ".tbss", "*COM*"))
        and not section.startswith(".data.rel.ro")
        and not name.startswith(("$", ".LANCHOR"))  # Arm marks where data starts
    ]
    # libdw's handler for lack of memory takes no argument, so each thread notes whom it serves.
    assert [name for name in writable if name != "current_reader"] == ["sqlite3_api"]
    assert all(row[-1] == ".tbss" for row in symbols if row[0].strip() == "current_reader")


def test_ctrl_c_ends_the_wait_for_a_pipe():
    with subprocess.Popen(
        [*shell_command(), "SELECT count(*) FROM nodes('/dev/stdin')"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=host_environment(),
    ) as process:
        # More than a pipe holds, so that the reading has begun when this returns.
        process.stdin.write(b"main;work 1\n" * 100_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        process.wait(TIMEOUT_SECONDS)
        assert b"interrupted" in process.stderr.read()
        assert process.stdout.read() == b""
