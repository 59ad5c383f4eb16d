"""prof_flamegraph and prof_flamegraph_diff, as pictures with no script running."""

import re
from typing import NamedTuple
from xml.etree import ElementTree

import pytest

from flamegraphs import HOSTILE_NAMES, SHORTENED, draw, drawing
from harness import PRELOAD, error, fixtures, quote, value

SVG = "{http://www.w3.org/2000/svg}"
ROWS = [("main;parse", 200), ("main;eval;apply", 500), ("main;eval", 250), ("idle", 50)]
CHANGE = [
    ("main;grew", 100, 300),
    ("main;shrank", 400, 300),
    ("main;same", 100, 100),
    ("main;new", None, 100),
    ("main;old;leaf", 200, 0),
]


class Box(NamedTuple):
    kind: str
    name: str
    figures: str
    x: float
    width: float
    y: float
    colour: tuple
    label: str


def box_of(group):
    name, figures = group.findtext(f"{SVG}title").split("\n")
    rect = group.find(f"{SVG}rect")
    place = (float(rect.get(key)) for key in ("x", "width", "y"))
    colour = tuple(bytes.fromhex(rect.get("fill")[1:]))
    kind = group.get("class").split()[0]
    return Box(kind, name, figures, *place, colour, group.findtext(f"{SVG}text", ""))


class Picture:
    def __init__(self, svg):
        self.root = ElementTree.fromstring(svg)
        self.boxes = [box_of(group) for group in self.root.find(f"{SVG}g")]
        self.frames = {box.name: box for box in self.boxes if box.kind == "frame"}
        self.notes = [text.text for text in self.root.findall(f"{SVG}text[@class='note']")]
        self.heading = self.root.findtext(f"{SVG}text[@class='heading']")


def picture(rows, options=None):
    return Picture(draw(rows, options))


def test_frames_stand_on_their_callers_in_order_of_name():
    drawn = picture(ROWS, "width=1020")  # a pixel for each unit, and the margins
    assert drawn.root.get("width") == "1020"
    assert [(box.name, box.x - 10, box.width) for box in drawn.boxes] == [
        ("all", 0, 1000),
        ("idle", 0, 50),
        ("main", 50, 950),
        ("eval", 50, 750),
        ("apply", 50, 500),
        ("parse", 800, 200),
    ]
    y = {name: box.y for name, box in drawn.frames.items()}
    assert y["all"] > y["main"] == y["idle"] > y["eval"] == y["parse"] > y["apply"] > 0


def test_the_order_of_rows_does_not_matter():
    assert draw(ROWS) == draw(ROWS[::-1])


def test_title_and_unit():
    drawn = picture(ROWS, 'unit=ms title="Nightly run"')
    assert drawn.heading == "Nightly run"
    assert drawn.notes == ["Total 1,000 ms"]
    assert drawn.frames["eval"].figures == "750 ms (75%)"


@pytest.mark.parametrize(
    ("amount", "written"),
    [(1234567.891, "1,234,567.89"), (100, "100"), (0.0012345, "0.00123"), (999.999, "1,000")],
)
def test_numbers(amount, written):
    assert picture([("a", amount)]).frames["a"].figures == f"{written} (100%)"


@pytest.mark.parametrize("amount", [1e-320, 1e308])
def test_extreme_values_have_a_width(amount):
    assert picture([("a", amount)]).frames["a"].width == 1180
    assert picture([("a", 1e-300, amount)]).frames["a"].width == 1180


def test_a_colour_follows_the_name_alone():
    first = picture([("a;eval (x.py:3)", 1), ("b", 5)]).frames
    second = picture([("eval (y/x.py:9)", 7)]).frames
    assert first["eval (x.py:3)"].colour == second["eval (y/x.py:9)"].colour
    assert first["a"].colour != first["b"].colour


def test_a_narrow_label_loses_directories_and_outer_scopes_first():
    rows = [(name, 80) for name in SHORTENED] + [("z::wide (src/a.c)", 680)]
    labels = [box.label for box in picture(rows, "width=1020").boxes]
    assert labels == ["all", *SHORTENED.values(), "z::wide (src/a.c)"]


def test_labels_are_cut_to_their_boxes():
    rows = [("abcdefghijklmnop", 80), ("日本語の長い名前", 80), ("thin", 20), ("wide", 820)]
    labels = [box.label for box in picture(rows, "width=1020").boxes]
    assert labels == ["all", "abcdefghi…", "", "wide", "日本語の…"]


def test_rows_without_a_stack_count_in_the_total():
    drawn = picture([(None, 1), ("a", 3), ("b", None), ("c", 0)])
    assert [box.figures for box in drawn.boxes] == ["4 (100%)", "3 (75%)"]
    assert drawn.notes == ["Total 4"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT prof_flamegraph('a', 1) WHERE 0",
        "SELECT prof_flamegraph('a', 0)",
        "SELECT prof_flamegraph('a', NULL)",
        "SELECT prof_flamegraph_diff('a', 1, 2) WHERE 0",
        "SELECT prof_flamegraph_diff('a', 0, 0)",
    ],
)
def test_nothing_to_draw_is_a_picture_that_says_so(query):
    drawn = Picture(value(query))
    assert drawn.boxes == []
    assert drawn.notes == ["Nothing to draw: no row has a value above 0."]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([("a;b", 5), ("a;b", -1)], None, "negative value of stack 'a;b'"),
        ([("a", -1, 1)], None, "negative value"),
        ([("a", 1, -1)], None, "negative value"),
        ([("a", 1e308), ("b", 1e308)], None, "overflow"),
        ([("a", 1e308, 0), ("b", 0, 1e308)], None, "overflow"),
        (ROWS, "width=399", "from 400 to 100000"),
        (ROWS, "width=100001", "from 400 to 100000"),
        (ROWS, "width=wide", "bad value 'wide' for option width"),
        (ROWS, "colour=red", "the options are unit, title, width"),
    ],
)
def test_errors(rows, options, message):
    assert message in error(drawing(rows, options))


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        *((name, name) for name in HOSTILE_NAMES),
        (b"a\x01\t\n\r\x1b\x7fb", "a␁␉␊␍␛␡b"),
        ("a\ufffe\uffffb".encode(), "a\ufffd\ufffdb"),
        (b"caf\xe9 \xff", "café ÿ"),
    ],
)
def test_names_titles_and_units_stay_text(name, shown):
    option = (name if isinstance(name, bytes) else name.encode()).replace(b'"', b'""')
    drawn = picture([(name, 1)], b'title="%b" unit="%b"' % (option, option))
    assert drawn.boxes[1].name == drawn.boxes[1].label == drawn.heading == shown
    assert drawn.notes[0].startswith(f"Total 1 {shown[:23]}")
    plain = picture([("a", 1)]).root
    assert [each.tag for each in drawn.root.iter()] == [each.tag for each in plain.iter()]
    for tag in ("script", "style"):
        assert drawn.root.findtext(SVG + tag) == plain.findtext(SVG + tag)


def test_every_byte_and_broken_sequence_leaves_the_xml_well_formed():
    names = [b"a%cb" % byte for byte in range(256) if byte != ord(";")]
    names += [b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xc0\x80", b"\xe2\x82"]
    drawn = picture([(name, 1) for name in names], "width=20000")
    assert sum(float(box.figures.split()[0]) for box in drawn.boxes[1:]) == len(names)


def test_the_picture_refers_to_nothing_outside():
    svg = draw(ROWS)
    assert not re.search(r"href|src=|url\(|@import", svg)


def test_narrow_frames_are_dropped_and_accounted_for():
    rows = [("main;big", 999_000), *((f"main;small{n};leaf", 10) for n in range(100))]
    drawn = picture(rows, "width=1000")
    assert [(box.name, box.figures) for box in drawn.boxes[2:]] == [
        ("(frames too narrow to draw)", "1,000 (0.1%)"),
        ("big", "999,000 (99.9%)"),
    ]
    assert drawn.notes[1] == "Not drawn: 200 frames under 0.01% of the width"


def test_a_million_stacks_give_a_bounded_picture():
    # The digits of each number are its frames: 10 ** depth at each depth.
    digits = 5 if PRELOAD else 6
    count = 10**digits
    too_narrow = sum(10**depth for depth in range(5, digits + 1))
    stack = " || ';' || ".join(f"(value / {10**place} % 10)" for place in reversed(range(digits)))
    svg = value(
        f"SELECT prof_flamegraph({stack}, 1, 'width=100000') FROM generate_series(0, {count - 1})"
    )
    drawn = Picture(svg)
    assert sum(box.kind == "frame" for box in drawn.boxes) == 11_111
    assert drawn.notes[0] == f"Total {count:,}"
    assert drawn.notes[1].startswith(f"Not drawn: {too_narrow:,} frames under")
    assert len(svg) < 6_000_000


def test_a_very_deep_stack_is_cut():
    drawn = picture([("f;" * 100_000, 3)])
    assert len(drawn.boxes) == 1 + 512 + 1
    assert drawn.boxes[-1][:3] == ("omitted", "(frames too deep to draw)", "3 (100%)")
    assert drawn.notes[1] == "Not drawn: 99,488 frames more than 512 deep"


def test_a_very_long_name_is_cut():
    drawn = picture([("é" * 100_000, 1)])
    assert drawn.boxes[1].name == "é" * 999 + "…"
    assert drawn.notes[1] == "Cut short: 1 long name"


def test_a_recorded_profile_keeps_its_total():
    path = quote(min(fixtures("cpuprofile").iterdir()))
    drawn = Picture(value(f"SELECT prof_flamegraph(stack, value) FROM samples({path})"))
    total = float(drawn.frames["all"].figures.split()[0].replace(",", ""))
    assert total == pytest.approx(value(f"SELECT total FROM profiles({path})"), abs=0.01)


def test_a_diff_gives_both_values():
    drawn = picture(CHANGE, "unit=ms")
    assert {name: box.figures for name, box in drawn.frames.items() if name != "all"} == {
        "main": "before 800 ms (100%), after 800 ms (100%): no change",
        "grew": "before 100 ms (12.5%), after 300 ms (37.5%): +200 ms (+200%)",
        "shrank": "before 400 ms (50%), after 300 ms (37.5%): -100 ms (-25%)",
        "same": "before 100 ms (12.5%), after 100 ms (12.5%): no change",
        "new": "before 0 ms (0%), after 100 ms (12.5%): +100 ms (new)",
        "old": "before 200 ms (25%), after 0 ms (0%): -200 ms (vanished)",
        "leaf": "before 200 ms (25%), after 0 ms (0%): -200 ms (vanished)",
    }


def test_a_diff_is_red_where_it_grew_and_blue_where_it_shrank():
    redness = {name: box.colour[0] - box.colour[2] for name, box in picture(CHANGE).frames.items()}
    assert redness["new"] > redness["grew"] > redness["same"] > redness["shrank"] > redness["old"]
    assert redness["shrank"] < 0 <= redness["same"] < 10


def test_what_vanished_stands_beside_the_rest_on_the_same_scale():
    drawn = picture(CHANGE, "width=1020")
    assert drawn.frames["all"].width == 800
    assert [(box.kind, box.name, box.width) for box in drawn.boxes if box.x == 810] == [
        ("holder", "vanished", 200),
        ("holder", "main", 200),
        ("frame", "old", 200),
        ("frame", "leaf", 200),
    ]
    assert "On the right, stacks that vanished: 25% of before" in drawn.notes


def test_a_diff_in_which_everything_vanished():
    drawn = picture([("a", 5, None)])
    assert [(box.name, box.width) for box in drawn.boxes] == [("vanished", 1180), ("a", 1180)]
