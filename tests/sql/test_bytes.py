"""Unpacking, decoding and splitting into lines, whatever the format."""

import gzip

import pytest

from harness import error, quote, rows, value
from reports import FOLDED
from saved_forms import zstd_frames

CLEAN = FOLDED.encode()


@pytest.mark.parametrize("packed", [gzip.compress(CLEAN), zstd_frames(CLEAN)], ids=["gzip", "zstd"])
def test_cut_archive_is_an_error(packed):
    assert "cut off" in error(f"SELECT * FROM nodes({quote(packed[:-3])})")


def test_bomb_names_the_limit():
    bomb = quote(gzip.compress(b"\n" * 20_000_000))
    message = error("SELECT prof_config('max_memory_mb', 64)", f"SELECT * FROM nodes({bomb})")
    assert "unpacks to" in message
    assert "max_memory_mb" in message


def test_long_lines(tmp_path):
    path = tmp_path / "long"
    path.write_bytes(b"main;" + b"x" * 10_000_000 + b" 1\n")
    assert value(f"SELECT max(length(name)) FROM nodes({quote(path)})") == 10_000_000
    path.write_bytes(CLEAN * 2000 + b"x" * 70_000_000)
    assert ":10001: a line or record is longer" in error(f"SELECT * FROM nodes({quote(path)})")


def test_no_break_space_in_sound_json_is_meant():
    trace = '[{"ph": "X", "ts": 5, "dur": 9, "name": "a\xa0b c"}]'
    assert value(f"SELECT name FROM nodes({quote(trace.encode())})") == "a\xa0b c"


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("damage", "warnings"),
    [(bytes(4096), 1), ("main;later 5\r\n".encode("utf-16"), 1), (b"\0", 0)],
    ids=["wiped block", "appended by PowerShell", "end of a C string"],
)
def test_nuls_in_text_are_a_warning(damage, warnings, threads, write):
    write("p", b"main;work 1\n" * 200_000 + damage)
    query = "SELECT count(*) FROM problems('p') WHERE message LIKE '%NUL bytes%'"
    assert value(f"SELECT prof_config('threads', {threads})", query) == warnings


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("written", "read"),
    [("🔥", "🔥"), ("\ud83dx", "\ufffdx"), ("\udd25", "\ufffd"), ("🔥" * 20_000, "🔥" * 20_000)],
    ids=["pair", "first half", "second half", "pairs across blocks"],
)
def test_surrogates_in_utf_16(written, read, encoding, write):
    write("p", f"\ufeffmain;a{written} 1\n".encode(encoding, "surrogatepass"))
    assert value("SELECT name FROM samples('p')") == f"a{read}"


def test_utf_16_that_is_cut_inside_a_unit(write):
    write("p", "main;a 1\nmain;b 2\nmain;c".encode("utf-16")[:-1])
    assert rows("SELECT total, warnings FROM profiles('p', 'partial=1')") == [(3, 1)]


def test_zeros_after_a_gzip_member_are_padding(write):
    write("p", (gzip.compress(b"main;a 1\n") + bytes(100_000)) * 2)
    assert rows("SELECT total, warnings FROM profiles('p')") == [(2, 0)]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (b"\x28\xb5\x2f\xfd\x20\x09\x4f\x00\x00main;a 1\n", "zstd data is corrupt"),
        (b"\x28\xb5\x2f\xfd\x00\x90\x49\x00\x00main;a 1\n", "128 MiB"),
    ],
    ids=["reserved block type", "window of 256 MiB"],
)
def test_zstd_that_cannot_be_unpacked(frame, message):
    assert message in error(f"SELECT * FROM nodes({quote(frame)})")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("options", ["", "format=folded"])
def test_utf_16_without_a_mark_is_refused(encoding, options, write):
    write("p", "main;a 1\n".encode(encoding))
    assert "iconv" in error(f"SELECT * FROM nodes('p', '{options}')")
