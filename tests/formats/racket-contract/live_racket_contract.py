"""A fresh run of the contract profiler, against the figures that it prints."""

import shutil
import subprocess

from harness import FORMATS_DIR, need, quote, rows


def test_each_contract_has_its_printed_time(tmp_path):
    need("racket")
    shutil.copy(FORMATS_DIR / "racket-contract/record/shop.rkt", tmp_path)
    report = subprocess.check_output(["racket", "shop.rkt"], cwd=tmp_path)
    headings = [line for line in report.decode().splitlines() if line.startswith("(->")]
    found = rows(f"SELECT extra ->> 'contract', sum(self) FROM nodes({quote(report)}) GROUP BY 1")
    assert headings
    assert dict(found) == {line[:65].strip(): float(line[65:-3]) for line in headings}
