"""A fresh py-spy profile, against arithmetic on the raw file: speedscope prints no report."""

import json
import subprocess
import sys
from collections import Counter

import pytest

from harness import FORMATS_DIR, each_version, need, quote, rows


@pytest.mark.parametrize("py_spy", each_version("py-spy"))
def test_self_and_total(py_spy, tmp_path):
    need(py_spy)
    path = tmp_path / "profile.json"
    program = FORMATS_DIR / "speedscope" / "record" / "work.py"
    command = [py_spy, "record", "-f", "speedscope", "-o", path, "--", sys.executable, program]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if not path.exists() or not path.stat().st_size:
        pytest.skip(f"py-spy cannot record here: {process.stderr.strip()}")

    raw = json.loads(path.read_text())
    functions = [(frame["name"], frame["file"]) for frame in raw["shared"]["frames"]]
    own, total = Counter(), Counter()
    for thread in raw["profiles"]:
        for stack, seconds in zip(thread["samples"], thread["weights"], strict=True):
            own.update({functions[leaf]: seconds * 1000 for leaf in stack[-1:]})
            total.update({functions[frame]: seconds * 1000 for frame in stack})

    ours = rows(f"SELECT name, file, self, total FROM nodes({quote(path)})")
    assert {"fib", "spin"} <= {name for name, *_ in ours}
    assert sorted(ours) == sorted((*key, own[key], total[key]) for key in total)
