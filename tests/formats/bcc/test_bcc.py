from harness import fixtures, quote, results, value


def test_records_have_processes_and_the_heading_gives_the_unit():
    samples, waits = results(
        f"SELECT stack, value, thread, pid FROM samples({quote(fixtures('bcc') / 'profile.txt')})",
        f"SELECT metric, unit, total FROM profiles({quote(fixtures('bcc') / 'offcputime.txt')})",
    )
    assert samples == [
        ("main;read;ksys_read;vfs_read", 2, "shop", 41),
        ("", 3, "pool (a)", 42),
        ("main;price", 15, "shop", 41),
    ]
    assert waits == [("time", "ms", 2.5)]


def test_a_long_first_stack_without_a_heading_is_whole():
    text = "    descend\n" * 900 + "    -                shop (41)\n        1\n"
    assert value(f"SELECT depth FROM samples({quote(text.encode())})") == 900
