"""How often prof_gate catches an edit that doubles a tenth of the run, and how often it cries wolf.

Caught: the gate has a row. Named: the edited function is among the first three rows, and none of
its mere callers is in any row. Real trials are drawn from a pool of runs, so they share runs.
"""

import argparse
import json
import random
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, stdev

from gate_recording import LANGUAGES, UNCHANGED, Pool
from measure import LIBRARY, SHELL

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from simulated_runs import EDITS, random_change, write_runs

SIMULATED = "simulated"
SIDES = [(1, 1), (2, 1), (2, 2), (3, 3), (5, 5)]
MOST_RUNS = 5
FIRST_ROWS = 3
GATE = """SELECT json_group_array(json_array(name, measure, before, after, p_value))
            FROM prof_gate({before}, {after}, {options});"""
TOTALS = "SELECT json_group_array(total) FROM prof_profiles({});"


@dataclass
class Trial:
    subject: str
    edit: str
    before: list
    after: list
    edited: str = ""
    mere_callers: set = field(default_factory=set)
    rows: list = field(default_factory=list)

    @property
    def sides(self):
        return len(self.before), len(self.after)

    @property
    def is_named(self):
        names = [row[0] for row in self.rows]
        return self.edited in names[:FIRST_ROWS] and self.mere_callers.isdisjoint(names)

    @property
    def is_miss(self):
        return bool(self.rows) if self.edit == UNCHANGED else not self.is_named


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def source(paths):
    return quoted(json.dumps([str(path) for path in paths]))


def answers(statements):
    """Each statement gives one JSON value. All run in one process."""
    script = "\n".join([f".load '{LIBRARY}'", *statements])
    process = subprocess.run(SHELL, input=script, capture_output=True, text=True, check=False)
    values = [json.loads(line) for line in process.stdout.splitlines()]
    if process.returncode:
        raise SystemExit(f"{statements[len(values)]}\n{process.stderr}")
    return values


def trials_of(subject, edit, unchanged, edited, culprit):
    """An edited and an unchanged pair of each size. A larger pair has the runs of a smaller one."""
    for before, after in SIDES:
        yield Trial(subject, edit, unchanged[:before], edited[:after], *culprit)
        yield Trial(subject, UNCHANGED, unchanged[:before], unchanged[MOST_RUNS:][:after])


def simulated_trials(directory, count, seed):
    for number in range(count):
        rng = random.Random(f"{seed} {number}")
        edit = EDITS[number % len(EDITS)]
        change = random_change(rng, edit)
        place, samples = directory / str(number), rng.randint(1000, 2000)
        unchanged = write_runs(
            rng, change.before, place / UNCHANGED, 2 * MOST_RUNS, samples=samples
        )
        edited = write_runs(rng, change.after, place / edit, MOST_RUNS, samples=samples)
        culprit = change.edited, change.mere_callers
        yield from trials_of("Simulated", edit, unchanged, edited, culprit)


def real_trials(pool, turns, count, seed):
    rng = random.Random(seed)
    for number in range(count):
        edit = EDITS[number % len(EDITS)]
        unchanged = rng.sample(pool.runs(UNCHANGED, turns), 2 * MOST_RUNS)
        edited = rng.sample(pool.runs(edit, turns), MOST_RUNS)
        culprit = pool.culprit(edit)
        yield from trials_of(pool.language.title, edit, unchanged, edited, culprit)


def share(outcomes):
    return f"{100 * mean(map(bool, outcomes)):.1f}%"


def print_table(trials):
    print("| programs | runs | caught | named | unchanged pairs that fail |")
    print("|---|---|--:|--:|--:|")
    groups = {}
    for trial in trials:
        groups.setdefault((trial.subject, trial.sides), []).append(trial)
    for (subject, (before, after)), group in groups.items():
        edited = [trial for trial in group if trial.edit != UNCHANGED]
        caught = share(trial.rows for trial in edited)
        named = share(trial.is_named for trial in edited)
        false_alarms = share(trial.rows for trial in group if trial.edit == UNCHANGED)
        print(f"| {subject} | {before}v{after} | {caught} | {named} | {false_alarms} |")


def print_pool(pool, turns):
    """The growth that the edits really gave, and the noise that it stands against."""
    variants = [UNCHANGED, *EDITS]
    unchanged, *edited = answers([TOTALS.format(source(pool.runs(v, turns))) for v in variants])
    growths = ", ".join(
        f"{edit} {mean(totals) / mean(unchanged) - 1:+.0%}"
        for edit, totals in zip(EDITS, edited, strict=True)
    )
    spread = stdev(unchanged) / mean(unchanged)
    print(f"- {pool.language.title}: unchanged runs deviate by {spread:.1%}; {growths}")


def print_miss(trial):
    before, after = trial.sides
    print(f"{trial.subject} {before}v{after} {trial.edit} {trial.edited}".rstrip())
    print(f"  SELECT * FROM prof_gate({source(trial.before)}, {source(trial.after)});")
    for row in trial.rows:
        print("   ", *row, *(["(a mere caller)"] if row[0] in trial.mere_callers else []))


def parse_arguments():
    subjects = [SIMULATED, *LANGUAGES]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--directory", type=Path, required=True, help="keeps the runs; empty it to record anew")
    add("--only", nargs="+", choices=subjects, default=subjects)
    add("--trials", type=int, default=150, help="edited pairs, and unchanged ones, for each row")
    add("--turns", type=int, default=15, help="real runs of each edit; twice as many are unchanged")
    add("--seconds", type=float, default=1, help="CPU time of a real run, in a new pool")
    add("--seed", type=int, default=1)
    add("--options", default="", help="for prof_gate")
    add("--verbose", action="store_true", help="lists the misses")
    arguments = parser.parse_args()
    if arguments.turns < MOST_RUNS:
        parser.error(f"--turns must be at least {MOST_RUNS}")
    return arguments


def main():
    arguments = parse_arguments()
    directory = arguments.directory.resolve()
    pools = [Pool(LANGUAGES[key], directory / key) for key in arguments.only if key != SIMULATED]
    trials = []
    if SIMULATED in arguments.only:
        trials += simulated_trials(directory / SIMULATED, arguments.trials, arguments.seed)
    for pool in pools:
        pool.record(arguments.turns, arguments.seconds)
        trials += real_trials(pool, arguments.turns, arguments.trials, arguments.seed)

    options = quoted(arguments.options)
    statements = [
        GATE.format(before=source(trial.before), after=source(trial.after), options=options)
        for trial in trials
    ]
    for trial, rows in zip(trials, answers(statements), strict=True):
        trial.rows = rows
        if arguments.verbose and trial.is_miss:
            print_miss(trial)
    print_table(trials)
    print()
    for pool in pools:
        print_pool(pool, arguments.turns)


if __name__ == "__main__":
    main()
