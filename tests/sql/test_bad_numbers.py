"""A cost that is NaN or overflows, in each text format, is an error that says so."""

import re

import pytest

import chains
from harness import quote, results, rows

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
REPORTS = {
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


@pytest.mark.parametrize("number", [*NUMBERS, "-nan", "inf"], ids=lambda number: number[:5])
@pytest.mark.parametrize("build", REPORTS, ids=lambda build: build.__name__)
def test_a_report_s_error_names_the_number_and_its_line(build, number):
    old, new = REPORTS[build]
    text = build(["main", "work"]).replace(old, new.replace("#", number))
    line = text[: text.index(number)].count("\n") + 1
    cause = "is too large" if number[0].isdigit() else "is not a finite number"
    assert problems_of(text) == [("error", line, f"{number[:80]} {cause}")]


@pytest.mark.parametrize("build", REPORTS, ids=lambda build: build.__name__)
def test_such_numbers_in_names_and_in_a_log_do_no_harm(build):
    log = "epoch 3: loss is NaN after 99999999999999999999999 steps, and 50% are inf\n"
    text = build(["inf", "nan"])
    assert problems_of(log + text) == problems_of(text + "\n" + log) == []


@pytest.mark.parametrize(
    ("build", "log"),
    [(chains.racket, "$ make\nworker [1] NaN% done\n"), (chains.mlprof, "coverage: NaN% (1)\n")],
)
def test_text_below_a_report_is_no_row(build, log):
    assert problems_of(build(["main", "work"]) + log) == []


@pytest.mark.parametrize("number", ["1e999", "1e+999", "NaN", "9" * 40, "1" + ",000" * 12])
def test_mlprof_s_totals(number):
    table = "function  cur\n-------- -----\nmain     99.0%\n"
    [problem] = problems_of(f"{number} bytes allocated (1,000 bytes by GC)\n{table}")
    assert problem[:2] == ("error", 1) and problem[2].startswith(number)


def problems_of(text):
    found = rows(f"SELECT severity, line, message FROM problems({quote(text.encode())})")
    return [(severity, line, re.sub("( a number)?;.*", "", m)) for severity, line, m in found]
