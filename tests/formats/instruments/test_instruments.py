"""Instruments' Deep Copy."""

from harness import fixture, quote, results, results_for_each


def test_costs_and_threads():
    time, memory = (quote(fixture(f"instruments/{name}.txt")) for name in ("time", "bytes"))
    assert results(
        f"SELECT stack, value, pid, tid, thread FROM samples({time}) ORDER BY value",
        f"SELECT name, self, total FROM nodes({memory}) ORDER BY name",
    ) == [
        [
            ("main", 250, 70, 0x1F4, "Main Thread"),
            ("walk(int)", 1200, 70, 0x1F5, "worker"),
            ("main;walk(int)", 29750, 70, 0x1F4, "Main Thread"),
            ("main;sum(int, int)", 60000, 70, 0x1F4, "Main Thread"),
        ],
        [("copy", 2**19, 2**19), ("grow", 2**21, 2**21), ("main", 2**19, 3 * 2**20)],
    ]


def test_headings_and_units_of_each_version():
    trees = [
        "Running Time\tSelf (ms)\t\tSymbol Name\n47.0ms  100.0%\t47.0\t \tmain\n",
        "Weight\tSelf Weight\tSymbol Names\n1,50 s  100,0 %\t1,50 s\t   main\n",
        (
            "Weight\tSelf Weight\t\tSymbol Name\n2.50 Gc  100.0%\t-\t \tmain\n"
            "2.50 Gc  100.0%\t2.50 Gc\t \t work\n"
        ),
    ]
    assert results_for_each(trees, "SELECT metric, unit, total FROM profiles({0})") == [
        [[("time", "ms", 47)]],
        [[("time", "ms", 1500)]],
        [[("cycles", "count", 2.5e9)]],
    ]
