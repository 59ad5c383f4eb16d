"""The Datasette plugin, served on loopback and used through headless Chromium."""

import os
import re
import shutil
import subprocess
from urllib.parse import urlencode

import pytest

from commands import attempt_installed, conda_program
from harness import BUILD, EXAMPLES, TIMEOUT_SECONDS, need
from nightly import NIGHTLY, self_times

pytest.importorskip("selenium")
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import url_contains
from selenium.webdriver.support.wait import WebDriverWait

from chromium import headless_chromium

PLUGIN = ("--plugins-dir", EXAMPLES / "datasette")
SERVING = ("--host", "127.0.0.1", "--port", "0", "--setting", "sql_time_limit_ms", "60000")
OUTSIDE = "this is outside the root directory"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The server's current directory, of which it may read only served/."""
    home = tmp_path_factory.mktemp("datasette")
    shutil.copytree(NIGHTLY, home / "served" / "nightly")
    (home / "served" / "lines.folded").write_text("main (m.c:3);work (w.c:8) 5\nmain (m.c:4) 2\n")
    (home / "private.folded").write_text("main;private_function 1\n")
    (home / "served" / "link.folded").symlink_to(home / "private.folded")
    return home


@pytest.fixture(scope="module")
def site(home):
    need("chromium", "chromedriver")
    with subprocess.Popen(
        [conda_program("datasette"), *PLUGIN, *SERVING],
        cwd=home,
        env={**os.environ, "LD_LIBRARY_PATH": BUILD, "PROFVTAB_ROOT": "served"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as server:
        try:
            yield address_of(server) + "/_memory"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def browser():
    yield from headless_chromium()


def address_of(server):
    log = ""
    for line in server.stderr:
        log += line
        if address := re.search(r"http://127\.0\.0\.1:\d+", line):
            return address[0]
    return pytest.fail(log)


@pytest.fixture
def ask(site, browser):
    def page_for(sql):
        browser.get(f"{site}?{urlencode({'sql': sql})}")
        return browser.find_element(By.TAG_NAME, "body").text

    return page_for


def table(browser):
    return [
        [cell.text for cell in row.find_elements(By.TAG_NAME, "td")]
        for row in browser.find_elements(By.CSS_SELECTOR, "table.rows-and-columns tbody tr")
    ]


def test_a_visitor_finds_the_hottest_functions(site, browser):
    browser.get(site)
    browser.find_element(By.LINK_TEXT, "The hottest functions").click()
    browser.find_element(By.NAME, "below").send_keys("nightly/*.txt\n")
    WebDriverWait(browser, TIMEOUT_SECONDS).until(url_contains("below=nightly"))
    shown = [(key.split("@")[0], float(cost)) for key, cost, _, _ in table(browser)]
    assert shown[:5] == self_times().most_common(5)


def test_a_visitor_finds_the_hottest_lines(site, browser):
    browser.get(f"{site}/hottest_lines?below=lines.folded")
    assert table(browser)[0] == ["work", "w.c", "8", "5.0", "samples"]


def test_a_visitor_writes_sql(ask, browser):
    ask("SELECT sum(self) FROM nodes('served/nightly')")
    assert table(browser) == [[f"{self_times().total()}.0"]]


def test_a_visitor_asks_the_gate(ask, browser):
    ask("SELECT count(*) > 0 FROM prof_gate('served/*/*-0[123].txt', 'served/*/*-04.txt')")
    assert table(browser) == [["1"]]
    assert OUTSIDE in ask("SELECT name FROM prof_gate('served/nightly', 'private.folded')")


@pytest.mark.parametrize(
    "path",
    ["private.folded", "{home}/private.folded", "served/../private.folded", "served/link.folded"],
)
def test_a_path_outside_the_root_is_refused(ask, home, path):
    page = ask(f"SELECT name FROM nodes('{path.format(home=home)}')")
    assert OUTSIDE in page
    assert "private_function" not in page


@pytest.mark.parametrize(
    "call",
    [
        "prof_config('root', 'served/nightly')",
        "PROF_CONFIG('threads', 1)",
        "prof_open('served/nightly')",
        "prof_close()",
        "load_extension('profvtab')",
    ],
)
def test_a_visitor_cannot_change_the_connection(ask, call):
    assert "not authorized" in ask(f"SELECT {call}")


@pytest.mark.parametrize(
    ("root", "message"), [("", "PROFVTAB_ROOT is not set"), ("missing", "profvtab: ")]
)
def test_nothing_is_served_without_a_root(home, root, message):
    process = attempt_installed(
        conda_program("datasette"), *PLUGIN, "--get", "/", cwd=home, PROFVTAB_ROOT=root
    )
    assert process.returncode != 0
    assert message in process.stderr
