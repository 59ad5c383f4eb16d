"""Fresh recordings by node and clang, against arithmetic: no tool sums them."""

from harness import FORMATS_DIR, run_in
from v8_arithmetic import check_every_function


def test_node_profile_chunks(tmp_path):
    run_in(tmp_path, "node", FORMATS_DIR / "trace" / "record" / "inspect.js", "out")
    assert "fibonacci" in check_every_function(tmp_path / "out", "chunks")


def test_clang_time_trace(tmp_path):
    flags = ["-O2", "-ftime-trace", "-ftime-trace-granularity=0"]
    run_in(
        tmp_path, "clang", *flags, "-c", FORMATS_DIR / "trace" / "record" / "sum.c", "-o", "out.o"
    )
    assert {"Frontend", "Backend"} <= check_every_function(tmp_path / "out.json", "clang")
