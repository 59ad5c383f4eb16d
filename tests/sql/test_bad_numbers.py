"""A cost that is NaN or overflows, in each text format, is never passed over in silence."""

import re

import chains
import pytest

from harness import quote, results

# Where the last function's cost stands, and what replaces it; # is the number.
DECODED = {
    chains.speedscope: ('"weights": [1]', '"weights": [#]'),
    chains.speedscope_events: ('"at": 1}]', '"at": #}]'),
    chains.cpuprofile: ("[1000]", "[#]"),
    chains.heapprofile: ('"selfSize":1', '"selfSize":#'),
    chains.trace: ('"ts": 1000}]', '"ts": #}]'),
    chains.ghc_json: ('"ticks":1', '"ticks":#'),
    chains.racket_json: ('"self": 1', '"self": #'),
    chains.perf: (" 1 cycles", " # cycles"),
}
# In these the line is an odd one.
REPORTS = {
    chains.folded: ("work 1", "first 1\nmain;work #"),
    chains.ghc_text: ("A 2 1 100.0", "A 2 1 #.0"),
    chains.callgrind: ("fn=work\n1 1", "fn=work\n1 #"),
    chains.pstats_text: ("1  0.001  0.000", "1  #.001  0.000"),
    chains.gprof: ("[2] 100.0 0.01", "[2] 100.0 #.01"),
    chains.racket: ("1(100.0%) work", "#(100.0%) work"),
    chains.mlprof: ("100.0% (1)", "100.0% (#)"),
    chains.mlprof_dot: ("n100.0%", "n#.0%"),
}
NUMBERS = {"NaN": "NaN", "1e999": "too large|overflows", "9" * 400: "too large|overflows"}


def problems(build, place):
    """Those of the whole profile, and then of one with each of the numbers."""
    text = build(["main", "work"])
    texts = [text, *(text.replace(place[0], place[1].replace("#", n)) for n in NUMBERS)]
    return results(*(f"SELECT severity, message FROM problems({quote(t.encode())})" for t in texts))


@pytest.mark.parametrize("build", DECODED, ids=lambda build: build.__name__)
def test_an_error_says_what_is_wrong(build):
    whole, *damaged = problems(build, DECODED[build])
    assert whole == []
    for [(severity, message)], words in zip(damaged, NUMBERS.values(), strict=True):
        assert severity == "error"
        assert re.search(f"{words}|no whole number", message)


@pytest.mark.parametrize("build", REPORTS, ids=lambda build: build.__name__)
def test_a_report_has_a_problem(build):
    whole, *damaged = problems(build, REPORTS[build])
    assert whole == []
    assert all(damaged)
