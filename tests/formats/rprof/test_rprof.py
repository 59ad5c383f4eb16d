"""R's Rprof."""

from harness import error, fixture, quote, results, rows


def test_recording_equals_arithmetic():
    path = fixture("rprof/plain.out")
    stacks = [line.replace('"', "").split() for line in path.read_text().splitlines()[1:]]
    expected = {
        (name, 10 * sum(s[0] == name for s in stacks), 10 * sum(name in s for s in stacks))
        for stack in stacks
        for name in stack
    }
    assert set(rows(f"SELECT name, self, total FROM nodes({quote(path)})")) == expected


def test_names_hold_spaces_and_quotes():
    source = quote(b'sample.interval=500\n"on[["a b"]]" "my fun" \n')
    found = rows(f"SELECT stack, value, count FROM samples({source})")
    assert found == [('my fun;on[["a b"]]', 0.5, 1)]


def test_appended_runs_start_afresh():
    source = quote(
        b"memory profiling: line profiling: sample.interval=1000\n"
        b"#File 1: a.R\n"
        b':10:20:300:0:"<GC>" 1#4 "f" 1#9 \n'
        b":11:15:350:0:\n"
        b':11:17:100:0:1#4 "f" \n'
        b"memory profiling: line profiling: sample.interval=5000\n"
        b"#File 1: b.R\n"
        b':99:99:999:0:1#2 "g" \n'
    )
    assert results(
        f"SELECT value FROM samples({source})",
        f"SELECT value FROM samples({source}, 'metric=alloc') WHERE value",
        f"SELECT name, file, line, self, total FROM lines({source}) WHERE line ORDER BY name",
    ) == [
        [(1,), (1,), (1,), (5,)],
        [(8 + 50,), (2 * 8,)],
        [("f", "a.R", 4, 1, 2), ("g", "b.R", 2, 5, 5)],
    ]


def test_settings_are_no_profile():
    source = quote(b"sample.interval=1000\nsample.size=5\n")
    assert "Rprof" not in error(f"SELECT * FROM profiles({source})")
