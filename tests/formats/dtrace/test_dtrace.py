from harness import fixtures, quote, results

STACKS = quote(fixtures("dtrace") / "stacks.txt")


def test_only_a_count_ends_a_record():
    samples, modules = results(
        f"SELECT stack, value FROM samples({STACKS})",
        f"SELECT module FROM nodes({STACKS}) WHERE name IN ('read', '0x401a2c') ORDER BY name",
    )
    assert samples == [("", 1), ("main;0x401a2c;__read;read", 3), ("main;price(int)", 12)]
    assert modules == [(None,), ("genunix",)]
