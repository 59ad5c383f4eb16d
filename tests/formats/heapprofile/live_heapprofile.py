"""A fresh recording by node, against arithmetic: no tool sums them."""

from harness import FORMATS_DIR, run_in
from v8_arithmetic import check_every_function


def test_node_heap_profile(tmp_path):
    flags = ["--heap-prof", "--heap-prof-interval=4096", "--heap-prof-name=out"]
    run_in(tmp_path, "node", *flags, FORMATS_DIR / "heapprofile" / "record" / "keep.js")
    assert {"makeRows", "makeTree"} <= check_every_function(tmp_path / "out", "heapprofile")
