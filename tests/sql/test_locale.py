"""Nothing depends on the locale that the host has set."""

import subprocess

import pytest

from harness import EVERY_FIXTURE, fixtures, need, quote, run_python

# German has a decimal comma, and groups digits with a point. In Turkish, "I" is no capital "i".
LOCALES = ["de_DE.UTF-8", "tr_TR.ISO-8859-9"]

ALL = quote(EVERY_FIXTURE)
PERF = quote(fixtures("perf") / "chains.perf")
RACKET = quote(fixtures("racket") / "names.txt")
STACKS = quote("INIT;größe 1234.5\ninit;Item 1e-3\nmain;ızgara 0,25\n".encode())
TABLES = ["profiles", "metrics", "nodes", "edges", "samples", "frames"]
WRITERS = ["prof_folded", "prof_speedscope", "prof_flamegraph"]
QUERIES = [
    *(f"SELECT * FROM {table}({ALL})" for table in TABLES),
    *(f"SELECT {writer}(stack, value * 1000.125) FROM samples({ALL})" for writer in WRITERS),
    f"SELECT prof_pprof(stack, value / 8, 'unit=ms') FROM samples({STACKS})",
    f"SELECT prof_flamegraph_diff(stack, value / 3, value * 1.5) FROM samples({STACKS})",
    f"SELECT prof_dot(caller, callee, total / 7) FROM edges({ALL})",
    f"SELECT prof_bar(self_pct) FROM nodes({RACKET})",
    f"SELECT * FROM prof_diff({RACKET}, {quote(fixtures('racket') / 'recursion.txt')})",
    f"SELECT * FROM tree({RACKET}, 'stacks=estimate')",
    f"SELECT * FROM samples({PERF}, 'names=full invert=1')",
    f"SELECT * FROM samples({STACKS}, 'focus=^[a-z]+$')",
    f"SELECT * FROM samples({STACKS}, 'hide=^([[:alpha:]]+|gr..e)$')",
    f"SELECT path FROM profiles({quote(fixtures('[g-m]*') / '*')})",
    f"SELECT * FROM problems({quote(fixtures('missing'))})",
]

HOST = """
import hashlib, locale

def digests():
    results = [db.execute(query).fetchall() for query in {queries!r}]
    assert all(results), results.index([])
    return [hashlib.sha256(repr(rows).encode()).hexdigest() for rows in results]

db.execute("SELECT prof_config('cache_mb', 0)").fetchall()
locale.setlocale(locale.LC_ALL, "C")
plain = digests()
locale.setlocale(locale.LC_ALL, {name!r})
print(json.dumps([locale.str(0.5), plain, digests()]))
"""


@pytest.mark.parametrize("name", LOCALES)
def test_results_and_written_files_are_those_of_the_c_locale(name, tmp_path, monkeypatch):
    need("localedef")
    language, charset = name.split(".")
    define = ["localedef", "-i", language, "-f", charset, tmp_path / name]
    if subprocess.run(define, capture_output=True, check=False).returncode:
        pytest.skip("not installed: the sources of locales")
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    half, plain, local = run_python(HOST.format(queries=QUERIES, name=name))
    assert half == "0,5"
    assert [query for query, a, b in zip(QUERIES, plain, local, strict=True) if a != b] == []
