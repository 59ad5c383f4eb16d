"""The top 20 functions with self and total, beside each peer. Answers are compared first."""

import json
import math
import os
import re
import sys
from collections import Counter
from pathlib import Path

from measure import (
    at_least,
    at_most,
    best,
    print_heads,
    print_row,
    rows_of,
    run_once,
    size_of,
    sql,
    top_query,
)

HERE = Path(__file__).resolve().parent
GO_TOP = ["go", "tool", "pprof", "-top", "-nodecount=20", "-unit=ms", "-symbolize=none"]
DUCKDB_QUERY = """
    WITH lines AS (
        SELECT string_split(line[:-len(split_part(line, ' ', -1)) - 2], ';') AS frames,
               split_part(line, ' ', -1)::BIGINT AS count
          FROM read_csv('folded.txt', columns = {'line': 'VARCHAR'}, delim = '\x01', quote = '',
                        escape = '', header = false, auto_detect = false))
    SELECT name, sum(if(name = leaf, count, 0))::BIGINT AS self, sum(count)::BIGINT AS total
      FROM (SELECT unnest(list_distinct(frames)) AS name, frames[-1] AS leaf, count FROM lines)
     GROUP BY name ORDER BY self DESC LIMIT 20"""
FILES_QUERY = """SELECT name, sum(self) AS self, sum(total) AS total FROM nodes('{}')
                  GROUP BY name ORDER BY self DESC LIMIT 20"""
KEY_QUERY = """SELECT key, sum(self) AS self, sum(total) AS total FROM {}
                GROUP BY key ORDER BY self DESC, key LIMIT 20"""


def check(ours, theirs):
    """`theirs` maps names to costs, and has at least the top 20. A tie may cross the 20th place."""
    theirs_top = sorted((costs[0] for costs in theirs.values()), reverse=True)[: len(ours)]
    for (name, *costs), their_self in zip(ours, theirs_top, strict=True):
        expected = theirs.get(name, [their_self] if their_self == theirs_top[-1] else [math.nan])
        if not all(map(math.isclose, [costs[0], *costs], [their_self, *expected])):
            raise SystemExit(f"answers differ at {name}: {costs}, and the peer's {expected}")


def by_name(source, options=""):
    return rows_of(run_once(sql(top_query(source, f"by=name {options}"))))


def go_answer(run):
    found = re.findall(r"^ *(\d+)ms +\S+% +\S+% +(\d+)ms +\S+% +(.+)$", run.output, re.MULTILINE)
    return {name: (int(flat), int(cum)) for flat, cum, name in found}


def report_slower(label, ours, peer, theirs, limit):
    ratio = ours.seconds / theirs.seconds
    print_row(label, ours, f"{peer}: {theirs}", f"{ratio:.2f} times as long", at_most(ratio, limit))


def report_faster(label, ours, peer, theirs, limit):
    ratio = theirs.seconds / ours.seconds
    print_row(
        label, ours, f"{peer}: {theirs}", f"{ratio:.2f} times as fast", at_least(ratio, limit)
    )


def perf():
    check(by_name("perf.txt", "metric=samples"), json.loads(Path("perf.answer.json").read_text()))
    label = f"`perf script`, {size_of('perf.txt'):.0f} MB"
    report_slower(
        label, best(sql(top_query("perf.txt"))), "`wc -l`", best(["wc", "-l", "perf.txt"]), 5
    )


def folded():
    ours = best(sql(top_query("folded.txt")))
    duckdb = best(["duckdb", "-json", "-c", DUCKDB_QUERY])
    check(rows_of(ours), {name: costs for name, *costs in rows_of(duckdb)})
    label = f"folded, {size_of('folded.txt'):.0f} MB"
    report_slower(label, ours, "`wc -l`", best(["wc", "-l", "folded.txt"]), 6)
    report_faster("", ours, "DuckDB", duckdb, 5)


def pprof():
    ours = best(sql(top_query("pprof.pb.gz")))
    go = best([*GO_TOP, "pprof.pb.gz"])
    check(rows_of(ours), go_answer(go))
    [(samples,)] = rows_of(run_once(sql("SELECT samples FROM profiles('pprof.pb.gz')")))
    report_faster(f"pprof, {samples:,} samples, gzipped", ours, "`go tool pprof`", go, 15)
    share = ours.megabytes / go.megabytes
    print_row("", "", "", f"{share:.2f} of its memory", at_most(share, 0.25))


def callgrind():
    ours = best(sql(top_query("callgrind.out")))
    annotate = best(["callgrind_annotate", "--auto=no", "--threshold=100", "callgrind.out"])
    selfs = Counter()
    row = r"^ *([\d,]+) \([ \d.]+%\) +[^:\n]*:(.+?)(?: \[[^\[\]]*\])?$"
    for cost, name in re.findall(row, annotate.output, re.MULTILINE):
        selfs[name] += int(cost.replace(",", ""))
    check(by_name("callgrind.out"), {name: [cost] for name, cost in selfs.items()})
    label = f"callgrind, {size_of('callgrind.out'):.0f} MB"
    report_faster(label, ours, "`callgrind_annotate`", annotate, 60)


def cpuprofile():
    answer = run_once(["node", HERE / "cpuprofile_answer.js", "tsc.cpuprofile"])
    check(by_name("tsc.cpuprofile"), json.loads(answer.output))
    parse = best(["node", "-e", "JSON.parse(fs.readFileSync('tsc.cpuprofile', 'utf8'))"])
    label = f"cpuprofile, {size_of('tsc.cpuprofile'):.0f} MB"
    report_faster(label, best(sql(top_query("tsc.cpuprofile"))), "node's `JSON.parse`", parse, 4)


def pprof_files():
    paths = sorted(Path("pprof-files").iterdir())
    ours = best(sql(FILES_QUERY.format("pprof-files")))
    go = best([*GO_TOP, *paths])
    check(rows_of(ours), go_answer(go))
    report_faster(f"{len(paths):,} pprof files", ours, "`go tool pprof`", go, 20)


def racket_files():
    paths = sorted(Path("racket-files").iterdir())
    Path("plain.db").unlink(missing_ok=True)
    copy = "CREATE TABLE plain AS SELECT * FROM nodes('racket-files')"
    run_once(sql(copy, database="plain.db"))
    ours = best(sql(KEY_QUERY.format("nodes('racket-files')")))
    plain = best(sql(KEY_QUERY.format("plain"), database="plain.db"))
    check(rows_of(ours), {key: costs for key, *costs in rows_of(plain)})
    parsing = best(sql("SELECT count(*) FROM profiles('racket-files')"))
    label = f"{len(paths):,} Racket reports of {1000 * size_of('racket-files') / len(paths):.0f} KB"
    report_slower(f"{label}: parsing", parsing, "`cat`", best(["cat", *paths], False), 4)
    report_slower("the same, grouped by `key`", ours, "a plain table", plain, 1.5)


CASES = [perf, folded, pprof, callgrind, cpuprofile, pprof_files, racket_files]


def main(directory, *chosen):
    os.chdir(directory)
    print_heads("input", "profvtab", "peer", "ratio", "target")
    for case in CASES:
        if not chosen or case.__name__ in chosen:
            case()


if __name__ == "__main__":
    main(*sys.argv[1:])
