"""Plots one function's cost across many runs, and prints the numbers.

python3 plot_function.py 'examples/profiles/nightly/*.txt' 'stop-word?' plot.png
"""

import argparse
import sys
from contextlib import closing
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import profvtab

# A run whose report leaves the function out gets NULL, which is a gap in the line and not a zero.
QUERY = """
SELECT p.profile, p.unit, p.total AS whole_run, sum(n.self) AS self
  FROM profiles(:source) p
  LEFT JOIN nodes(p.profile) n ON n.name = :function
 GROUP BY p.profile
 ORDER BY p.profile
"""


def main() -> None:
    parser = argparse.ArgumentParser(description="Plots one function's cost across many runs.")
    parser.add_argument("source", help="a glob or directory of profiles")
    parser.add_argument("function")
    parser.add_argument("picture", help="the file to write, such as plot.png")
    arguments = parser.parse_args()

    with closing(profvtab.connect()) as db:
        runs = pd.read_sql_query(QUERY, db, params=vars(arguments))
    if runs["self"].isna().all():
        sys.exit(f"no profile has a function named {arguments.function}")
    if runs["unit"].nunique() > 1:
        sys.exit("these profiles have different units; plot one kind at a time")
    runs.index = [Path(profile).stem for profile in runs["profile"]]
    print(runs[["whole_run", "self", "unit"]].to_string())

    plt.rcParams["text.parse_math"] = False  # a name may have $ in it
    axes = runs.plot(
        y=["whole_run", "self"],
        label=["the whole run", f"in {arguments.function} itself"],
        ylabel=runs["unit"].iloc[0],
        marker="o",
        figsize=(8, 4),
    )
    axes.set_ylim(bottom=0)
    plt.savefig(arguments.picture, bbox_inches="tight")


if __name__ == "__main__":
    main()
