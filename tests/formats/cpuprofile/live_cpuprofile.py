"""A fresh recording by node, against arithmetic: no tool sums them."""

from harness import FORMATS_DIR, run_in
from v8_arithmetic import check_every_function


def test_node_cpu_profile(tmp_path):
    flags = ["--cpu-prof", "--cpu-prof-interval=100", "--cpu-prof-name=out"]
    run_in(tmp_path, "node", *flags, FORMATS_DIR / "cpuprofile" / "record" / "work.js")
    assert {"fibonacci", "spin"} <= check_every_function(tmp_path / "out", "cpuprofile")
