"""Austin's text and MOJO."""

from collections import Counter

from harness import fixture, quote, results, rows
from mojo_writer import END, event, frame, header, start


def text(mode, *lines):
    body = "".join(line + "\n" for line in lines)
    return quote(f"# austin: 3.7.0\n# mode: {mode}\n\n{body}\n# duration: 2500\n".encode())


def test_full_recording_equals_arithmetic():
    path = fixture("austin/full.austin")
    sums = {"wall": Counter(), "cpu": Counter(), "memory": Counter()}
    for line in path.read_text().splitlines():
        stack, _, numbers = line.rpartition(" ")
        if stack.count(";") > 1:
            time, idle, memory = map(int, numbers.split(","))
            leaf = stack.rpartition(";")[2]
            name = leaf if leaf.startswith(":") else leaf.split(":")[-2]
            sums["wall"][name] += time
            sums["cpu"][name] += 0 if idle else time
            sums["memory"][name] += memory
    for metric, expected in sums.items():
        scale = 1 if metric == "memory" else 1000
        found = rows(
            f"SELECT name, round(sum(self) * {scale}) FROM nodes({quote(path)}, 'metric={metric}')"
            " WHERE self <> 0 GROUP BY name"
        )
        assert dict(found) == {name: cost for name, cost in expected.items() if cost}


def test_recorded_mojo_has_the_programs_sleep():
    path = quote(fixture("austin/full.mojo"))
    nap = "SELECT coalesce(sum(total), 0) FROM nodes({}, 'metric={}') WHERE name = 'nap'"
    [(wall,)], [(cpu,)], ids = results(
        nap.format(path, "wall"),
        nap.format(path, "cpu"),
        f"SELECT DISTINCT pid = tid FROM samples({path})",
    )
    assert cpu < 15 < wall
    assert ids == [(1,)]


def test_frames_threads_and_header():
    source = text(
        "cpu",
        r"P7;T0:8;C:\my app\a.py:main:3;lib.so:ns::run:0;:GC: 1500",
        "P7;T7f00;b.py:old;L12 250",
        "P7;T0:8 250",
    )
    assert results(
        f"SELECT format, metric, total, duration, meta FROM profiles({source})",
        f"SELECT pid, tid, thread, value FROM samples({source})",
        f"SELECT name, file FROM nodes({source}) ORDER BY name",
        f"SELECT name, line FROM lines({source}) WHERE line NOTNULL ORDER BY name",
    ) == [
        [("austin", "cpu", 2, 2.5, '{"austin":"3.7.0","mode":"cpu"}')],
        [(7, 8, "0:8", 1.5), (7, None, "7f00", 0.25), (7, 8, "0:8", 0.25)],
        [(":GC:", None), ("main", r"C:\my app\a.py"), ("ns::run", "lib.so"), ("old", "b.py")],
        [("main", 3), ("old", 12)],
    ]


def test_memory_is_signed():
    source = text("memory", "P1;T1;a.py:f:1 4096", "P1;T1;a.py:g:2 -1024")
    found = rows(f"SELECT stack, value, unit FROM samples({source})")
    assert found == [("f", 4096, "bytes"), ("g", -1024, "bytes")]


def test_mojo_repeats_python_frames_of_the_same_thread():
    cost = event("time", 1000)
    samples = [
        start(1, "a") + frame(1, "a.py", "main", 1) + frame(2, "libc.so", "read", 0) + event("gc"),
        start(1, "b") + frame(3, "<string>", "other", 1) + event("invalid"),
        start(2, "a") + frame(1, "a.py", "child", 1),
        start(1, "a") + event("repeat") + event("kernel", "schedule"),
        start(1, "a") + event("repeat"),
        start(1, "a") + event("reference", 1) + event("task", 5, 0) + event("reference", 3) + cost,
    ]
    source = quote(header() + cost.join(samples) + cost + event("waiter", 5, 6) + END)
    assert rows(f"SELECT pid, tid, stack, value FROM samples({source})") == [
        (1, 10, "main;read;:GC:", 1),
        (1, 11, "other;:INVALID:", 1),
        (2, 10, "child", 1),
        (1, 10, "main;schedule", 1),
        (1, 10, "main", 1),
        (1, 10, "main", 1),
    ]


def test_first_mojo_version_has_no_interpreter_or_columns():
    events = [
        event("stack", 1, "ff"),
        event("string", 2, "a.py"),
        event("frame", 9, 2, 1, 4),
        event("reference", 9),
        event("memory", -70_000),
    ]
    source = quote(header("memory", version=1) + b"".join(events) + END)
    found = rows(f"SELECT thread, stack, value FROM samples({source})")
    assert found == [("ff", "<unknown>", -70_000)]


def test_text_behind_a_prefix_is_not_taken_for_folded_stacks():
    lines = fixture("austin/wall.austin").read_text().splitlines(keepends=True)
    query = "SELECT format, total, warnings FROM profiles({})"
    plain, *others = results(
        *(
            query.format(quote("".join(prefix + line for line in lines).encode()))
            for prefix in ("", "    ", "> ", "web_1  | ")
        )
    )
    assert others == [plain] * 3
    numbered = "".join(f"[{n}] {line}" for n, line in enumerate(lines))
    assert rows(query.format(quote(numbered.encode()))) == plain
