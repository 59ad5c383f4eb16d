"""speedscope's JSON, sampled and evented."""

import json

import pytest

from harness import error, fixtures, quote, results, rows, value

PY_SPY = fixtures("speedscope") / "py-spy.json"
EVENTED = quote(fixtures("speedscope") / "evented.json")


def sampled(samples, weights, unit="milliseconds", **more):
    head = {"type": "sampled", "name": "t", "unit": unit, "startValue": 0, "endValue": 10}
    return {**head, "samples": samples, "weights": weights, **more}


def evented(script):
    """A script of "+a0 -a5" opens frame a at 0 and closes it at 5."""
    events = [
        {"type": "O" if word[0] == "+" else "C", "frame": "abc".index(word[1]), "at": int(word[2:])}
        for word in script.split()
    ]
    return {"type": "evented", "unit": "ms", "startValue": 0, "endValue": 10, "events": events}


def document(*profiles, frames=None, **more):
    frames = [{"name": name} for name in "abc"] if frames is None else frames
    return {"shared": {"frames": frames}, "profiles": profiles, **more}


def blob(*profiles, **more):
    return quote(json.dumps(document(*profiles, **more)).encode())


def stacks(source):
    return rows(f"SELECT stack, value FROM samples({source})")


def reversed_keys(item):
    if isinstance(item, dict):
        return {key: reversed_keys(item[key]) for key in reversed(item)}
    return [reversed_keys(part) for part in item] if isinstance(item, list | tuple) else item


def test_py_spy():
    raw = json.loads(PY_SPY.read_text())
    taken = [stack for thread in raw["profiles"] for stack in thread["samples"]]
    leaves = [raw["shared"]["frames"][stack[-1]] for stack in taken if stack]
    spinning = [leaf for leaf in leaves if leaf["name"] == "spin"]
    header, spin, lines, threads = results(
        f"SELECT format, metric, unit, total, samples, meta ->> 'exporter' "
        f"FROM profiles({quote(PY_SPY)})",
        f"SELECT self, line FROM nodes({quote(PY_SPY)}) WHERE name = 'spin'",
        f"SELECT DISTINCT line FROM frames({quote(PY_SPY)}) WHERE name = 'spin' ORDER BY 1",
        f"SELECT DISTINCT thread, tid FROM samples({quote(PY_SPY)}) ORDER BY 1",
    )
    assert header == [("speedscope", "time", "ms", 20 * len(taken), len(taken), "py-spy@0.4.2")]
    assert spin == [(20 * len(spinning), None)]
    assert lines == [(12,), (13,), (14,)]
    assert threads == sorted((p["name"], int(p["name"].split()[1])) for p in raw["profiles"])


def test_evented():
    header, nodes, samples = results(
        f"SELECT total, samples, duration, warnings FROM profiles({EVENTED})",
        f"SELECT name, line, col, self, total FROM nodes({EVENTED})",
        f"SELECT stack, time, value FROM samples({EVENTED})",
    )
    assert header == [(8, None, 12, 0)]
    assert nodes == [("main", 1, 1, 1, 4), ("load", 8, 14, 3, 3), ("parse", None, None, 4, 4)]
    assert samples == [
        ("main", 1, 1),
        ("main;load", 2, 0.5),
        ("main;load;load", 2.5, 2),
        ("main;load", 4.5, 0.5),
        ("parse", 7, 4),
    ]


@pytest.mark.parametrize("profile", [sampled([[0], [0, 1]], [2, 3]), evented("+a0 +b2 -b5 -a5")])
def test_keys_in_any_order(profile):
    whole = document(profile)
    for text in json.dumps(reversed_keys(whole)), json.dumps(whole, sort_keys=True, indent=1):
        assert stacks(quote(text.encode())) == [("a", 2), ("a;b", 3)]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("+a0 +b1 -a4 -b4 +c4 -c6", [("a", 1), ("a;b", 3), ("c", 2)]),
        ("+a0 +b1 +c4 -b4 -c6 -a6", [("a", 1), ("a;b", 3), ("a;c", 2)]),
        ("+a0 +b0 +a0 -b3 -a3 -a5", [("a;b;a", 3), ("a", 2)]),
        ("+a0 +b2 -b2 -a3 +a3 -a7", [("a", 2), ("a", 1), ("a", 4)]),
    ],
)
def test_events_of_one_instant_in_any_order(script, expected):
    assert stacks(f"{blob(evented(script))}, 'strict=1'") == expected


def test_frames_left_open():
    source = blob(evented("+a0 +b4"))
    assert stacks(source) == [("a", 4), ("a;b", 6)]
    assert "never closed: 2" in value(f"SELECT message FROM problems({source})")


def test_a_metric_per_unit():
    source = blob(
        sampled([[0]], [1500], "microseconds"),
        sampled([[1]], [64], "bytes"),
        sampled([[2]], [2], "seconds"),
        sampled([[0], []], [5, 2], "none"),
        activeProfileIndex=1,
    )
    assert rows(f"SELECT metric, unit, total, is_default FROM metrics({source})") == [
        ("time", "ms", 2001.5, 0),
        ("bytes", "bytes", 64, 1),
        ("samples", "samples", 7, 0),
    ]
    assert rows(f"SELECT name, count FROM samples({source}, 'metric=samples')") == [
        ("a", 5),
        (None, 2),
    ]


@pytest.mark.parametrize(
    ("exporter", "expected"), [("other", [(None, 3)]), ("pyinstrument", [(3, 1), (9, 2)])]
)
def test_what_a_line_means(exporter, expected):
    frames = [{"name": "f", "file": "a.py", "line": line, "col": None} for line in (3, 9)]
    source = blob(sampled([[0], [1]], [1, 2]), frames=frames, exporter=exporter)
    assert rows(f"SELECT line, self FROM nodes({source})") == expected


def test_lax_writers():
    profile = sampled([[0, 1]], ["2.5"], startValue="0", name='Process 7 Thread 8 "w"')
    source = blob(profile, frames=[{"name": ""}, {"name": "b", "file": None, "line": -1}])
    assert rows(f"SELECT stack, value, pid, tid FROM samples({source})") == [
        ("(anonymous);b", 2.5, 7, 8)
    ]


def test_no_samples():
    for source in blob(), blob(sampled([], [])), blob(evented("")):
        assert value(f"SELECT total FROM profiles({source})") == 0
        assert rows(f"SELECT * FROM nodes({source})") == []


def test_joined_files_under_a_title(write):
    first, second = (json.dumps(document(sampled([[0]], [weight]))) for weight in (1, 2))
    write("p", f"$ cat *.json\n{first}\n{second}\n$ ")
    assert rows("SELECT profile, total FROM profiles('p')") == [("p#1", 1), ("p#2", 2)]


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        (sampled([[3]], [1]), 'frame 3 is not in "shared"'),
        (sampled([[-1]], [1]), 'frame -1 is not in "shared"'),
        (sampled([[0], [0]], [1]), 'not as many "weights"'),
        (sampled([[0]], [float("nan")]), "NaN"),
        (sampled([[0]], ["many"]), "text where a number belongs"),
        (sampled([[0], [0]], [1e308, 1e308]), "overflow"),
        ({"type": "other"}, "neither"),
        ({**evented("+a0 -a1"), "samples": [[0]], "weights": [1]}, "both"),
        ({"events": [{"type": "O", "frame": 0}]}, "an event lacks"),
        (evented("+a5 -a4"), "earlier than the one before"),
        (evented("+a0 -b1"), "frame 1 is closed, but is not open"),
        (evented("+a0 +b1 -a2 -b3"), "frame 1 stays open after its caller"),
    ],
)
def test_damage_is_an_error(profile, words):
    assert words in error(f"SELECT * FROM nodes({blob(profile)})")


def test_every_cut_is_an_error(write):
    whole = PY_SPY.read_bytes().rstrip()
    sizes = range(whole.index(b"[[") + 1, len(whole), 7)
    for size in sizes:
        write(f"cuts/{size}", whole[:size])
    assert rows("SELECT severity, count(*) FROM problems('cuts') GROUP BY 1") == [
        ("error", len(sizes))
    ]


def test_deep_stacks_and_a_long_name(write):
    depth = 100_000
    opens = [f"+a{at}" for at in range(depth)]
    profiles = evented(" ".join(opens + [f"-a{depth}"] * depth)), sampled([[0] * depth], [1])
    write("p", json.dumps(document(*profiles, frames=[{"name": "n" * 10_000_000}])))
    assert value("SELECT max(depth) FROM samples('p')") == depth
    assert rows("SELECT length(name), total FROM nodes('p')") == [(10_000_000, depth + 1)]


def test_austins_measures_of_one_thread_are_not_added():
    source = blob(
        sampled([[0], [1]], [2000, 5000], "microseconds", name="Wall time profile for 4:0:9"),
        sampled([[0]], [2000], "microseconds", name="CPU time profile for 4:0:9"),
        sampled([[0]], [64], "bytes", name="Memory allocation profile for 4:0:9"),
        sampled([[0]], [16], "bytes", name="Memory deallocation profile for 4:0:9"),
        sampled([[2]], [1000], "microseconds", name="CPU time profile for 4:0:10"),
    )
    assert rows(f"SELECT metric, unit, total, is_default FROM metrics({source})") == [
        ("wall", "ms", 7, 0),
        ("cpu", "ms", 3, 1),
        ("allocated", "bytes", 64, 0),
        ("freed", "bytes", 16, 0),
    ]
    assert rows(f"SELECT thread, value FROM samples({source})") == [("4:0:9", 2), ("4:0:10", 1)]


def test_memory_is_written_as_bytes():
    written = json.loads(value("SELECT prof_speedscope('a', 3, 'unit=kB')"))["profiles"][0]
    assert (written["unit"], written["weights"]) == ("bytes", [3 * 1024])
