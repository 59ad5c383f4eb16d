"""mlprof's table and graph among other text, and beside gprof's report."""

import html

import pytest

from harness import assert_read_alike, error, fixtures, quote, results_for_each

REPORTS = [
    path for name in ("mlprof", "mlprof-dot", "gprof") for path in sorted(fixtures(name).iterdir())
]


def behind(prefix, text):
    lines = text.splitlines(keepends=True)
    return "".join(prefix.format(n + 7) + line for n, line in enumerate(lines))


LOGS = {
    "comment": lambda text: behind(";; ", text),
    "touching quote": lambda text: behind(">", text),
    "time of day": lambda text: behind("12:03:{:02} ", text),
    "ci": lambda text: behind("2026-03-04T05:06:07.{:07}Z ", "make\n" + text),
    "output runs in": lambda text: "working..." + text,
    "both": lambda text: behind("web-1 | ", "start\nworking..." + text + "done\n"),
    "deep": lambda text: behind("web-1 | ", "step done\n" * 9000 + text),
    "web page": lambda text: f"<html><body><pre>{html.escape(text)}</pre></body></html>",
}


EVERYTHING = [
    "SELECT format, unit, total, warnings FROM profiles({0})",
    "SELECT name, file, line, self, total FROM nodes({0})",
]


@pytest.mark.parametrize("path", REPORTS, ids=lambda path: path.name)
def test_a_report_in_a_log_reads_as_by_itself(path):
    logs = dict(LOGS)
    if path.stem == "time-2001":  # It has no rule to show the prefix.
        text = logs.pop("both")(path.read_text())
        assert "not a profile" in error(f"SELECT * FROM nodes({quote(text.encode())})")
    assert_read_alike(path.read_text(), logs, *EVERYTHING)


@pytest.mark.parametrize("prefixes", [[""], ["web-1 | "], ["> ", "", ";; "]])
def test_reports_beside_each_other(prefixes):
    texts = [path.read_text() for path in sorted(REPORTS, key=lambda path: path.name[::-1])]
    log = "".join(behind(prefixes[n % len(prefixes)], f"$ run\n{t}\n") for n, t in enumerate(texts))
    together, *alone = results_for_each([log, *texts], *EVERYTHING)
    assert together == [[row for one in alone for row in one[part]] for part in (0, 1)]
