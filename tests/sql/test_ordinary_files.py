"""No file of this machine's documentation, headers and libraries is taken for a profile."""

import gzip
from pathlib import Path

import pytest

from harness import EMULATOR, PRELOAD, quote, rows

PATTERNS = [
    "usr/share/doc",
    "usr/share/perl",
    "usr/lib/python3*",
    "usr/include",
    "usr/share/racket/collects",
]
TREES = [tree for pattern in PATTERNS for tree in sorted(Path("/").glob(pattern))]

# Manuals show their profiler's output. These are the words that such a quotation must have.
QUOTATIONS = [
    b"Total cpu time observed:",
    b"Each sample counts as",
    b"granularity: each sample hit",
    b"filename:lineno(function)",
    b"seconds of CPU time",
    b"COST CENTRE",
    b"# callgrind format",
    b"heap_v2/524288",
]


def quotes_a_report(path):
    content = Path(path).read_bytes()
    content = gzip.decompress(content) if path.endswith(".gz") else content
    return any(words in content for words in QUOTATIONS)


@pytest.mark.skipif(bool(PRELOAD or EMULATOR), reason="the plain build sweeps them")
@pytest.mark.parametrize("tree", TREES, ids=str)
def test_nothing_is_found(tree, write):
    anchor = write("one.folded", "main;work 1\n")
    source = f"json_array({quote(anchor)}, {quote(tree)})"
    found = rows(
        f"""SELECT path, format FROM profiles({source}, 'on_error=skip')
             UNION
            SELECT path, message FROM problems({source})
             WHERE severity <> 'skipped' AND path <> {quote(tree)}"""
    )
    assert [row for row in found if not quotes_a_report(row[0])] == [(str(anchor), "folded")]
