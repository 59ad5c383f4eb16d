"""Tables from xctrace export."""

from harness import error, fixture, quote, results, results_for_each, rows


def test_references_repeat_earlier_elements():
    source = quote(fixture("xctrace/time.xml"))
    assert results(
        f"SELECT coalesce(stack, ''), value, time, pid, tid, thread FROM samples({source})",
        f"SELECT name, file, line, self, total FROM lines({source}) WHERE line ORDER BY line",
        f"SELECT module FROM nodes({source}) WHERE name = 'main'",
    ) == [
        [
            ("main;grind<int>", 1, 5, 9, 16, "Main Thread"),
            ("main;grind<int>", 2, 6, 9, 16, "Main Thread"),
            ("main;0x2000", 1, 8, 9, 16, "Main Thread"),
            ("", 1, 9, 9, 17, "miller"),
        ],
        [("grind<int>", "mill.cc", 4, 3, 3), ("main", "mill.cc", 20, 0, 4)],
        [("mill",)],
    ]


def test_cycles_and_fragments_of_addresses():
    source = quote(
        b'<trace-query-result><node><schema name="cpu-profile"/>'
        b"<row><cycle-weight>7</cycle-weight><backtrace>"
        b"<text-addresses>18446744073709551615</text-addresses>"
        b'<text-addresses id="1">32 48</text-addresses></backtrace></row>'
        b'<row><cycle-weight>5</cycle-weight><backtrace><text-addresses ref="1"/></backtrace></row>'
        b"</node></trace-query-result>"
    )
    assert rows(f"SELECT stack, value FROM samples({source})") == [
        ("0x30;0x20;0xffffffffffffffff", 7),
        ("0x30;0x20", 5),
    ]


def test_a_doctype_is_refused():
    source = quote(b'<!DOCTYPE q [<!ENTITY x "y">]><q>&x;</q>')
    assert "DOCTYPE" in error(f"SELECT * FROM profiles({source}, 'format=xctrace')")


def test_a_character_is_not_split_between_pieces():
    name = "\u2190" * 100_000
    xml = (
        '<trace-query-result><node><schema name="time-profile"/><row><weight>1</weight>'
        f'<backtrace><frame name="{name}"/></backtrace></row></node></trace-query-result>'
    )
    assert results_for_each([xml], "SELECT name FROM nodes({0})") == [[[(name,)]]]
