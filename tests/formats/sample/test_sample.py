"""The report of macOS's sample."""

from harness import fixture, quote, results, results_for_each

PATH = fixture("sample/threads.txt")


def test_self_is_what_the_rows_below_leave():
    source = quote(PATH)
    samples, modules, lines, time = results(
        f"SELECT coalesce(stack, ''), value, pid, tid, thread FROM samples({source})",
        f"SELECT name, module FROM nodes({source}) WHERE name LIKE '0x%' ORDER BY name",
        f"SELECT name, file, line, self, total FROM lines({source}) WHERE line ORDER BY line",
        f"SELECT total, unit FROM profiles({source}, 'metric=time')",
    )
    assert set(samples) == {
        ("start;main;sum(int, int)", 4, 70, 500, None),
        ("start;main;0x104a0011c", 1, 70, 500, None),
        ("start;main", 6 - 4 - 1, 70, 500, None),
        ("start;main;-[Till open:]", 3, 70, 500, None),
        ("thread_start;0x2000", 8, 70, 501, "worker: one"),
        ("", 9 - 8, 70, 501, "worker: one"),
    }
    assert modules == [("0x104a0011c", "Shop Helper (GPU)"), ("0x2000", None)]
    assert lines == [
        ("sum(int, int)", "shop.cc", 8, 4, 4),
        ("main", "shop.cc", 31, 1, 6),
        ("main", "shop.cc", 32, 0, 3),
    ]
    assert time == [(18 * 10, "ms")]


def test_each_graph_is_a_profile_and_needs_no_title():
    text = PATH.read_text()
    graph = text[text.index("Call graph:") :]
    found = results_for_each([text + text, graph], "SELECT total FROM profiles({0})")
    assert found == [[[(18,), (18,)]], [[(18,)]]]
