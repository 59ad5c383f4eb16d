"""The folded reader."""

import pytest

from harness import error, fixtures, quote, rows, value

FOLDED = fixtures("folded")
STACKS = "main;a 1\nmain;b 2\nmain;c 3\n"
SAMPLES = [("main;a", 1), ("main;b", 2), ("main;c", 3)]


def samples(text, options=""):
    return rows(f"SELECT stack, value FROM samples({quote(text.encode())}, {quote(options)})")


def warned_lines(text):
    return [line for (line,) in rows(f"SELECT line FROM problems({quote(text.encode())})")]


def test_totals_count_recursion_once():
    nodes = f"nodes({quote(FOLDED / 'plain.folded')})"
    assert rows(f"SELECT name, self, total FROM {nodes} ORDER BY total DESC LIMIT 3") == [
        ("main", 1, 45),
        ("solve", 3, 28),
        ("step", 25, 25),
    ]


def test_two_counts_are_two_metrics():
    path = quote(FOLDED / "two-counts.folded")
    assert rows(f"SELECT metric, total, is_default FROM metrics({path})") == [
        ("before", 35, 0),
        ("after", 34, 1),
    ]


def test_lines_of_one_function_are_one_node():
    path = quote(FOLDED / "locations.folded")
    assert rows(f"SELECT name, file, self FROM nodes({path})") == [
        ("<module>", "app.py", 1),
        ("parse", "lib/text.py", 9),
    ]
    assert rows(f"SELECT line FROM frames({path}) WHERE is_leaf") == [(4,), (6,), (10,)]


def test_a_late_single_count_makes_numbers_part_of_names():
    found = samples("main;worker 7 2\n" * 20_000 + "main 1\n")
    assert found == [("main;worker 7", 2)] * 20_000 + [("main", 1)]


def test_neighbours_share_only_whole_frames():
    stacks = ["a;bc;d", "a;b", "a;bc", "a;bc;d", "ab;c", "a", "a;bc;de"]
    assert samples("".join(f"{stack} 1\n" for stack in stacks)) == [(s, 1) for s in stacks]


def test_a_leaf_can_be_named_by_a_space():
    assert samples("a;b;  3\na;b   4\n") == [("a;b; ", 3), ("a;b", 4)]


def test_kinds_of_count():
    assert samples("a;b -2\na;c 0.5\na;d 1,25\na;e\t1e3") == [
        ("a;b", -2),
        ("a;c", 0.5),
        ("a;d", 1.25),
        ("a;e", 1000),
    ]
    assert "1,234" in error(f"SELECT * FROM nodes({quote(b'a;b 1,234')})")


def test_a_bare_count_has_no_frame():
    source = quote((" 4\n" + STACKS).encode())
    assert value(f"SELECT value FROM samples({source}) WHERE node_id IS NULL") == 4


@pytest.mark.parametrize(
    "text",
    [
        "Profile of run 42\n\n" + STACKS + "\nPage 1 of 1\n",
        "$ collapse out.perf | head -n 3\n" + STACKS + "$\n",
        "# made in 2024\n" + STACKS,
        "1\n2\n3\n" + STACKS,
        "INFO ran job 7\n" + STACKS + "INFO done with job 7\n",
    ],
)
def test_text_around_is_passed_over(text):
    assert (samples(text), warned_lines(text)) == (SAMPLES, [])


@pytest.mark.parametrize(
    ("text", "line"),
    [(STACKS.replace("\n", "\noops\n", 1), 2), (STACKS + "main;d", 4), (STACKS + "ma", 4)],
)
def test_damage_is_left_out_with_a_warning(text, line):
    assert (samples(text, "partial=1"), warned_lines(text)) == (SAMPLES, [line])


@pytest.mark.parametrize("count", ["NaN", "inf", "1e999"])
@pytest.mark.parametrize("stack", ["main;d", "idle"])
def test_a_count_that_is_no_number_is_a_lost_cost(stack, count):
    text = f"{STACKS}{stack} {count}\n"
    assert "does not end in a count" in error(f"SELECT * FROM nodes({quote(text.encode())})")


def test_a_lone_frame_at_either_end_counts_with_a_warning():
    text = "pid 42\n" + STACKS + "Total 6\n"
    assert samples(text) == [("pid", 42), *SAMPLES, ("Total", 6)]
    assert warned_lines(text) == [1, 5]


def test_a_lone_name_that_stands_apart_is_left_out_with_a_warning():
    text = "Nightly 7\n\n" + STACKS + "\nTotal 6\n"
    assert (samples(text), warned_lines(text)) == (SAMPLES, [1, 7])


def test_a_comment_sets_nothing_apart():
    text = "a 4\n# one\n" + STACKS + "# two\nb 5\n"
    assert samples(text) == [("a", 4), *SAMPLES, ("b", 5)]


def test_a_long_opening_comment_is_passed_over():
    assert samples("# main;old 1\n" * 1000 + STACKS) == SAMPLES


def test_much_text_below_the_stacks_gets_a_warning():
    text = STACKS + "what no reader knows\n" * 50
    assert (samples(text), warned_lines(text)) == (SAMPLES, [4])


@pytest.mark.parametrize(
    "text",
    [
        "main 5\n\n" + STACKS,
        "Run 5\n" + STACKS + "Run;step 2\n",
        "main;a 1\nTotal 5\nmain;b 1\n",
        "a 4\n\nmain;a 1\n\nmain;b 1\n\nb 2\n",
        "# folded\nProfile 2024\n" + STACKS,
        "Alpha 3\nBeta 4\n",
    ],
)
def test_a_stack_of_one_frame_is_no_title(text):
    lines = [line.split() for line in text.splitlines() if line not in ("", "# folded")]
    assert samples(text) == [(stack, int(count)) for stack, count in lines]
    assert warned_lines(text) == []


@pytest.mark.parametrize(
    "prefix",
    [
        *("> ", ";; ", "// ", "12:00:01 ", "INFO ", "[info] ", "web-1  | ", "#12 0.345 "),
        *("Jan  5 12:00:01 box job[7]: ", "12:00:01,250 INFO [main] a.Job - "),
    ],
)
@pytest.mark.parametrize("lines", [["main;a 1"], ["main 2", "main;a 1", "main;b 3"]])
def test_a_log_s_prefix_is_dropped(prefix, lines):
    assert samples("".join(f"{prefix}{line}\n" for line in lines)) == samples("\n".join(lines))


def test_a_prefix_that_varies_is_an_error():
    source = quote(b"INFO main;a 1\nINFO main;b 1\nWARN main;c 1\n")
    assert 'starts with "WARN"' in error(f"SELECT * FROM nodes({source})")


def test_names_stay_as_written():
    source = quote(b"info worker;a&amp 1\ninfo worker;a&amp;b 2\n")
    assert rows(f"SELECT name, total FROM nodes({source}) ORDER BY name") == [
        ("a&amp", 1),
        ("a&amp;b", 2),
        ("info worker", 3),
    ]


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        ("main;a 1", True),
        ("t 1\nt; serve 2\nt; serve; query 3\n", True),
        ("a 1\nb 2\n", False),
        (";;case 1\n(define limit 10) ;at most 10\n", False),
        ("#!/bin/sh\ncd /;sleep 1\n", False),
        ("A;0100 0300\nB;0101 0300\nC;0023 20E3\n", False),
    ],
)
def test_what_a_directory_yields(write, text, is_found):
    write("one", STACKS)
    write("two", text)
    assert value("SELECT count(*) FROM profiles('.')") == 1 + is_found


def test_prose_is_no_profile_unless_marked():
    prose = "We met in 1999\nIt rained; we left at 5\n"
    assert "not a profile" in error(f"SELECT * FROM nodes({quote(prose.encode())})")
    assert samples("# folded\nbody of 2 5\n") == [("body of 2", 5)]


def test_a_count_may_end_in_a_dot():
    text = "main;a 1.\nmain;b 2\nmain;c 3."
    assert (samples(text), warned_lines(text)) == (SAMPLES, [])


def test_austins_three_counts():
    text = "P1;T2;f (a.py:3) 1500 64 0\nP1;T2;g (a.py:7) 500 0 -16\nP1;T2 250 0 0\n"
    source = quote(text.encode())
    assert rows(f"SELECT metric, unit, total, is_default FROM metrics({source})") == [
        ("samples", "samples", 2250, 1),
        ("allocated", "bytes", 64, 0),
        ("freed", "bytes", 16, 0),
    ]
    assert rows(f"SELECT name, self FROM nodes({source}) WHERE self ORDER BY name") == [
        ("T2", 250),
        ("f", 1500),
        ("g", 500),
    ]
    assert warned_lines(text) == []


def test_three_other_counts_get_a_warning():
    text = "main;job 1 5 6\nmain;job 2 7 8\n"
    assert samples(text) == [("main;job 1", 6), ("main;job 2", 8)]
    assert warned_lines(text) == [None]


@pytest.mark.parametrize(
    ("root", "frame", "parts"),
    [
        ("tid:7", "app.py:Cart.add:12", ("Cart.add", "app.py", 12)),
        ("tid:7", "<frozen runpy>:_run_code:88", ("_run_code", "<frozen runpy>", 88)),
        ("tid:7", "manage:<module>:3", ("<module>", "manage", 3)),
        ("tid:7", "app.py:f:-1", ("f", "app.py", None)),
        ("tid:7", "<GC>", ("<GC>", None, None)),
        ("P1;T0:1", "C:\\my app\\a.py:f:4", ("f", "C:\\my app\\a.py", 4)),
        ("main", "node:fs:80", ("node:fs:80", None, None)),
        ("main", "a.js:12:5", ("a.js:12:5", None, None)),
        ("main", "Cart::add:12", ("Cart::add:12", None, None)),
    ],
)
def test_file_name_and_line_joined_by_colons(root, frame, parts):
    source = quote(f"{root};{frame} 2\n".encode())
    assert rows(f"SELECT name, file, line FROM frames({source}) ORDER BY depth")[-1] == parts
