"""However a report was saved, it gives the clean file's result."""

import gzip

import pytest

from harness import FIXTURES, error, quote, rows, value

TEXT = (FIXTURES / "folded" / "plain.folded").read_text()
CLEAN = TEXT.encode()


def zstd_frame(data):
    """One stored block of under 256 bytes, as RFC 8878 lays it out."""
    block_header = (len(data) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(data)]) + block_header + data


def prefixed(prefix):
    return "".join(prefix + line for line in TEXT.splitlines(keepends=True)).encode()


SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18\x02\0\0\0ab"
PREFIXES = ["> ", ";; ", "# ", "// ", "[INFO] ", "web-1  | 2024-05-06T07:08:09.123Z INFO "]
FORMS = {
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "cr": CLEAN.replace(b"\n", b"\r"),
    "double spacing": CLEAN.replace(b"\n", b"\n\n"),
    "web page": b"<html><body>" + CLEAN.replace(b" ", b"&nbsp;").replace(b"\n", b"<br>"),
    "gzip members": gzip.compress(CLEAN[:9]) + gzip.compress(CLEAN[9:]),
    "zstd frames": SKIPPABLE_FRAME + zstd_frame(CLEAN[:9]) + zstd_frame(CLEAN[9:]),
    "packed twice": zstd_frame(gzip.compress(TEXT.encode("utf-16"))),
    **{name: TEXT.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]},
    **{prefix: prefixed(prefix) for prefix in PREFIXES},
}


def result(content):
    source = quote(content)
    return rows(f"SELECT stack, value, warnings FROM samples({source}), profiles({source})")


@pytest.mark.parametrize("form", FORMS)
def test_form_gives_the_clean_result(form):
    assert result(FORMS[form]) == result(CLEAN)


@pytest.mark.parametrize("packed", [gzip.compress(CLEAN), zstd_frame(CLEAN)], ids=["gzip", "zstd"])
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


def test_report_deep_in_a_log(tmp_path):
    report = min((FIXTURES / "mlprof").iterdir())
    log = tmp_path / "log"
    log.write_bytes(b"nothing to see here\n" * 100_000 + report.read_bytes())
    query = "SELECT name, self FROM nodes({})"
    assert rows(query.format(quote(log))) == rows(query.format(quote(report)))
