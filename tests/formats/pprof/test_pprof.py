"""pprof's profile.proto. The recorded fixtures' numbers are those of `go tool pprof`."""

import gzip
import json
import random

import pytest

import protobuf
from harness import error, fixtures, quote, results, rows, value
from protobuf import packed, varint

CPU = fixtures("pprof") / "cpu.pb.gz"
HEAP = fixtures("pprof") / "heap.pb.gz"
STRINGS = ["", "samples", "count", "cpu", "nanoseconds", "main", "load", "parse", "a.go", "/bin/a"]
STRINGS += ["job", 'say "hi"', "size", "bytes", "pid", "thread id", "thread", "_Z4loadv"]


def field(number, content):
    """An integer, a message, or a string by its index in STRINGS."""
    return protobuf.field(number, STRINGS.index(content) if isinstance(content, str) else content)


def message(number, *contents):
    """The contents are fields 1, 2, ...; a list is a repeated field that is not packed."""
    lists = [item if isinstance(item, list) else [item] for item in contents]
    return field(number, b"".join(field(n, x) for n, xs in enumerate(lists, 1) for x in xs if x))


def sample(locations, values, *labels):
    body = field(1, packed(locations)) + field(2, packed(values))
    return field(2, body + b"".join(message(3, *label) for label in labels))


def location(location_id, *lines, mapping=1, address=0):
    encoded = [field(1, function) + field(2, line) for function, line in lines]
    return message(4, location_id, mapping, address, encoded)


def parts(**changes):
    """main > load > parse (inlined) three times, and main once."""
    return {
        "types": [message(1, "samples", "count"), message(1, "cpu", "nanoseconds")],
        "samples": [sample([2, 1], [3, 30_000_000]), sample([1], [1, 10_000_000])],
        "mappings": [message(3, 1, 0, 0, 0, "/bin/a")],
        "locations": [location(1, (1, 5)), location(2, (3, 31), (2, 21))],
        "functions": [
            message(5, 1, "main", "main", "a.go", 4),
            message(5, 2, "load", "_Z4loadv", "a.go", 20),
            message(5, 3, "parse"),
        ],
        "strings": [field(6, string.encode()) for string in STRINGS],
        **changes,
    }


def encode(**changes):
    return b"".join(record for records in parts(**changes).values() for record in records)


def blob(**changes):
    return quote(encode(**changes))


COSTS = [("load", 0, 30), ("main", 10, 40), ("parse", 30, 30)]


def costs(source):
    return rows(f"SELECT name, self, total FROM nodes({source}) ORDER BY name")


def test_go_cpu_profile():
    header, nodes, jobs, inlined = results(
        f"SELECT format, metric, unit, total, samples, round(duration, 2), meta ->> 'period' "
        f"FROM profiles({quote(CPU)})",
        f"SELECT name, self, total FROM nodes({quote(CPU)}) ORDER BY self DESC LIMIT 3",
        f"SELECT labels ->> 'job', sum(value) FROM samples({quote(CPU)}) GROUP BY 1",
        f"SELECT DISTINCT name FROM frames({quote(CPU)}) WHERE inlined",
    )
    assert header == [("pprof", "cpu", "ms", 510, 51, 702.75, 10_000_000)]
    assert nodes == [("main.fib", 220, 220), ("main.mix", 180, 190), ("main.spin", 100, 290)]
    assert jobs == [("fib", 220), ("spin", 290)]
    assert inlined == [("main.mix",)]


def test_go_heap_profile():
    assert rows(f"SELECT metric, unit, total, samples FROM profiles({quote(HEAP)})") == [
        ("inuse_space", "bytes", 104544, None)
    ]
    assert rows(
        f"SELECT m.metric, n.self FROM metrics({quote(HEAP)}) m, "
        f"nodes(m.profile, 'metric=' || m.metric) n WHERE n.name = 'main.allocate' ORDER BY 1"
    ) == [
        ("alloc_objects", 100),
        ("alloc_space", 100 * 4096),
        ("inuse_objects", 25),
        ("inuse_space", 25 * 4096),
    ]


def test_functions_frames_and_counts():
    nodes, frames, samples, metrics = results(
        f"SELECT name, file, line, module, extra FROM nodes({blob()}) ORDER BY name",
        f"SELECT name, line, inlined FROM frames({blob()}) ORDER BY sample_id, depth",
        f"SELECT stack, value, count, labels FROM samples({blob()})",
        f"SELECT metric, unit, total, is_default FROM metrics({blob()})",
    )
    assert nodes == [
        ("load", "a.go", 20, "/bin/a", '{"system_name":"_Z4loadv"}'),
        ("main", "a.go", 4, "/bin/a", None),
        ("parse", None, None, "/bin/a", None),
    ]
    assert frames == [("main", 5, 0), ("load", 21, 0), ("parse", 31, 1), ("main", 5, 0)]
    assert samples == [("main;load;parse", 30, 3, None), ("main", 10, 1, None)]
    assert metrics == [("samples", "samples", 4, 0), ("cpu", "ms", 40, 1)]


@pytest.mark.parametrize("seed", range(12))
def test_fields_in_any_order(seed):
    queues = list(parts().values())
    turns = [queue for queue in queues for _ in queue]
    random.Random(seed).shuffle(turns)
    assert costs(quote(b"".join(queue.pop(0) for queue in turns))) == COSTS


@pytest.mark.parametrize("first", ["samples", "strings"])
def test_sample_types_far_from_the_start(write, first):
    records = parts()
    records["samples"] += [sample([1], [0, 0])] * 20_000
    records["strings"] += [field(6, b"x" * 100_000)]
    write("p", b"".join(records.pop(first)) + b"".join(map(b"".join, records.values())))
    assert costs("'p'") == COSTS


def test_unpacked_and_unknown_fields():
    unknown = field(99, b"new") + varint(98 << 3 | 1) + bytes(8) + varint(97 << 3 | 5) + bytes(4)
    first = field(1, 2) + field(2, 3) + unknown + field(1, packed([1])) + field(2, 30_000_000)
    assert costs(blob(samples=[unknown, field(2, first), message(2, 1, [1, 10_000_000])])) == COSTS


@pytest.mark.parametrize("large", [200, 20_000, 3_000_000, 2**64 - 1])
def test_sparse_ids(large):
    source = blob(
        samples=[sample([large, 1], [3, 30_000_000]), sample([1], [1, 10_000_000])],
        locations=[location(large, (3, 31), (2, 21)), location(1, (1, 5))],
    )
    assert costs(source) == COSTS


def test_many_samples_keep_their_stacks_and_labels():
    choose = random.Random(1)
    names = {1: "main", 2: "load;parse"}
    stacks = [choose.choices([1, 2], k=choose.randrange(14)) for _ in range(4000)]
    samples = [
        sample(ids, [1, number * 1_000_000], *[("size", 0, number)] * (number % 3 == 0))
        for number, ids in enumerate(stacks, 1)
    ]
    assert rows(
        f"SELECT stack, value, labels ->> 'size' FROM samples({blob(samples=samples)})"
    ) == [
        (";".join(names[i] for i in reversed(ids)), number, None if number % 3 else number)
        for number, ids in enumerate(stacks, 1)
    ]


def test_header():
    header = [field(9, 1_700_000_000_123_456_789), field(10, 2_500_000), field(12, 7)]
    header += [message(11, "cpu", "nanoseconds"), field(13, "job"), field(13, packed([0, 5]))]
    header += [field(14, "samples")]
    [(metric, duration, meta)] = rows(
        f"SELECT metric, duration, meta FROM profiles({blob(header=header)})"
    )
    assert (metric, duration) == ("samples", 2.5)
    assert json.loads(meta) == {
        "time_nanos": 1_700_000_000_123_456_789,
        "period": 7,
        "period_type": "cpu",
        "period_unit": "nanoseconds",
        "comments": ["job", "", "main"],
        "mappings": [{"file": "/bin/a"}],
    }


def test_labels():
    labels = [("size", 0, -8, "bytes"), ("job", 'say "hi"'), ("count",), ("size", 0, 16)]
    thread = [("pid", 0, 7), ("thread id", 0, 8), ("thread", "main")]
    source = blob(
        samples=[sample([1], [1, 1], *labels), sample([1], [1, 1]), sample([], [1, 1], *thread)]
    )
    samples, units = results(
        f"SELECT labels, pid, tid, thread, depth FROM samples({source})",
        f"SELECT meta ->> '$.label_units.size' FROM profiles({source})",
    )
    assert samples == [
        ('{"count":0,"job":"say \\"hi\\"","size":[-8,16]}', None, None, None, 1),
        (None, None, None, None, 1),
        ('{"pid":7,"thread":"main","thread id":8}', 7, 8, "main", 0),
    ]
    assert units == [("bytes",)]


def test_negative_values():
    source = blob(samples=[sample([2], [3, 3_000_000]), sample([1], [-1, -1_000_000])])
    assert rows(f"SELECT self, self_pct FROM nodes({source}) WHERE name = 'main'") == [(-1, -25)]


def test_missing_symbols():
    source = blob(
        locations=[location(1, address=0xAB), location(2, (1, 0), (2, 0), address=0xCD)],
        functions=[message(5, 1, 0, "_Z4loadv"), message(5, 2)],
    )
    assert rows(f"SELECT stack FROM samples({source})") == [("0xab;0xcd;_Z4loadv",), ("0xab",)]


def test_repeated_sample_types():
    source = blob(types=[message(1, "cpu", "count"), message(1, "cpu", "nanoseconds")])
    assert rows(f"SELECT metric, total FROM metrics({source})") == [("cpu", 4), ("cpu#2", 40)]


def test_no_samples():
    assert rows(f"SELECT total, samples FROM profiles({blob(samples=[])})") == [(0, 0)]
    assert costs(blob(samples=[])) == []


def dropping(drop, keep="", strings=STRINGS):
    return {
        "strings": [field(6, string.encode()) for string in [*strings, drop, keep]],
        "header": [field(7, len(strings)), field(8, len(strings) + 1)],
    }


@pytest.mark.parametrize(
    ("drop", "keep", "expected"),
    [
        ("load", "", [("main", 40, 40)]),
        ("x|pa.*", "", [("load", 30, 30), ("main", 10, 40)]),
        ("load|parse", "l.*", [("load", 30, 30), ("main", 10, 40)]),
        ("(?i)LOAD", r"\d", [("main", 40, 40)]),
        ("load", r"\w+", COSTS),
        ("oa", "", COSTS),
        ("main", "", COSTS),
        (".*", "", COSTS),
    ],
)
def test_drop_frames(drop, keep, expected):
    assert costs(f"{blob(**dropping(drop, keep))}, 'strict=1'") == expected


@pytest.mark.parametrize(
    ("name", "drop"),
    [
        ("λ", "."),
        pytest.param("f" * 5000, "f+", id="long"),
        ("operator new[](unsigned long)", r"operator new(\[\])?"),
        (".(anonymous namespace)::F::operator()(int)", r".*\)::F::operator\(\)"),
    ],
)
def test_drop_frames_ignores_arguments(name, drop):
    strings = [name if string == "load" else string for string in STRINGS]
    assert costs(blob(**dropping(drop, strings=strings))) == [("main", 40, 40)]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"mappings": []}, "mapping 1"),
        (dropping("[load"), "drop_frames"),
        (dropping("load", "*"), "keep_frames"),
        (dropping("((lo){999}){999}"), "too large"),
    ],
)
def test_warnings(changes, words):
    [(severity, text)] = rows(f"SELECT severity, message FROM problems({blob(**changes)})")
    assert severity == "warning"
    assert words in text
    assert costs(blob(**changes)) == COSTS


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"samples": [sample([9], [1, 1])]}, ":12: a sample has location 9, which is missing"),
        ({"samples": [sample([1], [1])]}, "1 values, for 2 sample types"),
        ({"samples": [sample([1], [1, 1]), sample([1], [1])]}, "a sample has 1 values"),
        ({"samples": [sample([1], [1, 1], (99,))]}, "string 99"),
        ({"functions": []}, "a location is in function"),
        ({"more": [location(2)]}, "two locations have the id 2"),
        ({"more": [message(5, 0, "main")]}, "a function has no id"),
        ({"more": [field(9, 1), field(9, 2)]}, "a second profile"),
        ({"more": [field(4, 1)]}, "wrong type"),
        ({"more": [field(2, field(1, b"\x81") + field(1, 1))]}, "malformed"),
        ({"more": [b"\x48" + b"\xff" * 10 + b"\x01"]}, "malformed"),
        ({"more": [b"\x12" + varint(2**40)]}, "limit of 64 MiB"),
        ({"strings": [field(6, b"x")]}, "does not start with the empty string"),
        ({"strings": []}, "without a string table"),
    ],
)
def test_damage_is_an_error(changes, words):
    assert words in error(f"SELECT * FROM nodes({blob(**changes)})")


def test_every_cut_is_an_error(write):
    whole = gzip.decompress(CPU.read_bytes())
    for size in range(32, len(whole)):
        write(f"cuts/{size}", whole[:size])
    assert rows("SELECT severity, count(*) FROM problems('cuts') GROUP BY 1") == [
        ("error", len(whole) - 32)
    ]


def test_changed_bytes_give_an_error_or_a_profile(write):
    whole = gzip.decompress(HEAP.read_bytes())
    chance = random.Random(1)
    for i in range(1000):
        changed = bytearray(whole)
        changed[chance.randrange(len(whole))] = chance.randrange(256)
        write(f"changed/{i}", bytes(changed))
    read, refused = results(
        "SELECT count(*) FROM profiles('changed', 'on_error=skip') WHERE json_valid(meta)",
        "SELECT count(*) FROM problems('changed') WHERE severity <> 'warning'",
    )
    assert read[0][0] + refused[0][0] == 1000


@pytest.mark.parametrize(
    "content",
    [
        b"\n\x02hi\n\x02hi\n\x02hi\n\x02hi",
        b"\n" * 100_000,
        b"HH" * 100_000,
        field(1, field(8, 1) + field(11, b"packet")) * 9,
        field(1, 7) + field(2, b"exporter"),
        "2\n3\n".encode("utf-16-le"),
    ],
    ids=range(6),
)
def test_other_content_is_not_taken_for_pprof(write, content):
    write("other", content)
    assert "not a profile in any known format" in error("SELECT * FROM nodes('other')")


def test_deep_stack_and_long_name(write):
    strings = [field(6, (b"n" * 10_000_000 if s == "main" else s.encode())) for s in STRINGS]
    write("p", encode(samples=[sample([1] * 100_000, [1, 1])], strings=strings))
    assert value("SELECT depth FROM samples('p')") == 100_000
    assert value("SELECT length(name) FROM nodes('p')") == 10_000_000


@pytest.mark.parametrize(
    ("written", "unit", "size"),
    [
        ("Nanoseconds", "ms", 1e-6),
        ("MS", "ms", 1),
        ("hrs", "ms", 3_600_000),
        ("B", "bytes", 1),
        ("byte", "bytes", 1),
        ("kilobytes", "bytes", 1024),
        ("MB", "bytes", 1024**2),
        ("GiB", "bytes", 1024**3),
        ("bs", "bs", 1),
        ("widgets", "widgets", 1),
    ],
)
def test_units(written, unit, size):
    strings = [field(6, text.replace("nanoseconds", written).encode()) for text in STRINGS]
    found = rows(f"SELECT unit, total FROM profiles({blob(strings=strings)})")
    assert found == [(unit, pytest.approx(40_000_000 * size))]
