"""Valgrind's massif, against the sizes in record/hoard.c."""

from harness import fixture, quote, rows


def test_the_peak_is_turned_the_right_way_up():
    source = quote(fixture("massif/hoard.out"))
    assert rows(f"SELECT stack, value FROM samples({source}) ORDER BY value") == [
        ("main;keep;take", 30000),
        ("main;churn;take", 50000),
    ]
