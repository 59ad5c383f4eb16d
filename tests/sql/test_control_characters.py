"""No control character in users' text gets through a message or a writer."""

import json

import pytest

from harness import error, quote, value
from hostile import literal

DIRECTION = [0x61C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
CONTROLS = "".join(map(chr, [*range(1, 9), *range(11, 0x20), *range(0x7F, 0xA0), *DIRECTION]))
NAME = "a\x1b[2J\x9b\u202eb"
SHOWN = "a␛[2J[U+009B][U+202E]b"


@pytest.mark.parametrize(
    "use",
    [
        "* FROM nodes({})",
        "prof_open({})",
        "* FROM prof_diff('f', {})",
        "* FROM prof_diff_stacks('f', {})",
        "* FROM prof_gate('f', {})",
        "* FROM prof_series({})",
        "* FROM prof_gate('f', CAST('a;b 1' AS BLOB), 'max_p=' || {})",
        "* FROM nodes('f', 'metric=' || {})",
        "* FROM nodes('f', 'by=' || {})",
        "* FROM nodes('f', {} || '=1')",
        "prof_config({})",
        "prof_config('root', {})",
        "prof_bar({})",
        "prof_flamegraph('a', 1, {} || '=1')",
    ],
)
def test_errors(use, write):
    write("f", "main;work 1\n")
    assert SHOWN in error(f"SELECT {use.format(literal(NAME))}")


def test_the_name_of_a_file_that_a_search_finds(write):
    write(f"runs/x{CONTROLS}", "main;work 1\n")
    message = error("SELECT * FROM nodes('runs', 'metric=none')")
    assert "runs/x␁␂" in message
    assert not set(message) & set(CONTROLS)


@pytest.mark.parametrize(
    "call",
    [
        "prof_flamegraph({0}, 1)",
        "prof_flamegraph('a', 1, 'title=\"' || {0} || '\" unit=\"' || {0} || '\"')",
        "prof_flamegraph_diff({0}, 1, 2)",
        "prof_dot({0}, 'a', 1, 'title=\"' || {0} || '\" unit=\"' || {0} || '\"')",
        "prof_folded({0}, 1)",
    ],
)
def test_writers(call):
    written = value(f"SELECT {call.format(literal(NAME + CONTROLS))}")
    assert SHOWN in written
    assert not set(written) & set(CONTROLS)


def test_a_stray_byte_is_not_turned_into_a_control_character():
    stray = f"CAST({quote(bytes([0x61, 0x9B]))} AS TEXT)"
    assert "a[U+009B]" in value(f"SELECT prof_dot({stray}, 'b', 1)")


def test_json_has_them_as_escapes():
    written = value(f"SELECT prof_speedscope({literal(f'a{CONTROLS}b')}, 1)")
    assert not set(written) & set(CONTROLS)
    assert json.loads(written)["shared"]["frames"] == [{"name": f"a{CONTROLS}b"}]
