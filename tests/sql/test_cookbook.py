"""Runs the examples in the docs, and compares their output with what the page shows.

A page is one shell session: its `sql` blocks run in order, and a `text` block straight after one is
that block's output. PROFVTAB_UPDATE=1 writes the output into the page.
"""

import json
import os
import re

import pytest

from harness import ROOT, shell

EXAMPLE = re.compile(r"```sql\n(?P<sql>[^`]*)```\n(\n```text\n(?P<output>[^`]*)```\n)?")
MARKER = "-- end of example --"
# Shells word the start and end of an error differently.
ERROR = re.compile(r"^(?:Runtime e|E)rror near line \d+.*?: (.*?)(?: \(\d+\))?$", re.MULTILINE)


def table(rows):
    """The shell's column mode differs between versions, so rows come as JSON and are laid out here."""
    lines = [[name for name, _ in rows[0]]]
    lines += [["" if cell is None else str(cell) for _, cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def tables(output):
    results = re.findall(r"^\[\{.*?\}\]$", output, re.MULTILINE | re.DOTALL)
    return "\n".join(table(json.loads(result, object_pairs_hook=list)) for result in results)


@pytest.mark.parametrize("name", ["cookbook.md", "history.md"])
def test_the_page_shows_real_output(tmp_path, name):
    for directory in ("examples", "sql", "tests"):
        (tmp_path / directory).symlink_to(ROOT / directory)
    path = ROOT / "docs" / name
    page = path.read_text()
    blocks = [example["sql"] for example in EXAMPLE.finditer(page)]
    script = "".join(f"{block}.print {MARKER}\n" for block in blocks)
    process = shell(script, flags=("-json",), cwd=tmp_path)
    errors = ERROR.findall(process.stderr)
    assert errors == re.findall(r"`(CHECK constraint failed: .*?)`", page), process.stderr
    assert len(errors) == len(process.stderr.splitlines()), process.stderr
    outputs = iter(process.stdout.split(MARKER))

    def with_output(example):
        output = tables(next(outputs))
        if example["output"] is None:
            return example[0]
        assert output, example["sql"]
        return f"```sql\n{example['sql']}```\n\n```text\n{output}```\n"

    fresh = EXAMPLE.sub(with_output, page)
    if os.environ.get("PROFVTAB_UPDATE"):
        path.write_text(fresh)
    assert path.read_text() == fresh, "if the change is meant, run again with PROFVTAB_UPDATE=1"
