import pytest

from harness import error, fixtures, quote, results, value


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


RECORD_END = "    -                shop (41)\n        1\n"


@pytest.mark.parametrize("log_lines", [5000, 10_300, 30_000])
@pytest.mark.parametrize(
    ("name", "depth"), [("descend", 2000), ("f" * 3000, 8)], ids=["deep", "wide"]
)
def test_a_long_first_stack_far_down_a_log_is_whole(log_lines, name, depth, write):
    write("log", "still going\n" * log_lines + f"    {name}\n" * depth + RECORD_END)
    assert value("SELECT depth FROM samples('log')") == depth


def test_a_first_stack_whose_top_is_out_of_reach_is_an_error(write):
    write("log", "    descend\n" * 30_000 + RECORD_END)
    assert "passes the limit of 32 KiB" in error("SELECT * FROM nodes('log')")


def test_a_message_about_stacks_does_not_change_the_unit(write):
    heading = "Tracing off-CPU time (us) of all threads by user stack for 5 secs.\n\n"
    record = "    nap\n    -                shop (41)\n        1500\n\n"
    message = "WARNING: 3 stack traces lost and could not be displayed.\n"
    write("waits", heading + record + message + record)
    assert results("SELECT metric, total FROM metrics('waits')") == [[("time", 3)]]
    assert "could not record" in value("SELECT message FROM problems('waits')")
