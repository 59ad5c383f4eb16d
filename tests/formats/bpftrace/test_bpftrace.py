from harness import error, fixtures, quote, results, rows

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


def printed(**counts):
    return "".join(f"@[\n    {name}+1\n    main+2\n]: {count}\n" for name, count in counts.items())


def test_prints_add_up_only_if_the_map_was_cleared():
    query = "SELECT total FROM profiles({})"
    cleared = printed(a=2, b=5) + "\n" + printed(a=1, b=6)
    assert rows(query.format(quote(cleared.encode()))) == [(14,)]
    growing = printed(a=2, b=5) + "\n" + printed(c=1, a=3, b=9)
    assert "clear() the map" in error(query.format(quote(growing.encode())))
