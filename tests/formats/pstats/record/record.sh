#!/bin/sh
# Records the fixtures. Needs python3 and python3.15.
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

python3.15 -m profiling.sampling run mill.py > mill-sampling.txt
python3.15 -m profiling.sampling run -o mill.pstats mill.py
python3.15 - > mill.txt <<'PYTHON'
import pstats

pstats.Stats("mill.pstats").sort_stats("cumulative").print_stats()
PYTHON
cp ./*.pstats ./*.txt "$fixtures"
