"""Measures prof_diff's precision and recall on Racket programs that are edited and profiled.

The seed fixes the programs and the edits. The samples are real, so they differ from run to run.
"""

import argparse
import os
import random
import re
import sqlite3
import subprocess
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from matching_programs import FILES, Author, write_program

CHECKOUTS = ("nightly/src", "a-branch-with-a-long-name/src")
GENERIC_NAMES = ("???", "loop", "for-loop")
PAIRS = """
    SELECT before_name, before_file, before_line, name, file, after_line FROM prof_diff(?, ?)
     WHERE match NOT IN ('added', 'removed')
"""


def record(seed, directory):
    """Both versions' reports and truths. Reports that are there already are used again."""
    author = Author(random.Random(seed))
    program = author.program()
    places = [directory / str(seed) / checkout for checkout in CHECKOUTS]
    truths = [
        write_program(version, place)
        for version, place in zip((program, author.edited(program)), places, strict=True)
    ]
    reports = [place / "report.txt" for place in places]
    if not all(report.exists() for report in reports):
        subprocess.run(
            ["racket", Path(__file__).with_suffix(".rkt"), *places],
            env={**os.environ, "PLT_CS_COMPILE_LIMIT": "1000000"},  # or large files are interpreted
            check=True,
        )
    return reports, truths


def identities(database, report, truth):
    """The identity of each (name, file, line) of the report that is one of the program's own."""
    found = {}
    nodes = database.execute("SELECT name, file, line, col FROM nodes(?)", [str(report)])
    for name, file, line, col in nodes:
        tail = re.sub(r"^\.\.\.", "", file or "-")
        paths = [path for path in FILES if str(report.parent / path).endswith(tail)]
        fits = [truth[path, line, col] for path in paths if (path, line, col) in truth]
        assert len(fits) <= 1 and bool(fits) == bool(paths), (report, name, file, line, col)
        if fits:
            found[name, file, line] = fits[0]
    return found


def score(database, reports, truths, verbose):
    before, after = (identities(database, *side) for side in zip(reports, truths, strict=True))
    functions_now = {identity: function for function, identity in after.items()}
    true = {(then, functions_now[i]) for then, i in before.items() if i in functions_now}
    pairs = [(row[:3], row[3:]) for row in database.execute(PAIRS, list(map(str, reports)))]
    found = {(then, now) for then, now in pairs if then in before or now in after}
    if verbose:
        for label, wrong in (("false", found - true), ("missed", true - found)):
            for then, now in sorted(wrong):
                print(label, reports[0].parents[2].name, *then, "->", *now)
    counts = Counter(functions=len(before) + len(after))
    for label, group in (("true", true), ("found", found), ("right", true & found)):
        counts["all", label] = len(group)
        counts["generic", label] = sum(then[0] in GENERIC_NAMES for then, _ in group)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--first-seed", type=int, default=1001, help="those below 1000 are to tune")
    parser.add_argument("--programs", type=int, default=24)
    parser.add_argument("--keep", type=Path, help="a directory in which to keep the reports")
    parser.add_argument("--verbose", action="store_true", help="list the false and missed pairs")
    arguments = parser.parse_args()

    database = sqlite3.connect(":memory:")
    database.enable_load_extension(True)
    database.load_extension(arguments.library)
    counts = Counter()
    with TemporaryDirectory() as temporary:
        directory = (arguments.keep or Path(temporary)).resolve()
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.programs):
            counts += score(database, *record(seed, directory), arguments.verbose)

    print(f"{arguments.programs} programs, {counts['functions']} functions in their reports")
    for group in ("all", "generic"):
        true, found, right = (counts[group, label] for label in ("true", "found", "right"))
        print(
            f"{group:8} {true} true pairs, {found} found, {right} right:"
            f" precision {right / found:.2%}, recall {right / true:.2%}"
        )


if __name__ == "__main__":
    main()
