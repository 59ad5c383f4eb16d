"""Fresh recordings, against the tree that ms_print draws of the peak."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import FORMATS_DIR, each_version, need, quote, rows, run_in, value

ROOT = re.compile(r"^[\d.]+% \(([\d,]+)B\) \(heap allocation", re.MULTILINE)
ROW = re.compile(r"^([ |]*)->[\d.]+% \(([\d,]+)B\) 0x(\w+): (.+?)(?: \([^()]*\))?$", re.MULTILINE)


def peak_tree(report):
    """The peak's bytes, and the text of its tree."""
    numbers = re.search(r"Detailed snapshots: \[(.*?) \(peak\)", report)[1].split(", ")
    root = [*ROOT.finditer(report)][len(numbers) - 1]
    return int(root[1].replace(",", "")), report[root.end() :].partition("\n-----")[0]


def costs_of(tree):
    """Self and total by name. The tree is inverted, and a recursive function counts once."""
    own, total, path = Counter(), Counter(), []
    for margin, size, address, name in ROW.findall(tree):
        name = f"0x{address}" if name == "???" else name
        size = int(size.replace(",", ""))
        path[len(margin) // 2 :] = [name]
        own[name] += size if len(path) == 1 else 0
        total[name] += size if path.count(name) == 1 else 0
    return {name: (own[name], size) for name, size in total.items() if size}


@pytest.mark.parametrize("valgrind", each_version("valgrind"))
@pytest.mark.parametrize("command", [["./hoard"], ["ls", "-l", "."]], ids=["hoard", "ls"])
def test_costs_equal_ms_prints(valgrind, command, tmp_path):
    need(valgrind, "perl")
    run_in(tmp_path, "cc", "-g", FORMATS_DIR / "massif" / "record" / "hoard.c", "-o", "hoard")
    run_in(tmp_path, valgrind, "-q", "--tool=massif", "--massif-out-file=out", *command)
    ms_print = ["perl", Path(valgrind).with_name("ms_print"), "--threshold=0", "out"]
    size, tree = peak_tree(subprocess.check_output(ms_print, cwd=tmp_path, text=True))
    path = quote(tmp_path / "out")
    assert value(f"SELECT total FROM profiles({path})") == size > 0
    found = rows(f"SELECT name, sum(self), sum(total) FROM nodes({path}) WHERE total GROUP BY name")
    assert {name: (own, total) for name, own, total in found} == costs_of(tree)
