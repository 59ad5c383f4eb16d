"""However a profile was saved, it gives the clean file's result."""

import gzip
import re
from dataclasses import dataclass

import pytest

from harness import quote, results
from manifests import Spelling, Syntax, all_fixtures, name_of, spellings
from saved_forms import FORMS

COLUMNS = {
    "profiles": "profile, format, metric, unit, total, samples, duration, warnings, meta",
    "nodes": "profile, id, name, file, line, col, module, self, total, calls, key, extra",
    "edges": "profile, caller_id, callee_id, total, pct_of_caller, pct_of_callee, calls",
    "samples": "profile, id, stack, value, count, time, pid, tid, thread, labels",
    "problems": "path, severity",
}


@dataclass
class Original:
    spelling: Spelling
    content: str | bytes
    options: str = ""


def originals():
    for fixture in all_fixtures():
        content = fixture.path.read_bytes()
        if fixture.path.suffix == ".gz":
            content = gzip.decompress(content)
        if fixture.spelling.syntax is not Syntax.BINARY:
            content = content.decode()
        yield fixture.name, Original(fixture.spelling, content, fixture.options)
    for spelling in spellings():
        for name, text in spelling.texts.items():
            yield f"{spelling.format}/{name}", Original(spelling, text)


ORIGINALS = dict(originals())
TEXTS = {name: each.content for name, each in ORIGINALS.items() if isinstance(each.content, str)}


def read_all(directory, files):
    """For each name, the rows of each table. One shell reads all the files, each by its name."""
    queries = []
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        arguments = f"{quote(name)}, {quote(ORIGINALS[name].options + ' on_error=skip')}"
        queries += [f"SELECT {names} FROM {table}({arguments})" for table, names in COLUMNS.items()]
    answers = iter(results(*queries, cwd=directory))
    return {name: {table: next(answers) for table in COLUMNS} for name in files}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    files = {name: each.content for name, each in ORIGINALS.items()}
    found = read_all(tmp_path_factory.mktemp("clean"), files)
    assert [name for name in found if not found[name]["profiles"]] == []
    return found


def assert_same(found, clean):
    assert found
    differing = [name for name in found if found[name] != clean[name]]
    assert not differing, " ".join(differing)


@pytest.mark.parametrize("form", {form: None for forms in FORMS.values() for form in forms})
def test_this_form_gives_the_clean_result_wherever_people_produce_it(form, clean, tmp_path):
    files = {
        name: FORMS[each.spelling.syntax][form](each.content)
        for name, each in ORIGINALS.items()
        if form in FORMS[each.spelling.syntax]
    }
    assert_same(read_all(tmp_path, files), clean)


@pytest.mark.parametrize("spelling", spellings(Syntax.JSON), ids=name_of)
def test_a_long_line_below_a_title(spelling, write):
    text = spelling.chain([f"<step{n}>" for n in range(5000)])
    write("log", FORMS[Syntax.JSON]["timestamps and title"](text))
    assert results("SELECT count(*) FROM nodes('log') WHERE name LIKE '<step%>'") == [[(5000,)]]


def test_latin_1(tmp_path):
    """Each profile gets an accent, and loses what Latin-1 cannot spell."""
    files = {
        name: re.sub(r"main|work|mill|sort", "\\g<0>\xe9", text).encode("latin-1", "replace")
        for name, text in TEXTS.items()
    }
    as_utf8 = {name: content.decode("latin-1") for name, content in files.items()}
    assert_same(read_all(tmp_path / "latin", files), read_all(tmp_path / "utf8", as_utf8))


def test_decimal_comma(clean, tmp_path):
    files = {
        name: re.sub(each.spelling.decimal_point, r"\1,\2", each.content)
        for name, each in ORIGINALS.items()
        if each.spelling.decimal_point
    }
    assert_same(read_all(tmp_path, files), clean)


DIRECTORY = re.compile(r"(?:/tmp/demo-|/usr/share/racket|\.\.\.)[\w /-]*/")


def moved(text, root, slash):
    def move(match):
        return re.sub("^/", f"{root}/My Apps (x86)/", match[0]).replace("/", slash)

    return DIRECTORY.sub(move, text)


def test_windows_paths(tmp_path):
    """The twin's paths are as long, so that both tables have the same columns."""
    unix, windows = {}, {}
    for name, text in TEXTS.items():
        spelling = ORIGINALS[name].spelling
        has_escapes = spelling.syntax is Syntax.JSON or spelling.escapes_backslashes
        if DIRECTORY.search(text):
            unix[name] = moved(text, "/c", "/")
            windows[name] = moved(text, "C:", "\\\\" if has_escapes else "\\")

    def spelt_alike(found):
        return {name: re.sub(r"(C:|/c)?(\\+|/)", "/", repr(found[name])) for name in found}

    found = read_all(tmp_path / "windows", windows)
    assert_same(spelt_alike(found), spelt_alike(read_all(tmp_path / "unix", unix)))
    assert all(tables["profiles"] for tables in found.values())
