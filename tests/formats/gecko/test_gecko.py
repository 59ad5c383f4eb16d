"""Firefox's raw profiles."""

from harness import fixture, quote, results, rows

PATH = fixture("gecko/processes.json")


def test_each_process_has_its_interval_and_start():
    query = "SELECT pid, stack, value, time FROM samples({}, 'metric=time') WHERE depth > 0"
    wrapped = b'{"label":"","profile":' + PATH.read_bytes() + b',"version":2}'
    for found in results(query.format(quote(PATH)), query.format(quote(wrapped))):
        assert sorted(found) == [
            (1, "Run(int)", 1, 0),
            (2, "draw;tick", 2, 10),
            (3, "Paint (async)", 4, 20),
        ]


def test_samples_without_a_stack_count():
    assert rows(f"SELECT metric, total FROM profiles({quote(PATH)})") == [("samples", 6)]


def test_locations_are_taken_apart():
    assert rows(f"SELECT name, file, line, col, module FROM nodes({quote(PATH)}) ORDER BY 1") == [
        ("Paint (async)", None, None, None, None),
        ("Run(int)", None, None, None, "libxul.so"),
        ("draw", "http://localhost:80/a.js", 7, 3, None),
        ("tick", "a.js", 9, None, None),
    ]
