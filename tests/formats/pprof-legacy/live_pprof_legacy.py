"""Fresh profiles of Go, gperftools and jemalloc, against each one's pprof."""

import os
import re
import shutil
import subprocess

import pytest

from harness import FORMATS_DIR, each_version, error, need, quote, rows, value

RECORD = FORMATS_DIR / "pprof-legacy" / "record"
HEAP_METRICS = ["inuse_space", "inuse_objects", "alloc_space", "alloc_objects"]
ALLOCATING = {"main", "keep_small", "keep_large", "churn"}
# flat, flat%, sum%, cum, cum%, name
TOP_ROW = re.compile(r"^ *\S+ +\S+% +\S+% +(\d+)\w* +\S+% +(\S+)$", re.MULTILINE)


def run(directory, *command, **variables):
    environment = {**os.environ, "CGO_ENABLED": "0", **variables}
    return subprocess.run(
        command, cwd=directory, env=environment, check=True, capture_output=True, text=True
    ).stdout


def their_totals(report, is_wanted):
    totals = {name: int(cum) for cum, name in TOP_ROW.findall(report) if is_wanted(name)}
    assert any(totals.values())
    return {name: total for name, total in totals.items() if total}


def our_totals(path, metric, is_wanted):
    found = rows(f"SELECT name, total FROM nodes({quote(path)}, 'metric={metric}') WHERE total")
    return {name: total for name, total in found if is_wanted(name)}


@pytest.fixture(scope="module", params=each_version("go"))
def go_profiles(request, tmp_path_factory):
    need(request.param)
    directory = tmp_path_factory.mktemp("go")
    (directory / "go").symlink_to(request.param)
    shutil.copy(RECORD / "text.go", directory)
    run(directory, "./go", "build", "-o", "text", "text.go")
    run(directory, "./text")
    return directory


@pytest.mark.parametrize(
    ("name", "metric", "unit"),
    [
        *(("heap", metric, "B" if "space" in metric else "count") for metric in HEAP_METRICS),
        ("goroutine", "goroutine", "count"),
        ("block", "contentions", "count"),
        ("block", "delay", "ms"),
    ],
)
def test_go_totals_equal_pprofs(go_profiles, name, metric, unit):
    path = go_profiles / f"{name}.txt"
    flags = ["-top", "-nodefraction=0", f"-sample_index={metric}", f"-unit={unit}"]
    report = run(go_profiles, "./go", "tool", "pprof", *flags, "text", path)
    report = re.sub(r"\.\d+ms", "ms", report)
    is_wanted = ({"main.keep", "main.drop"} if name == "heap" else {"main.wait"}).__contains__
    assert our_totals(path, metric, is_wanted) == pytest.approx(
        their_totals(report, is_wanted), abs=1 if unit == "ms" else 0
    )


def record(directory, library, **variables):
    need("cc")
    run(directory, "cc", "-g", "-O0", RECORD / "churn.c", "-o", "churn")
    run(directory, "./churn", LD_PRELOAD=library, **variables)


@pytest.fixture(scope="module", params=["google-pprof", "jeprof"])
def heap(request, tmp_path_factory):
    """The tool that reads a heap profile, and its path."""
    need(request.param)
    directory = tmp_path_factory.mktemp("heap")
    if request.param == "jeprof":
        settings = "prof:true,prof_accum:true,prof_final:true,lg_prof_sample:14"
        record(directory, "libjemalloc.so.2", MALLOC_CONF=settings)
    else:
        record(directory, "libtcmalloc.so.4", HEAPPROFILE="tc")
    return request.param, max(directory.glob("*.heap"))


@pytest.mark.parametrize("metric", HEAP_METRICS)
def test_heap_totals_equal_the_allocators_own(heap, metric):
    tool, path = heap
    report = run(path.parent, tool, "--text", "--show_bytes", f"--{metric}", "churn", path)
    # jeprof rounds the sum of the records, where we truncate each.
    assert our_totals(path, metric, ALLOCATING.__contains__) == pytest.approx(
        their_totals(report, ALLOCATING.__contains__),
        abs=len(ALLOCATING) if tool == "jeprof" else 0,
    )


def test_a_heap_needs_its_records_and_not_its_map(heap):
    _, path = heap
    records = path.read_text().partition("\nMAPPED_LIBRARIES")[0]
    total = "SELECT total FROM profiles({})".format
    assert value(total(quote(records.encode()))) == value(total(quote(path)))
    second_record = list(re.finditer(r"^.*@ 0x", records, re.MULTILINE))[1].start()
    assert "partial=1" in error(total(quote(records[:second_record].encode())))


def test_cpu_samples_equal_gperftools_own(tmp_path):
    need("google-pprof")
    record(tmp_path, "libprofiler.so.0", CPUPROFILE="cpu.prof", CPUPROFILE_FREQUENCY="1000")
    report = run(tmp_path, "google-pprof", "--text", "churn", "cpu.prof")
    is_spin = {"spin"}.__contains__
    assert our_totals(tmp_path / "cpu.prof", "samples", is_spin) == their_totals(report, is_spin)
