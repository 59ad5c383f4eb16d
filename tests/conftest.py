"""Counts the outcomes for tests/run.py, and gives tests a directory of files to query."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

counts = Counter()


def pytest_runtest_logreport(report):
    if report.when == "call":
        # A test that runs a cmocka program stands for all of that program's cases.
        cases = Counter(dict(report.user_properties).get("cases", {}))
        cases[report.outcome] = max(cases[report.outcome], 1)
        counts.update(cases)
    elif not report.passed:
        counts[report.outcome] += 1


def pytest_collectreport(report):
    if not report.passed:
        counts[report.outcome] += 1


def pytest_sessionfinish(session):
    is_xdist_worker = hasattr(session.config, "workerinput")
    if "PROFVTAB_COUNTS" in os.environ and not is_xdist_worker:
        Path(os.environ["PROFVTAB_COUNTS"]).write_text(json.dumps(counts))


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Makes an empty directory the current one, and gives a function that writes a file there."""
    monkeypatch.chdir(tmp_path)

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file
