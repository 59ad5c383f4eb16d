"""A fresh recording, against summaryRprof."""

import csv

import pytest

from harness import FORMATS_DIR, quote, rows, run_in

SUMMARY = 'write.csv(summaryRprof("lines.out")$by.total, "summary.csv")'


def test_equals_summary_rprof(tmp_path):
    program = FORMATS_DIR / "rprof" / "record" / "app.R"
    run_in(tmp_path, "Rscript", "-e", f'source("{program}", keep.source = TRUE)', "-e", SUMMARY)
    with open(tmp_path / "summary.csv") as file:
        expected = {row[""].strip('"'): row for row in csv.DictReader(file)}
    found = rows(f"SELECT name, self, total FROM nodes({quote(tmp_path / 'lines.out')})")
    assert {name for name, _, _ in found} == set(expected) - {"<no location>"}
    for name, self, total in found:
        assert self == pytest.approx(float(expected[name]["self.time"]) * 1000)
        assert total == pytest.approx(float(expected[name]["total.time"]) * 1000)
