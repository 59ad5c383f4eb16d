#!/bin/sh
# Records the fixtures. Needs python3.
. "$(dirname "$0")/../../begin.sh"

python3 -m cProfile -o bakery.pstats bakery.py
python3 -m profile -o bakery-profile.pstats bakery.py
python3 - <<'PYTHON'
import pstats

def show(saved, printed, *restrictions):
    with open(printed, "w") as stream:
        pstats.Stats(saved, stream=stream).sort_stats("cumulative").print_stats(*restrictions)

show("bakery.pstats", "bakery.txt")
show("bakery.pstats", "bakery-top.txt", "bakery", 3)
show("bakery-profile.pstats", "bakery-profile.txt")
PYTHON
cp ./*.pstats ./*.txt "$fixtures"
