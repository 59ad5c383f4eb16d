"""How time grows with ten times the input, and what the cache saves and takes."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from bench import FLAME_QUERY, HERE, KEY_QUERY
from measure import SHELL, at_most, best, print_heads, print_row, run_once, sql, top_query

FACTOR = 10
MOST_GROWTH = 12
CACHE_MB = 128
JOIN = """SELECT count(*), sum(e.total) FROM nodes('{0}') a
            JOIN edges('{0}') e ON e.profile = a.profile AND e.caller_id = a.id
            JOIN nodes('{0}') b ON b.profile = e.profile AND b.id = e.callee_id"""
DIFF = "SELECT count(*), sum(p_value) FROM prof_diff('{0}', '{0}')"
GATE = "SELECT count(*) FROM prof_gate('{0}/*[0-4]', '{0}/*[5-9]')"
TREND = "SELECT count(*), sum(p_value) FROM prof_trend('{0}')"
BOUND_JOIN = JOIN.replace("'{0}'", ":source")
FUNCTIONS_IN_BLOB = 30_000


def repeated(name):
    """The recording ten times over."""
    larger = Path(f"x10-{name}")
    if not larger.exists():
        with larger.open("wb") as out:
            for _ in range(FACTOR):
                with open(name, "rb") as recording:
                    shutil.copyfileobj(recording, out)
    return larger


def linked(directory, count):
    """So many of the directory's files, as hard links, which count as files of their own."""
    made = Path(f"{directory}-{count}")
    if not made.exists():
        made.mkdir()
        paths = sorted(Path(directory).iterdir())
        for number in range(count):
            os.link(paths[number % len(paths)], made / f"{number:06}")
    return made


def packed(directory):
    archive = Path(f"{directory}.tar.gz")
    if not archive.exists():
        run_once(["tar", "--sort=name", "--hard-dereference", "-czf", archive, directory])
    return archive


def as_json_array(directory):
    listing = Path(f"{directory}.json")
    listing.write_text(json.dumps(sorted(map(str, Path(directory).iterdir()))))
    return f"CAST(readfile('{listing}') AS TEXT)"


def as_blob(functions):
    stacks = Path(f"functions-{functions}.txt")
    stacks.write_text("".join(f"main;function_{number} 1\n" for number in range(functions)))
    return f"readfile('{stacks}')"


def bound_join(value):
    binding = f"INSERT INTO temp.sqlite_parameters VALUES (':source', {value})"
    return f"{binding}; {BOUND_JOIN}"


def merged(source):
    return top_query(source, "merge=sum")


def flame_graph(source):
    return FLAME_QUERY.format(source, "")


def by_key(source):
    return KEY_QUERY.format(source, "")


def report_growth(label, query, small, large):
    # The first run may have to fill the page cache.
    commands = (sql(".parameter init", query(source)) for source in (small, large))
    before, after = (best(command, fewest_runs=2) for command in commands)
    growth = after.seconds / before.seconds
    print_row(label, before, after, f"{growth:.1f}", at_most(growth, MOST_GROWTH))


def big_files():
    print_heads("one file", "input", "ten times the input", "growth", "target")
    for label, name in [
        ("`perf script`", "perf.txt"),
        ("the same without call chains", "perf-flat.txt"),
        ("folded", "folded.txt"),
        ("callgrind", "callgrind.out"),
        ("JFR", "javac.jfr"),
    ]:
        report_growth(f"{label}, repeated", top_query, name, repeated(name))
    report_growth("pprof, repeated", top_query, "pprof.pb.gz", "pprof-x10.pb.gz")
    report_growth("its flame graph", flame_graph, "pprof.pb.gz", "pprof-x10.pb.gz")
    run_once(["node", HERE / "cpuprofile_answer.js", "tsc.cpuprofile", "tenth.cpuprofile"])
    report_growth("cpuprofile, from a tenth", top_query, "tenth.cpuprofile", "tsc.cpuprofile")
    blobs = as_blob(FUNCTIONS_IN_BLOB), as_blob(FACTOR * FUNCTIONS_IN_BLOB)
    report_growth(
        f"three-way join, a bound BLOB of {FUNCTIONS_IN_BLOB:,} functions", bound_join, *blobs
    )


def many_files():
    print_heads("many files", "input", "ten times the input", "growth", "target")
    pprof = "pprof-files", linked("pprof-files", 100_000)
    report_growth("10,000 pprof files, merged", merged, *pprof)
    archives = packed(linked("pprof-files", 1000)), "pprof-files.tar.gz"
    report_growth("1,000 of them in a `.tar.gz`", merged, *archives)
    report_growth(
        "20,000 Racket reports, merged", merged, "racket-files", linked("racket-files", 200_000)
    )
    racket = linked("racket-files", 2000), linked("racket-files", 20_000)
    report_growth("2,000 of them, grouped by `key`", by_key, *racket)
    report_growth("three-way join", JOIN.format, *racket)
    report_growth("the same, over a bound JSON array", bound_join, *map(as_json_array, racket))
    report_growth("`prof_diff`, 2,000 a side", DIFF.format, *racket)
    report_growth("`prof_gate`, 1,000 a side", GATE.format, *racket)
    report_growth("`prof_trend`, 2,000 positions", TREND.format, *racket)


def second_query_share(source):
    script = f".timer on\n{top_query(source)};\n{top_query(source)};\n"
    command = [*SHELL, "-cmd", sql()[-1], ":memory:"]
    output = subprocess.run(command, input=script, capture_output=True, text=True, check=True)
    times = re.findall(r"Run Time: real \S+ user (\S+) sys (\S+)", output.stdout)
    first, second = (float(user) + float(system) for user, system in times)
    return 100 * second / first


def cache():
    print_heads("the cache", "measured", "target")
    for source in ("perf.txt", "folded.txt", "pprof.pb.gz", "callgrind.out", "tsc.cpuprofile"):
        share = second_query_share(source)
        print_row(
            f"a second query on {source}", f"{share:.1f}% of the first's CPU", at_most(share, 5)
        )
    setting = f"SELECT prof_config('cache_mb', {CACHE_MB})"
    scan = run_once(
        sql(setting, f"SELECT sum(self) FROM nodes('{linked('pprof-files', 100_000)}')")
    )
    taken = scan.megabytes - run_once(sql(setting)).megabytes
    label = f"100,000 files, `cache_mb` {CACHE_MB}"
    print_row(label, f"{taken:.0f} MB above an idle shell", at_most(taken, CACHE_MB))


def main(directory, *chosen):
    os.chdir(directory)
    for part in (big_files, many_files, cache):
        if not chosen or part.__name__ in chosen:
            part()


if __name__ == "__main__":
    main(*sys.argv[1:])
