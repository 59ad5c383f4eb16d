"""Timing whole processes, and printing the results as a table."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

LIBRARY = Path(os.environ.get("PROFVTAB_BUILD", "build")).resolve() / "profvtab.so"
SHELL = [os.environ.get("SQLITE3", "sqlite3"), "-init", os.devnull, "-batch", "-bail"]
MOST_RUNS = 7
SECONDS_PER_COMMAND = 3


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str

    def __str__(self):
        return f"{self.seconds:.3g} s, {self.megabytes:.0f} MB"


def run_once(command, keep_output=True):
    # GNU time gives the peak: a child of this process would start with our memory as its own.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        process = subprocess.run(
            ["time", "-f", "%M", "-o", peak.name, *command],
            stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - start
        if process.returncode:
            raise SystemExit(f"{command[:8]} failed: {process.stderr}")
        return Run(seconds, int(peak.read()) / 1024, process.stdout)


def best(command, keep_output=True, fewest_runs=1):
    """The fastest of several runs. A slow command runs only `fewest_runs` times."""
    runs = []
    while len(runs) < fewest_runs or (
        len(runs) < MOST_RUNS and sum(run.seconds for run in runs) < SECONDS_PER_COMMAND
    ):
        runs.append(run_once(command, keep_output))
    return min(runs, key=lambda run: run.seconds)


def best_in_turn(ours, peer):
    """The fastest run of each. They take turns, so that a slow spell of the machine hits both."""
    pairs = [(run_once(ours), run_once(peer, keep_output=False)) for _ in range(MOST_RUNS)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*pairs, strict=True)]


def sql(*statements, database=":memory:"):
    return [*SHELL, "-json", database, f".load '{LIBRARY}'", *statements]


def rows_of(run):
    return [tuple(row.values()) for row in json.loads(run.output)]


def top_query(source, options=""):
    return (
        f"SELECT name, self, total FROM nodes('{source}', '{options}') ORDER BY self DESC LIMIT 20"
    )


def size_of(path):
    path = Path(path)
    files = list(path.iterdir()) if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files) / 1e6


def print_row(*cells):
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_heads(*heads):
    print()
    print_row(*heads)
    print("|" + "---|" * len(heads))


def at_most(ratio, limit):
    return f"at most {limit}" + ("" if ratio <= limit else ": **missed**")


def at_least(ratio, limit):
    return f"at least {limit}" + ("" if ratio >= limit else ": **missed**")
