"""Fresh recordings by node and clang. Neither has a tool that sums them, so arithmetic does."""

import subprocess

from harness import FORMATS_DIR, need
from v8_arithmetic import check_every_function


def record(directory, *command):
    need(command[0])
    subprocess.run(command, cwd=directory, check=True)


def test_node_cpu_profile(tmp_path):
    flags = ["--cpu-prof", "--cpu-prof-interval=100", "--cpu-prof-name=out"]
    record(tmp_path, "node", *flags, FORMATS_DIR / "cpuprofile" / "record" / "work.js")
    assert {"fibonacci", "spin"} <= check_every_function(tmp_path / "out", "cpuprofile")


def test_node_heap_profile(tmp_path):
    flags = ["--heap-prof", "--heap-prof-interval=4096", "--heap-prof-name=out"]
    record(tmp_path, "node", *flags, FORMATS_DIR / "heapprofile" / "record" / "keep.js")
    assert {"makeRows", "makeTree"} <= check_every_function(tmp_path / "out", "heapprofile")


def test_node_profile_chunks(tmp_path):
    record(tmp_path, "node", FORMATS_DIR / "trace" / "record" / "inspect.js", "out")
    assert "fibonacci" in check_every_function(tmp_path / "out", "chunks")


def test_clang_time_trace(tmp_path):
    flags = ["-O2", "-ftime-trace", "-ftime-trace-granularity=0"]
    record(
        tmp_path, "clang", *flags, "-c", FORMATS_DIR / "trace" / "record" / "sum.c", "-o", "out.o"
    )
    assert {"Frontend", "Backend"} <= check_every_function(tmp_path / "out.json", "clang")
