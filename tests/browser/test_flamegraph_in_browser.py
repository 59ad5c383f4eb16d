"""Zoom and search, in headless Chromium on file:// pages."""

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from chromium import headless_chromium
from flamegraphs import HOSTILE_NAMES, SHORTENED, draw

LONG_NAME = "a_name_too_long_for_its_box"
ROWS = [
    ("main;eval;apply;eval;apply;eval", 300),
    ("main;eval", 200),
    (f"main;parse;{LONG_NAME}", 80),
    ("main;parse;tiny", 20),
    ("main;print;eval", 100),
    ("main;operator+(Big)", 300),
]
ROOM = 1000
WIDTH = f"width={ROOM + 20}"

VISIBLE_BOXES = """
    return [...document.querySelectorAll(".boxes g")]
        .filter((box) => getComputedStyle(box).display !== "none")
        .map((box) => [
            box.querySelector("title").textContent.split("\\n")[0],
            Math.round(box.querySelector("rect").getBBox().x - 10),
            Math.round(box.querySelector("rect").getBBox().width),
            box.querySelector("text")?.textContent ?? ""]);
"""


@pytest.fixture(scope="module")
def browser():
    yield from headless_chromium()


class Page:
    def __init__(self, browser, directory):
        self.browser = browser
        self.directory = directory

    def open(self, content, name="graph.svg"):
        path = self.directory / name
        path.write_text(content, encoding="utf-8")
        self.browser.get(path.as_uri())

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.all(selector)[0].get_property("textContent")

    def boxes(self):
        return [tuple(box) for box in self.browser.execute_script(VISIBLE_BOXES)]

    def point_at(self, name):
        box = next(
            box
            for box in self.all(".boxes g")
            if box.get_property("textContent").startswith(f"{name}\n")
        )
        return self.actions().move_to_element(box)

    def actions(self):
        return ActionChains(self.browser, duration=0)

    def click(self, name):
        self.point_at(name).click().perform()

    def press(self, keys):
        self.actions().send_keys(keys).perform()

    def search(self, query):
        self.actions().key_down(Keys.CONTROL).send_keys("f").key_up(Keys.CONTROL).perform()
        self.press(query)
        return self.text("output")


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path)
    assert browser.get_log("browser") == []


def test_the_script_shortens_labels_as_the_picture_does(page):
    page.open(draw([(name, 80) for name in SHORTENED] + [("z", 680)], WIDTH))
    page.click("all")
    assert {name: label for name, _, width, label in page.boxes() if width == 80} == SHORTENED


def test_a_click_zooms_and_refits_labels(page):
    page.open(draw(ROWS, WIDTH))
    assert (LONG_NAME, 800, 80, "a_name_to…") in page.boxes()
    assert ("tiny", 880, 20, "") in page.boxes()
    page.click("parse")
    assert page.boxes() == [
        ("all", 0, ROOM, "all"),
        ("main", 0, ROOM, "main"),
        ("parse", 0, ROOM, "parse"),
        (LONG_NAME, 0, 800, LONG_NAME),
        ("tiny", 800, 200, "tiny"),
    ]


@pytest.mark.parametrize(
    "reset",
    [
        lambda page: page.all(".reset")[0].click(),
        lambda page: page.click("all"),
        lambda page: page.press(Keys.ESCAPE),
    ],
    ids=["button", "root", "escape"],
)
def test_reset(page, reset):
    page.open(draw(ROWS, WIDTH))
    whole = page.boxes()
    page.click("parse")
    assert page.boxes() != whole
    reset(page)
    assert page.boxes() == whole


def test_pointing_shows_the_figures(page):
    page.open(draw(ROWS, "unit=ms"))
    page.point_at("parse").perform()
    assert page.text(".details") == "parse  100 ms (10%)"


def test_search_counts_recursion_once(page):
    page.open(draw(ROWS))
    assert page.search("eval") == "Matched: 60%"
    fills = [rect.value_of_css_property("fill") for rect in page.all(".boxes rect")]
    assert fills.count(page.all(".matched rect")[0].value_of_css_property("fill")) == 4
    page.press(Keys.ESCAPE)
    assert (page.text("output"), page.all(".matched")) == ("", [])


@pytest.mark.parametrize(
    ("query", "percent"),
    [("^p|apply", 50), ("operator+(", 30), ("r+(Big)", 30), ("big", 30), ("EVAL", 0), ("all", 0)],
)
def test_queries(page, query, percent):
    page.open(draw(ROWS))
    assert page.search(query) == f"Matched: {percent}%"


def test_the_search_button_while_zoomed(page):
    page.open(draw(ROWS))
    page.click("print")
    page.all(".search")[0].click()
    page.press("eval")
    assert page.text("output") == "Matched: 60%"
    page.all(".search")[0].click()
    assert page.all(".matched") == []


def test_search_admits_that_frames_were_dropped(page):
    page.open(draw([("f", 500_000), ("g", 499_999), ("g;f", 1)]))
    assert page.search("f") == "Matched: at least 50%"


def test_search_and_zoom_in_a_diff(page):
    rows = [("main;read", 20, 60), ("main;old;read", 30, 0), ("main;rest", 50, 20)]
    page.open(draw(rows, WIDTH))
    assert page.search("read") == "Matched: 50% before, 75% after"
    assert page.search("main") == "Matched: 100% before, 100% after"
    page.click("vanished")
    assert [box[:3] for box in page.boxes()] == [
        (name, 0, ROOM) for name in ("vanished", "main", "old", "read")
    ]


def test_labels_stay_in_their_boxes_and_need_no_script(page):
    names = ["W" * 60, "é" * 60, "日本語" * 20, "\x01" * 60]
    rows = [(f"{name}{size}", size) for name in names for size in (3, 5, 11, 31)]
    svg = draw(rows, WIDTH)
    page.open(svg)
    with_script = page.boxes()
    page.open(svg[: svg.index("<script>")] + "</svg>", "still.svg")
    assert [box[3] for box in page.boxes()] == [box[3] for box in with_script]
    spare_pixels = page.browser.execute_script("""
        return [...document.querySelectorAll(".boxes text")].map((label) =>
            label.previousSibling.getBBox().width - label.getBBox().width)""")
    assert len(spare_pixels) > len(names)
    assert min(spare_pixels) > 3


def test_with_no_width_it_follows_the_window(page):
    page.open(draw(ROWS))
    for width in (800, 1300):
        page.browser.set_window_size(width, 700)
        WebDriverWait(page.browser, 60).until(
            lambda _, width=width: width - 60 < page.boxes()[0][2] <= width - 20
        )


@pytest.mark.parametrize("name", ["graph.svg", "inline.html"])
def test_nothing_in_a_name_runs(page, name):
    svg = draw([(";".join(HOSTILE_NAMES), 1)], f"title={HOSTILE_NAMES[3].replace(' ', '')}")
    page.open(svg if name.endswith(".svg") else f"<!doctype html><meta charset=utf-8>{svg}", name)
    for hostile in HOSTILE_NAMES:
        page.click(hostile)
    assert [box[3] for box in page.boxes()] == ["all", *HOSTILE_NAMES]
    assert page.browser.execute_script("return [window.ran, document.images.length]") == [None, 0]


def test_two_pictures_in_a_page_keep_apart(page):
    page.open(f"<!doctype html><meta charset=utf-8>{draw(ROWS, WIDTH) * 2}", "two.html")
    whole = page.boxes()
    page.click("print")
    assert [box[0] for box in page.boxes()[:4]] == ["all", "main", "print", "eval"]
    assert page.boxes()[4:] == whole[: len(whole) // 2]
