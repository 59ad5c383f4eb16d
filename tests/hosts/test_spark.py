"""The Spark job, on two executor processes that listen on loopback alone."""

import gzip
import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from checkouts import make_wheel
from commands import conda_program, run_installed
from harness import EXAMPLES, LIBRARY, fixtures, need, quote, rows
from nightly import NIGHTLY

# Starting three JVMs takes minutes on a small, busy machine.
JOB_TIMEOUT_SECONDS = 900
CLUSTER = {
    "spark.master": "local-cluster[2,1,512]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "512m",
    "spark.executor.memory": "512m",
    "spark.ui.enabled": "false",
    "spark.master.rest.enabled": "false",
    "spark.cores.max": "2",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
}
READ_PARQUET = """
import json, sys, pyarrow.parquet
tables = ("profiles", "nodes", "edges", "problems")
print(json.dumps({t: pyarrow.parquet.read_table(f"{sys.argv[1]}/{t}").to_pylist() for t in tables}))
"""


def make_profiles(directory):
    shutil.copytree(EXAMPLES / "profiles", directory, ignore=shutil.ignore_patterns("shop"))
    for name in ("pprof", "cpuprofile", "callgrind"):
        shutil.copytree(fixtures(name), directory / name)
    report = (NIGHTLY / "2026-12-01.txt").read_bytes()
    files = {
        "_copy #1.txt": report,
        "packed.gz": gzip.compress(report),
        "two.log": report + (NIGHTLY / "2026-12-02.txt").read_bytes(),
        ".hidden": report,
        "cut.txt": report[: len(report) // 2],
        "broken.gz": gzip.compress(report)[:-100],
        "empty.txt": b"",
        "notes.txt": b"Nothing was measured here.\n",
    }
    for name, content in files.items():
        (directory / name).write_bytes(content)


def make_spark_home(home, python):
    """Workers write below SPARK_HOME, so they get one of their own."""
    package = Path(
        run_installed(python, conda_program("find_spark_home.py"), cwd=home.parent).strip()
    )
    shutil.copytree(package / "bin", home / "bin")
    for name in ("jars", "python"):
        (home / name).symlink_to(package / name)


def submit(directory, python):
    (directory / "scratch").mkdir()
    environment = {
        **os.environ,
        "SPARK_HOME": str(directory / "spark"),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(directory / "scratch"),
        "SPARK_SCALA_VERSION": "2.13",
        "PYSPARK_PYTHON": str(python),
        "JAVA_TOOL_OPTIONS": f"-XX:TieredStopAtLevel=1 -Djava.io.tmpdir={directory}/scratch",
    }
    command = [directory / "spark" / "bin" / "spark-submit"]
    for key, value in CLUSTER.items():
        command += ["--conf", f"{key}={value}"]
    wheel = make_wheel(directory)
    command += [EXAMPLES / "spark" / "to_parquet.py", wheel, "in", "out", "--partitions", "2"]
    with (directory / "stdout").open("w") as stdout, (directory / "stderr").open("w") as stderr:
        job = subprocess.Popen(
            command, cwd=directory, env=environment, stdout=stdout, stderr=stderr, process_group=0
        )
    try:
        assert job.wait(JOB_TIMEOUT_SECONDS) == 0, f"see stdout and stderr in {directory}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(job.pid, signal.SIGKILL)


def shell_rows(table, source):
    names = [name for (name,) in rows(f"SELECT name FROM pragma_table_info('{table}')")]
    found = rows(f"SELECT * FROM {table}({quote(source)}, 'on_error=skip')")
    return [dict(zip(names, row, strict=True)) for row in found]


def in_order(found, *columns):
    return sorted(found, key=lambda row: [row[column] for column in columns])


def check_same_as_shell(tables, source):
    orders = {
        "profiles": ["profile"],
        "nodes": ["profile", "id"],
        "edges": ["profile", "caller_id", "callee_id"],
    }
    for table, order in orders.items():
        expected = in_order(shell_rows(table, source), *order)
        assert len(tables[table]) == len(expected) > 0
        assert sum(row["total"] or 0 for row in tables[table]) == pytest.approx(
            sum(row["total"] or 0 for row in expected), rel=1e-12
        )
        for written, row in zip(in_order(tables[table], *order), expected, strict=True):
            # A BLOB has no time of change, and only the shell was told to skip.
            for column in {"mtime", "mtime_ns", "read_options"} & row.keys():
                row[column] = written[column]
            assert written == pytest.approx(row, rel=1e-12)


# One test, because parallel test runners would each start a cluster for a shared fixture.
def test_the_tables_are_the_shells_and_bad_files_are_listed(tmp_path):
    need("java")
    python = conda_program("python")
    make_spark_home(tmp_path / "spark", python)
    make_profiles(tmp_path / "in")
    submit(tmp_path, python)
    tables = json.loads(run_installed(python, "-c", READ_PARQUET, "out", cwd=tmp_path))

    check_same_as_shell(tables, tmp_path / "in")
    assert {(Path(row["path"]).name, row["severity"]) for row in tables["problems"]} == {
        ("cut.txt", "error"),
        ("broken.gz", "error"),
        ("empty.txt", "error"),
        ("notes.txt", "error"),
    }
    assert "files, 4 with problems" in (tmp_path / "stdout").read_text()
    shipped = (tmp_path / "spark" / "work").glob("*/*/profvtab.zip/profvtab/lib/profvtab.so")
    assert {copy.parents[3].name for copy in shipped} == {"0", "1"}


# An executor's work, with no cluster. The limit on a BLOB is lowered from its 1 GB.
READ_PARTITION = """
import json, sqlite3, sys, to_parquet
db = to_parquet.connect(sys.argv[1])
db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 10_000)
to_parquet.connect = lambda library: db
to_parquet.SparkFiles.get = lambda name: name
files = to_parquet.fs.LocalFileSystem()
print(json.dumps(list(to_parquet.read_partition(sys.argv[2:], files, "", "metric=time"))))
"""


def test_a_partition_goes_on_after_files_that_it_cannot_take(write, tmp_path):
    write("big.folded", "main;work 1\n" * 1000)
    write("untimed.folded", "main;work 1\n")
    bad = {"gone.txt": "No such file", "big.folded": "too big", "untimed.folded": "no metric"}
    command = (conda_program("python"), "-B", "-c", READ_PARTITION, LIBRARY)
    paths = [*bad, NIGHTLY / "2026-12-01.txt"]
    printed = run_installed(*command, *paths, cwd=tmp_path, PYTHONPATH=str(EXAMPLES / "spark"))
    *failed, good = json.loads(printed)
    for tables, (path, message) in zip(failed, bad.items(), strict=True):
        [(table, [problem])] = tables.items()
        assert (table, problem["path"], problem["severity"]) == ("problems", path, "error")
        assert message in problem["message"]
    assert [profile["total"] for profile in good["profiles"]] == [1439]
