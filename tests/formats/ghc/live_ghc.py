"""Fresh reports of GHC, against their own summaries and inherited columns."""

import json
import subprocess
from collections import Counter

import pytest

from harness import FORMATS_DIR, need, quote, rows

ROUNDING = 0.0501


@pytest.fixture(scope="module")
def loom(tmp_path_factory):
    need("ghc")
    place = tmp_path_factory.mktemp("loom")
    (place / "Loom.hs").write_bytes((FORMATS_DIR / "ghc/record/Loom.hs").read_bytes())
    command = ["ghc", "-v0", "-prof", "-fprof-auto", "-rtsopts", "Loom.hs", "-o", "loom"]
    built = subprocess.run(command, cwd=place, capture_output=True, text=True, check=False)
    if "profiling libraries" in built.stderr:
        pytest.skip("ghc has no profiling libraries (ghc-prof)")
    assert built.returncode == 0, built.stderr
    return place / "loom"


def record(loom, flag):
    subprocess.run([loom, "+RTS", flag], cwd=loom.parent, check=True, capture_output=True)
    report = loom.with_suffix(".prof")
    assert rows(f"SELECT message FROM problems({quote(report)})") == []
    return report


def nodes(report, metric, columns):
    found = rows(f"SELECT name, module, {columns} FROM nodes({quote(report)}, 'metric={metric}')")
    return {row[:2]: row[2:] for row in found}


@pytest.mark.parametrize("flag", ["-p", "-P", "-pa"])
def test_text(loom, flag):
    report = record(loom, flag)
    tables = report.read_text(encoding="utf-8").split("COST CENTRE")[1:]
    summary, tree = (
        [words for line in table.splitlines()[1:] if len(words := line.split()) > 2]
        for table in tables
    )
    for column, metric in enumerate(["time", "alloc"]):
        ours = nodes(report, metric, "self_pct, total_pct, calls")
        assert summary
        for words in summary:
            expected = float(words[3 + column])
            assert ours[words[0], words[1]][0] == pytest.approx(expected, abs=2 * ROUNDING)
        # GHC folds recursion, so no centre is below itself and its inherited shares add up.
        inherited, entries = Counter(), Counter()
        for words in tree:
            inherited[words[0], words[1]] += float(words[7 + column])
            entries[words[0], words[1]] += int(words[4])
        slack = ROUNDING * (len(tree) if flag == "-p" else 2)
        assert ours.keys() == entries.keys()
        for centre, (_, total, calls) in ours.items():
            assert total == pytest.approx(inherited[centre], abs=slack), centre
            assert calls == entries[centre]


@pytest.mark.parametrize(("metric", "key"), [("time", "ticks"), ("alloc", "alloc")])
def test_json(loom, metric, key):
    report = record(loom, "-pj")
    data = json.loads(report.read_bytes())
    names = {centre["id"]: (centre["label"], centre["module"]) for centre in data["cost_centres"]}
    scale = data["tick_interval"] / 1000 if metric == "time" else 1
    self_costs, totals = Counter(), Counter()
    pending = [(data["profile"], set())]
    while pending:
        node, above = pending.pop()
        stack = above | {names[node["id"]]}
        self_costs[names[node["id"]]] += node[key] * scale
        totals.update(dict.fromkeys(stack, node[key] * scale))
        pending += [(child, stack) for child in node["children"]]
    expected = {name: (self_costs[name], totals[name]) for name in names.values()}
    assert nodes(report, metric, "self, total") == expected
