"""A cost that is NaN or overflows, in each text format, is an error and never another number."""

import re

import pytest

from harness import quote, results
from manifests import Syntax, name_of, spellings

TOO_LARGE = "too large|overflows|no whole number"
JSON_NUMBERS = {"NaN": "NaN|no whole number", "1e999": TOO_LARGE, "9" * 400: TOO_LARGE}
LOG = "epoch 3: loss is NaN after 99999999999999999999999 steps, and 50% are inf\n"


def problems_of(*texts):
    return results(*(f"SELECT severity, message FROM problems({quote(t.encode())})" for t in texts))


def with_costs(spelling, numbers):
    old, new = spelling.cost
    text = spelling.chain(["main", "work"])
    return [text.replace(old, new.replace("#", number)) for number in numbers]


@pytest.mark.parametrize("spelling", spellings(Syntax.JSON), ids=name_of)
def test_in_json_the_error_says_what_is_wrong(spelling):
    whole, *damaged = problems_of(*with_costs(spelling, ["1", *JSON_NUMBERS]))
    assert whole == []
    for [(severity, message)], words in zip(damaged, JSON_NUMBERS.values(), strict=True):
        assert severity == "error"
        assert re.search(words, message)


@pytest.mark.parametrize("spelling", spellings(Syntax.LINES, Syntax.REPORT), ids=name_of)
def test_in_text_it_is_an_error(spelling):
    numbers = [*JSON_NUMBERS, "-nan", "inf"]
    whole, *damaged = problems_of(spelling.chain(["main", "work"]), *with_costs(spelling, numbers))
    assert whole == []
    assert [
        n for n, found in zip(numbers, damaged, strict=True) if "error" not in dict(found)
    ] == []


@pytest.mark.parametrize("spelling", spellings(Syntax.LINES, Syntax.REPORT), ids=name_of)
def test_such_numbers_in_names_and_in_a_log_do_no_harm(spelling):
    text = spelling.chain(["inf", "nan"])
    texts = [text]
    if spelling.syntax is Syntax.REPORT:
        texts += [LOG + text, f"{text}\n{LOG}", text + spelling.lookalikes]
    assert problems_of(*texts) == [[]] * len(texts)
