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
    best_in_turn,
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
FLAME_QUERY = "SELECT prof_flamegraph(stack, value) AS svg FROM samples('{}', '{}')"
KEY_QUERY = """SELECT key, sum(self) AS self, sum(total) AS total FROM nodes('{}', '{}')
                GROUP BY key ORDER BY self DESC, key LIMIT 20"""
PERF_REPORT = ["perf", "report", "--stdio", "-g", "none"]
MOST_MEGABYTES = 100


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


def report_memory(ours):
    print_row("", "", "", f"{ours.megabytes:.0f} MB", at_most(ours.megabytes, MOST_MEGABYTES))


def perf_text(stem, label, limit):
    path = f"{stem}.txt"
    check(by_name(path, "metric=samples"), json.loads(Path(f"{stem}.answer.json").read_text()))
    ours, lines = best_in_turn(sql(top_query(path)), ["wc", "-l", path])
    report_slower(f"{label}, {size_of(path):.0f} MB", ours, "`wc -l`", lines, limit)


def perf():
    perf_text("perf", "`perf script`", 3)


def perf_flat():
    perf_text("perf-flat", "`perf script` without call chains", 7)


def folded():
    ours, lines = best_in_turn(sql(top_query("folded.txt")), ["wc", "-l", "folded.txt"])
    duckdb = best(["duckdb", "-json", "-c", DUCKDB_QUERY])
    check(rows_of(ours), {name: costs for name, *costs in rows_of(duckdb)})
    label = f"folded, {size_of('folded.txt'):.0f} MB"
    report_slower(label, ours, "`wc -l`", lines, 3.5)
    report_faster("", ours, "DuckDB", duckdb, 5)


def samples_in(path):
    [(samples,)] = rows_of(run_once(sql(f"SELECT samples FROM profiles('{path}')")))
    return samples


def pprof():
    ours, unpacking = best_in_turn(sql(top_query("pprof.pb.gz")), ["zcat", "pprof.pb.gz"])
    go = best([*GO_TOP, "pprof.pb.gz"])
    check(rows_of(ours), go_answer(go))
    label = f"pprof, {samples_in('pprof.pb.gz'):,} samples, gzipped"
    report_slower(label, ours, "`zcat`", unpacking, 1.3)
    report_faster("", ours, "`go tool pprof`", go, 15)


def flame_graph():
    path = "pprof.pb.gz"
    # The recorder gives each sample a millisecond.
    total = f"{samples_in(path):,}"
    for label, options in [
        ("a flame graph of the pprof file", ""),
        ("with `merge=sum`", "merge=sum"),
    ]:
        ours, top = best_in_turn(sql(FLAME_QUERY.format(path, options)), sql(top_query(path)))
        [(svg,)] = rows_of(ours)
        if not re.search(rf"<title>all\b[^<]*{total}", svg):
            raise SystemExit(f"the flame graph's root is not {total} wide")
        report_slower(label, ours, "its top 20", top, 2)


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
    report_faster(label, best(sql(top_query("tsc.cpuprofile"))), "node's `JSON.parse`", parse, 8)


def pprof_files():
    paths = sorted(Path("pprof-files").iterdir())
    ours, unpacking = best_in_turn(sql(top_query("pprof-files", "merge=sum")), ["zcat", *paths])
    packed = best(sql(top_query("pprof-files.tar.gz", "merge=sum")))
    # Go takes minutes over these, so its answer is kept.
    answer = Path("pprof-files.answer.json")
    if not answer.exists():
        answer.write_text(json.dumps(go_answer(run_once([*GO_TOP, *paths]))))
    for run in (ours, packed):
        check(rows_of(run), json.loads(answer.read_text()))
    report_slower(f"{len(paths):,} pprof files, merged", ours, "`zcat`", unpacking, 1.0)
    report_memory(ours)
    report_slower("the same from a `.tar.gz`", packed, "the directory", ours, 1.3)


def racket_files():
    paths = sorted(Path("racket-files").iterdir())
    ours, reading = best_in_turn(sql(top_query("racket-files", "merge=sum")), ["cat", *paths])
    # No other tool reads these, so SQLite adds up the rows of the single reports.
    grouped = rows_of(run_once(sql(KEY_QUERY.format("racket-files", ""))))
    merged = rows_of(run_once(sql(KEY_QUERY.format("racket-files", "merge=sum"))))
    check(merged, {key: costs for key, *costs in grouped})
    label = f"{len(paths):,} Racket reports of {1000 * size_of('racket-files') / len(paths):.0f} KB"
    report_slower(f"{label}, merged", ours, "`cat`", reading, 1.3)
    report_memory(ours)


def check_with_perf_report(path):
    counting = ["--no-children", "--no-inline", "--fields=sample,sym", "-i", path]
    report = run_once([*PERF_REPORT, *counting]).output
    selfs = Counter()
    for count, name in re.findall(r"^ *(\d+) +\[.\] (.+?) *$", report, re.MULTILINE):
        # perf has a row for each address without a name.
        selfs["[unknown]" if re.fullmatch("(0x)?[0-9a-f]{16}", name) else name] += int(count)
    check(by_name(path, "metric=samples"), {name: [count] for name, count in selfs.items()})


def perf_data():
    check_with_perf_report("perf.data")
    ours, report = best(sql(top_query("perf.data"))), best([*PERF_REPORT, "-i", "perf.data"])
    label = f"`perf.data`, {samples_in('perf.data'):,} samples, frame pointers"
    report_faster(label, ours, "`perf report --stdio -g none`", report, 15)


def perf_dwarf():
    check_with_perf_report("dwarf.data")
    script = best(["perf", "script", "--no-inline", "-i", "dwarf.data"], keep_output=False)
    label = f"`perf.data`, {samples_in('dwarf.data'):,} samples, `--call-graph dwarf`"
    report_faster(label, best(sql(top_query("dwarf.data"))), "`perf script --no-inline`", script, 1)


def jfr():
    view = best(["jfr", "view", "--width", "400", "hot-methods", "javac.jfr"])
    found = re.findall(r"^(\S.*?\)) +([\d,]+) +[\d.]+%$", view.output, re.MULTILINE)
    answer = {name: [int(count.replace(",", ""))] for name, count in found}
    ours = best(sql(top_query("javac.jfr")))
    # Further down come visitors, whose bridge methods have their names, but rows of their own there.
    check(by_name("javac.jfr", "metric=samples")[:10], answer)
    report_faster(f"JFR, {size_of('javac.jfr'):.0f} MB", ours, "`jfr view hot-methods`", view, 10)


CASES = [perf, perf_flat, folded, pprof, flame_graph, callgrind, cpuprofile]
CASES += [pprof_files, racket_files, perf_data, perf_dwarf, jfr]


def main(directory, *chosen):
    os.chdir(directory)
    print_heads("input", "profvtab", "peer", "ratio", "target")
    for case in CASES:
        if not chosen or case.__name__ in chosen:
            case()


if __name__ == "__main__":
    main(*sys.argv[1:])
