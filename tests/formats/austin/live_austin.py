"""Fresh recordings. Austin prints no report, only how many samples it took and for how long."""

import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import FORMATS_DIR, each_version, need, quote, rows, value

PROGRAM = FORMATS_DIR / "austin" / "record" / "app.py"

pytestmark = pytest.mark.parametrize("austin", each_version("austin"))


def record(austin, path, *flags):
    """Returns how many samples Austin says that it took."""
    need(austin)
    python = shutil.which("python3", path=Path(austin).parent) or "python3"
    command = [austin, "-i", "1ms", "-o", path, *flags, python, PROGRAM]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    return int(re.search(r"Error rate.*?/(\d+)", report)[1])


@pytest.mark.parametrize(
    ("flags", "metric", "scale"),
    [([], "wall", 1000), (["--sleepless"], "cpu", 1000), (["--memory"], "memory", 1)],
)
def test_text_equals_the_sums_of_its_lines(austin, flags, metric, scale, tmp_path):
    path = tmp_path / "app.austin"
    record(austin, path, *flags)
    expected = Counter()
    for stack, cost in re.findall(r"^(P.*) (-?\d+)$", path.read_text(), re.MULTILINE):
        for name in set(re.findall(r"app\.py:([^:;]+):", stack)):
            expected[name] += int(cost) / scale
    found = rows(
        f"SELECT name, total FROM nodes({quote(path)}, 'metric={metric}') WHERE file LIKE '%app.py'"
    )
    assert found
    assert dict(found) == pytest.approx(dict(expected))


@pytest.mark.parametrize("flags", [[], ["--binary"]], ids=["text", "mojo"])
def test_samples_fit_austins_count_and_duration(austin, flags, tmp_path):
    path = tmp_path / "app.austin"
    taken = record(austin, path, *flags)
    [(total, duration)] = rows(f"SELECT total, duration FROM profiles({quote(path)})")
    count = value(f"SELECT count(*) FROM samples({quote(path)})")
    assert 0 < count <= taken  # it also counts the looks that found no thread
    nap = value(f"SELECT total FROM nodes({quote(path)}) WHERE name = 'nap'")
    assert 0 < nap < total <= duration
