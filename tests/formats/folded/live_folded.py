"""Fresh stacks from Python's own sampler, against arithmetic on the raw file."""

import subprocess
from collections import Counter

import pytest

from harness import FORMATS_DIR, each_version, need, quote, rows


@pytest.mark.parametrize("python", each_version("python3.15"))
def test_pythons_sampler(python, tmp_path):
    need(python)
    path = tmp_path / "out.folded"
    program = FORMATS_DIR / "speedscope" / "record" / "work.py"
    command = [python, "-m", "profiling.sampling", "run", "--collapsed", "-o", path, program]
    subprocess.run(command, check=True, capture_output=True)

    own = Counter()
    for line in path.read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        leaf = stack.split(";")[-1]
        if leaf.startswith("work.py:"):
            own[leaf.split(":")[1]] += int(count)
    ours = rows(f"SELECT name, self FROM nodes({quote(path)}) WHERE file = 'work.py' AND self")
    assert own
    assert sorted(ours) == sorted(own.items())
