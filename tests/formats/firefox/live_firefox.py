"""A fresh recording that samply converts, against perf's report of it."""

import re
import subprocess

import pytest

from harness import each_version, need, quote, value

PROGRAM = """
void spin(void) { for (volatile long i = 0; i < 100000000; i++) {} }
int main(void) { spin(); return 0; }
"""


@pytest.mark.parametrize("samply", each_version("samply"))
@pytest.mark.parametrize("linking", ["-pie", "-no-pie"])
def test_self_samples_equal_perfs(samply, linking, tmp_path):
    need(samply, "perf", "cc")

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    (tmp_path / "spin.c").write_text(PROGRAM)
    run("cc", "-fPIE", linking, "spin.c", "-o", "spin")
    try:
        run("perf", "record", "-qN", "-o", "perf.data", "-g", "-e", "cpu-clock:u", "./spin")
    except subprocess.CalledProcessError:
        pytest.skip("perf cannot record here")
    run(samply, "import", "perf.data", "--save-only", "-o", "profile.json.gz")
    report = run("perf", "report", "--stdio", "--no-children", "-g", "none", "-F", "sample,sym")
    expected = int(re.search(r"(\d+) +\[\.\] spin\b", report)[1])
    path = quote(tmp_path / "profile.json.gz")
    assert value(f"SELECT self FROM nodes({path}) WHERE name = 'spin'") == expected
