from harness import error, fixtures, quote, results, value

STACKS = quote(fixtures("dtrace") / "stacks.txt")


def test_only_a_count_ends_a_record():
    samples, modules = results(
        f"SELECT stack, value FROM samples({STACKS})",
        f"SELECT module FROM nodes({STACKS}) WHERE name IN ('read', '0x401a2c') ORDER BY name",
    )
    assert samples == [("", 1), ("main;0x401a2c;__read;read", 3), ("main;price(int)", 12)]
    assert modules == [(None,), ("genunix",)]


def test_records_above_the_first_sign_are_read_far_down_a_log(write):
    record = "              app`{}+0x1\n                {}\n\n".format
    log = "still going\n" * 20_000
    write("near", log + record("f", 7) * 300 + record("main", 5))
    assert value("SELECT total FROM profiles('near')") == 7 * 300 + 5
    write("far", log + record("f", 7) * 5000 + record("main", 5))
    assert "passes the limit of 32 KiB" in error("SELECT total FROM profiles('far')")
