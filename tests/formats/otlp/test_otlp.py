from harness import fixtures, quote, results, results_for_each
from otlp_messages import json_message, message, profile, sample

FRAMED = quote(fixtures("otlp") / "framed.otlp")
INLINED = quote(fixtures("otlp") / "inlined.json")


def test_messages_merge_and_samples_have_contexts():
    framed, inlined, frames = results(
        f"SELECT stack, value, time, thread, labels FROM samples({FRAMED})",
        f"SELECT stack, pid, labels FROM samples({INLINED})",
        f"SELECT line FROM frames({INLINED}) WHERE inlined",
    )
    who = ("worker", '{"host":"a"}')
    assert framed == [
        ("main;price", 10, 0, *who),
        ("main;price", 10, 1, *who),
        ("main", 50, None, *who),
    ]
    assert inlined == [("main;price;0xffffffffffffffff", 41, '{"tags":[true,0.5]}')]
    assert frames == [(9,)]


def test_totals_in_each_layout():
    cases = [
        (message(["main"], profile([sample(values=[7])])), ("cpu", 70)),
        (message(["main"], profile([sample(values=[7], old=True)])), ("cpu", 70)),
        (
            message(
                ["main"],
                profile([sample(values=[7])]),
                profile([sample(values=[65_000_000])], kind=(3, 4)),
            ),
            ("cpu", 65),
        ),
        (json_message(["main"]) + json_message(["work"]), ("samples", 2)),
    ]
    found = results_for_each(
        [content for content, _ in cases], "SELECT metric, total FROM profiles({0})"
    )
    assert [list(each) for each in found] == [[[expected]] for _, expected in cases]
