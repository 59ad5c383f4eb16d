from harness import fixtures, quote, results

MAPS = quote(fixtures("bpftrace") / "maps.txt")


def test_each_map_with_stacks_is_a_metric():
    samples, modules, labels = results(
        f"SELECT stack, value, labels FROM samples({MAPS})",
        f"SELECT name, module, total FROM nodes({MAPS}, 'metric=bytes') WHERE total ORDER BY 3",
        f"SELECT DISTINCT labels FROM samples({MAPS}, 'metric=bytes')",
    )
    assert samples == [
        ("", 4, '{"key3":"idle"}'),
        ("main;read;ksys_read;vfs_read", 7, '{"key3":"shop"}'),
    ]
    assert modules == [
        ("0x7f12ab", None, 512),
        ("operator+(Sum, Sum)", "/app/shop", 4096),
        ("main", "/app/shop", 4608),
    ]
    assert labels == [('{"key1":"shop"}',)]
