"""A Spark job: turns a directory of profiles into Parquet tables, and lists the bad files.

spark-submit to_parquet.py build/profvtab-*.whl examples/profiles build/tables
"""

# mypy: disable-error-code="import"
import argparse
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import Any

from pyarrow import fs
from pyspark import SparkFiles, StorageLevel
from pyspark.sql import SparkSession

TABLES = ("profiles", "nodes", "edges", "problems")
SPARK_TYPES = {"TEXT": "STRING", "INTEGER": "BIGINT", "REAL": "DOUBLE"}

Row = dict[str, Any]
Tables = dict[str, list[Row]]


def ship(spark: SparkSession, package: Path, scratch: str) -> str:
    """Sends profvtab to the executors, and returns the name by which SparkFiles finds it."""
    if package.suffix != ".whl":
        spark.sparkContext.addFile(str(package))
        return package.name
    # Spark knows a zip file by its suffix.
    archive = Path(scratch, "profvtab.zip")
    shutil.copyfile(package, archive)
    spark.sparkContext.addArchive(str(archive))
    return archive.name


def connect(library: str) -> sqlite3.Connection:
    """Takes the path of an unpacked wheel, or of the bare extension."""
    db: sqlite3.Connection
    if Path(library).is_dir():
        if library not in sys.path:
            sys.path.insert(0, library)
        import profvtab

        db = profvtab.connect()
    else:
        db = sqlite3.connect(":memory:")
        db.enable_load_extension(True)
        db.load_extension(library)
    db.row_factory = sqlite3.Row
    # Spark runs a task on each core already, and the cache need hold only the file at hand.
    db.execute("SELECT prof_config('threads', 1), prof_config('cache_mb', 256)").fetchall()
    return db


def schema(library: str, table: str) -> str:
    with closing(connect(library)) as db:
        columns = db.execute("SELECT name, type FROM pragma_table_info(?)", [table])
        return ", ".join(f"`{name}` {SPARK_TYPES[kind]}" for name, kind in columns)


def list_files(files: fs.FileSystem, directory: str) -> list[str]:
    """Spark's own binaryFile source would drop empty files, and names that start with _."""
    return sorted(
        entry.path
        for entry in files.get_file_info(fs.FileSelector(directory, recursive=True))
        if entry.is_file and not is_hidden(PurePosixPath(entry.path).relative_to(directory))
    )


def is_hidden(path: PurePosixPath) -> bool:
    return any(part.startswith(".") for part in path.parts)


def named_after(path: str, row: Row) -> Row:
    """A BLOB is named by its content, so two equal files would otherwise be one profile."""
    if row["profile"] is not None:
        _, mark, number = row["profile"].partition("#")
        row["profile"] = path + mark + number
    if "path" in row:
        row["path"] = path
    return row


def read_file(db: sqlite3.Connection, path: str, content: bytes, options: str) -> Tables:
    def rows(table: str) -> list[Row]:
        found = db.execute(f"SELECT * FROM {table}(?, ?)", [content, options])
        return [named_after(path, dict(row)) for row in found]

    problems = rows("problems")
    if any(problem["severity"] == "error" for problem in problems):
        return {"problems": problems}
    return {table: problems if table == "problems" else rows(table) for table in TABLES}


def read_partition(
    paths: Iterable[str], files: fs.FileSystem, library_name: str, options: str
) -> Iterator[Tables]:
    with closing(connect(SparkFiles.get(library_name))) as db:
        for path in paths:
            try:
                with files.open_input_file(path) as file:
                    yield read_file(db, path, file.read(), options)
            except (OSError, OverflowError, sqlite3.DataError) as error:  # unreadable, or too big
                yield {"problems": [{"path": path, "severity": "error", "message": str(error)}]}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "library", type=Path, help="the wheel, or a profvtab.so that executors can load"
    )
    parser.add_argument("input", help="a directory that every executor can read, or its URI")
    parser.add_argument("output", help="gets a directory for each table")
    parser.add_argument("--options", default="", help="for reading, such as metric=alloc_space")
    parser.add_argument("--partitions", type=int, help="default: Spark's parallelism")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    location = arguments.input if "://" in arguments.input else Path(arguments.input).resolve()
    files, directory = fs.FileSystem.from_uri(location)
    paths = list_files(files, directory)
    if not paths:
        raise SystemExit(f"{arguments.input} has no files; name a directory of profiles")

    session = SparkSession.builder.appName("profvtab")
    with tempfile.TemporaryDirectory() as scratch, session.getOrCreate() as spark:
        shipped = ship(spark, arguments.library.resolve(), scratch)
        schemas = {table: schema(SparkFiles.get(shipped), table) for table in TABLES}
        # Kept on the executors' disks, so that a file is parsed once for all four tables.
        parsed = (
            spark.sparkContext.parallelize(paths, arguments.partitions)
            .mapPartitions(lambda part: read_partition(part, files, shipped, arguments.options))
            .persist(StorageLevel.DISK_ONLY)
        )
        for table in TABLES:
            rows = parsed.flatMap(lambda tables, table=table: tables.get(table, []))
            spark.createDataFrame(rows, schemas[table]).write.parquet(f"{arguments.output}/{table}")
        troubled = parsed.filter(lambda tables: bool(tables["problems"])).count()
    print(f"{len(paths)} files, {troubled} with problems")


if __name__ == "__main__":
    main()
