"""prof_folded, prof_pprof, prof_speedscope, prof_dot and prof_bar."""

import gzip
import json
import random
import re
from collections import Counter
from itertools import pairwise

import pytest

from harness import PRELOAD, error, fixtures, quote, results, rows, value
from hostile import NAMES, PLACED, literal, table, visible

STACK_WRITERS = ["prof_folded", "prof_pprof", "prof_speedscope"]
NO_ROWS = "WITH t(stack, value) AS (SELECT 1, 1 WHERE 0)"
MARK = "# folded\n"


def call(writer, options=None):
    more = f", {literal(options)}" if options and writer != "prof_folded" else ""
    return f"{writer}(stack, value{more})"


def source(writer, clause, options=None):
    return f"({clause} SELECT CAST({call(writer, options)} AS BLOB) FROM t)"


def written(writer, stacks, options=None):
    return bytes.fromhex(value(f"SELECT hex({source(writer, table(stacks), options)})"))


def read_back(writer, stacks, options=None):
    return rows(f"SELECT stack, value FROM samples({source(writer, table(stacks), options)})")


def failure(writer, stacks, options=None):
    return error(f"SELECT {source(writer, table(stacks), options)}")


@pytest.mark.parametrize("writer", STACK_WRITERS)
class TestEveryStackWriter:
    def test_equal_stacks_are_summed_and_sorted(self, writer):
        stacks = [("b;c", 1), ("a", 2), ("b;c", 4), ("b", 0), ("a;;c;", 3)]
        assert read_back(writer, stacks) == [("a", 2), ("a;c", 3), ("b", 0), ("b;c", 5)]

    def test_stacks_that_start_alike_are_told_apart(self, writer):
        choose = random.Random(1)
        frames = ["", "a", "aa", "ab", "a" * 7, "a" * 8, "a" * 31, "a" * 32, "a" * 31 + "b"]
        stacks, expected, stack = [], Counter(), []
        for _ in range(400):
            stack = stack[: choose.randrange(6)] + choose.choices(frames, k=choose.randrange(3))
            stacks.append((";".join(stack), 1))
            expected[";".join(filter(None, stack))] += 1
        assert dict(read_back(writer, stacks)) == expected

    def test_a_null_value_is_left_out_and_a_null_stack_has_no_frames(self, writer):
        blob = source(writer, table([("a", None), (None, 2), ("", 3), ("b", 1)]))
        assert rows(f"SELECT depth, value FROM samples({blob})") == [(0, 5), (1, 1)]

    def test_no_rows_are_an_empty_profile(self, writer):
        blob = source(writer, NO_ROWS)
        assert rows(f"SELECT 'prof_' || format, warnings FROM profiles({blob})") == [(writer, 0)]
        assert rows(f"SELECT * FROM samples({blob})") == []

    def test_the_order_of_rows_does_not_show(self, writer):
        stacks = [(f"{a};{b}", i) for i, (a, b) in enumerate(pairwise(NAMES))]
        assert written(writer, stacks) == written(writer, stacks[::-1])

    def test_a_frame_keeps_its_file_and_line(self, writer):
        blob = source(writer, table([("run (app.py:3);run (app.py:9);f (int)", 1)]))
        assert rows(f"SELECT name, file, line FROM frames({blob}) ORDER BY depth") == [
            ("run", "app.py", 3),
            ("run", "app.py", 9),
            ("f (int)", None, None),
        ]
        assert value(f"SELECT count(*) FROM nodes({blob})") == 2

    def test_bytes_that_are_not_utf8(self, writer):
        assert read_back(writer, [(b"caf\xe9;a\0b", 1)]) == [("café;a\ufffdb", 1)]

    def test_a_very_deep_stack(self, writer):
        depth = 10_000 if PRELOAD else 100_000
        clause = f"""WITH t(stack, value) AS (SELECT group_concat('f' || (value % {depth // 2}), ';'), 7
                                              FROM generate_series(1, {depth}))"""
        blob = source(writer, clause)
        assert results(
            f"SELECT depth, name, value FROM samples({blob})",
            f"SELECT count(*), min(total), max(total) FROM nodes({blob})",
        ) == [[(depth, "f0", 7)], [(depth // 2, 7, 7)]]

    def test_groups_are_written_apart(self, writer):
        clause = table([("a", 1), ("b", 2), ("a", 4)])
        groups = f"SELECT CAST({call(writer)} AS BLOB) AS file FROM t GROUP BY stack"
        found = rows(f"{clause} SELECT name, self FROM ({groups}) AS g, nodes(g.file) ORDER BY 1")
        assert found == [("a", 5), ("b", 2)]

    def test_values_must_be_finite_numbers(self, writer):
        assert "'a' is not a finite number" in failure(writer, [(1, "a")])
        assert "overflow" in failure(writer, [("a", 1e308), ("a", 1e308)])


def random_value(generator, writer):
    """Sums of these are exact in any order."""
    size = generator.choice([0, 1, generator.randrange(1000), generator.randrange(2**40)])
    sign = 1 if writer == "prof_speedscope" else generator.choice([1, 1, -1])
    return sign * (size if writer == "prof_pprof" else size / generator.choice([1, 1, 8]))


def random_stacks(generator, writer):
    frames = generator.sample([*NAMES, *PLACED], generator.choice([1, 2, 3, 8, 30]))
    shallowest, deepest = generator.choice([(1, 1), (0, 2), (1, 3), (2, 9)])
    return [
        (
            generator.choices(frames, k=generator.randint(shallowest, deepest)),
            random_value(generator, writer),
        )
        for _ in range(generator.choice([1, 2, 4, 12, 40]))
    ]


def check_round_trips(writer, cases):
    spell = visible if writer == "prof_folded" else str
    statements = ["CREATE TABLE files(file)"]
    for stacks in cases:
        clause = table([(";".join(frames), cost) for frames, cost in stacks])
        statements += [
            f"REPLACE INTO files(rowid, file) VALUES (1, {source(writer, clause)})",
            "SELECT 'prof_' || format, warnings FROM files, profiles(file)",
            "SELECT stack, value FROM files, samples(files.file, 'names=full')",
            "SELECT name, n.file, self, total FROM files, nodes(files.file) AS n",
        ]
    answers = results(*statements)[1:]
    for i, stacks in enumerate(cases):
        _, header, samples, nodes = answers[4 * i : 4 * i + 4]
        merged, own, total = Counter(), Counter(), Counter()
        for frames, cost in stacks:
            functions = [PLACED.get(frame, (spell(frame), None)) for frame in frames]
            merged[spell(";".join(frames))] += cost
            own.update(dict.fromkeys(functions[-1:], cost))
            total.update(dict.fromkeys(functions, cost))
        assert header == [(writer, 0)], stacks
        assert sorted((stack or "", cost) for stack, cost in samples) == sorted(merged.items())
        assert Counter(nodes) == Counter((*key, own[key], total[key]) for key in total), stacks


@pytest.mark.parametrize("writer", STACK_WRITERS)
@pytest.mark.parametrize("seed", range(1 if PRELOAD else 3))
def test_random_stacks_read_back(writer, seed):
    generator = random.Random(seed)
    check_round_trips(writer, [random_stacks(generator, writer) for _ in range(200)])


@pytest.mark.parametrize("writer", STACK_WRITERS)
def test_each_hostile_name_reads_back_in_each_place(writer):
    cases = []
    for name in NAMES:
        cases.append([([name], 1)])
        cases.append([([name, leaf], 2) for leaf in "abcd"])
        cases.append([([root, name], 3) for root in "abcd"])
        cases.append([([name], 4), *((["main", leaf], 5) for leaf in "abcd")])
    check_round_trips(writer, cases)


def stack_fixtures():
    formats = rows("SELECT format FROM formats WHERE has_stacks")
    return [path for (name,) in formats for path in sorted(fixtures(name).glob("*"))]


@pytest.mark.parametrize("writer", STACK_WRITERS)
def test_every_stack_fixture_reads_back(writer):
    paths = stack_fixtures()
    assert len(paths) > 20
    statements = []
    for path in paths:
        original = f"samples({quote(path)}, 'names=full')"
        options = "" if writer == "prof_folded" else ", 'unit=' || unit"
        statements += [
            f"""CREATE TABLE t AS
                SELECT CAST({writer}(stack, value{options}) AS BLOB) AS copy FROM {original}""",
            f"SELECT stack, sum(value) FROM {original} WHERE value NOT NULL GROUP BY 1",
            "SELECT stack, sum(value) FROM t, samples(copy, 'names=full') GROUP BY 1",
            "SELECT warnings FROM t, profiles(copy)",
            f"""SELECT replace(name, ';', ':'), sum(self) FROM nodes({quote(path)})
                WHERE self GROUP BY 1""",
            "SELECT name, sum(self) FROM t, nodes(copy) WHERE self GROUP BY 1",
            "DROP TABLE t",
        ]
    answers = results(*statements)
    for i, path in enumerate(paths):
        _, before, after, warnings, before_self, after_self, _ = answers[7 * i : 7 * i + 7]
        assert warnings == [(0,)], path
        # pprof has whole nanoseconds.
        assert dict(after) == pytest.approx(dict(before), rel=1e-12, abs=1e-6), path
        assert dict(after_self) == pytest.approx(dict(before_self), rel=1e-12, abs=1e-5), path


class TestFolded:
    @pytest.mark.parametrize(
        "text",
        [
            "main;a 1\nmain;b -2.5\n",
            "main 1\nmain;a 2\n",
            "<module> (app.py:1);run (app.py:3) 1\n",
        ],
    )
    def test_plain_text_has_no_mark(self, text):
        lines = [line.rsplit(" ", 1) for line in text.splitlines()]
        stacks = [(stack, float(count)) for stack, count in lines]
        assert written("prof_folded", stacks).decode() == text

    @pytest.mark.parametrize(
        "stacks",
        [
            ["body of loop"],
            ["main;worker 2"],
            ["a", "b"],
            ["main;a", "zeal"],
            ["PERFILE2;a"],
            ["main;a&amp;b"],
            ["main;no\u00a0break"],
            ["> a;b", "> a;c", "> a;d"],
            ["a long first line", "main;a", "main;b"],
            ["$ run", "main;a", "main;b"],
        ],
    )
    def test_what_would_be_misread_has_the_mark(self, stacks):
        text = written("prof_folded", [(stack, 1) for stack in stacks]).decode()
        assert text == MARK + "".join(f"{stack} 1\n" for stack in stacks)

    def test_no_rows_are_the_mark_alone(self):
        assert value(f"{NO_ROWS} SELECT prof_folded(stack, value) FROM t") == MARK

    def test_control_characters_become_pictures(self):
        assert written("prof_folded", [("a\nb;c\r\x1b", 1)]).decode() == MARK + "a␊b;c␍␛ 1\n"

    def test_an_empty_frame_shields_spaces_and_comments(self):
        text = written("prof_folded", [("# a;b", 1), ("c;d ", 2), ("e;f", 3)]).decode()
        assert text == MARK + ";# a;b 1\nc;d ; 2\ne;f 3\n"

    def test_a_name_far_down_can_need_the_mark(self):
        stacks = [(f"main;function_{i:05}_{'x' * 100}", 1) for i in range(3000)]
        stacks.append(("main;z&lt;b", 1))
        assert read_back("prof_folded", stacks) == stacks

    def test_values_are_exact(self):
        costs = [0.1 + 0.2, 2.0**53, -(2.0**-20), 2.0**70]
        text = written("prof_folded", [(f"a;f{i}", cost) for i, cost in enumerate(costs)])
        assert [float(line.split()[1]) for line in text.splitlines()] == costs


class TestPprof:
    def test_the_bytes_are_those_of_the_specification(self):
        packed = written("prof_pprof", [("f (a.c:7)", 300)])
        assert packed[4:8] == bytes(4)  # gzip's time
        assert gzip.decompress(packed) == (
            bytes.fromhex("0a04 0801 1002")  # the sample type
            + bytes.fromhex("1206 0a0101 10ac02")  # a sample
            + bytes.fromhex("2a06 0801 1003 2004")  # a function
            + bytes.fromhex("2208 0801 2204 0801 1007")  # a location
            + b"\x32\x00\x32\x07samples\x32\x05count\x32\x01f\x32\x03a.c"
        )

    @pytest.mark.parametrize(
        ("options", "cost", "expected"),
        [
            (None, 3, ("samples", "samples", 3)),
            ("unit=ms", 1.234567, ("time", "ms", 1.234567)),
            ("unit=ms", -0.0000026, ("time", "ms", -0.000003)),
            ("unit=s metric=wall", 0.5, ("wall", "ms", 500)),
            ("unit=us", 1500, ("time", "ms", 1.5)),
            ("unit=bytes", 2**53, ("bytes", "bytes", 2**53)),
            ("unit=count metric=cycles", -4, ("cycles", "count", -4)),
            ('metric="lock waits"', 2, ("lock waits", "samples", 2)),
        ],
    )
    def test_units_and_metrics(self, options, cost, expected):
        blob = source("prof_pprof", table([("a", cost)]), options)
        assert rows(f"SELECT metric, unit, total FROM profiles({blob})") == [expected]

    @pytest.mark.parametrize("cost", [0.5, -1.25, 1e-09, 1000000000.25])
    def test_a_fraction_is_an_error(self, cost):
        message = failure("prof_pprof", [("a", cost)], "unit=bytes")
        assert f"the value {cost}, but pprof holds only whole numbers" in message

    def test_fractions_may_add_up_to_a_whole(self):
        assert read_back("prof_pprof", [("a", 0.1)] * 10) == [("a", 1)]

    def test_more_than_64_bits_is_an_error(self):
        assert "64 bits" in failure("prof_pprof", [("a", 5e18), ("b", -5e18)])
        assert "64 bits" in failure("prof_pprof", [("a", 1e305)], "unit=ms")

    def test_bad_options(self):
        assert "unit, metric" in failure("prof_pprof", [("a", 1)], "title=x")
        clause = table([("a", 1, "unit=ms"), ("b", 1, "unit=bytes")], "a, b, c")
        assert "options differ" in error(f"{clause} SELECT prof_pprof(a, b, c) FROM t")


class TestSpeedscope:
    def test_the_document(self):
        stacks = [("main;f (a.c:7)", 1.5), ("main", 2)]
        document = json.loads(written("prof_speedscope", stacks, 'unit=ms title="A ""B"" \\"'))
        assert document["name"] == 'A "B" \\'
        assert document["shared"] == {
            "frames": [{"name": "main"}, {"name": "f", "file": "a.c", "line": 7}]
        }
        assert document["profiles"] == [
            {
                "type": "sampled",
                "name": 'A "B" \\',
                "unit": "milliseconds",
                "startValue": 0,
                "endValue": 3.5,
                "samples": [[0], [0, 1]],
                "weights": [2, 1.5],
            }
        ]

    @pytest.mark.parametrize(
        ("unit", "expected"),
        [
            ("ms", ("ms", 8)),
            ("seconds", ("ms", 8000)),
            ("us", ("ms", 0.008)),
            ("bytes", ("bytes", 8)),
            ("cycles", ("samples", 8)),
        ],
    )
    def test_units(self, unit, expected):
        blob = source("prof_speedscope", table([("a", 8)]), f"unit={unit}")
        assert rows(f"SELECT unit, total FROM profiles({blob})") == [expected]

    def test_what_speedscope_cannot_open_is_an_error(self):
        assert "negative" in failure("prof_speedscope", [("a", -1)])
        assert "overflow" in failure("prof_speedscope", [("a", 1e308), ("b", 1e308)])


def dot(calls, options=None):
    return value(f"{table(calls, 'a, b, c')} SELECT prof_dot(a, b, c, {literal(options)}) FROM t")


def labels(graph):
    return dict(re.findall(r'^  (n\d+) \[label="(.*)"\];$', graph, re.MULTILINE))


def edges(graph, attribute):
    names = labels(graph)
    found = {}
    for caller, callee, rest in re.findall(r"^  (n\d+) -> (n\d+)(.*);$", graph, re.MULTILINE):
        match = re.search(rf'\b{attribute}="? ?([^",]*)', rest)
        found[names[caller], names[callee]] = match and match[1]
    return found


class TestDot:
    def test_repeated_edges_are_summed_shown_and_drawn(self):
        graph = dot([("a", "b", 6), ("b", "b", 2), ("a", "b", 4), ("b", "a", -5)], "unit=ms")
        ends = [("a", "b"), ("b", "a"), ("b", "b")]
        for attribute, expected in [
            ("label", ["10 ms", "-5 ms", "2 ms"]),
            ("penwidth", ["6.00", "3.50", "2.00"]),
        ]:
            assert edges(graph, attribute) == dict(zip(ends, expected, strict=True))

    @pytest.mark.parametrize(
        ("cost", "shown"),
        [(0, "0"), (0.1 + 0.2, "0.3"), (1234.567, "1234.57"), (99.999, "100")]
        + [(-0.0012345, "-0.00123"), (1e-20, "1e-20"), (1e300, "1e+300")],
    )
    def test_numbers(self, cost, shown):
        assert edges(dot([("a", "b", cost)]), "label") == {("a", "b"): shown}

    def test_nulls(self):
        calls = [
            ("a", "b", None),
            (None, "c", 1),
            ("b", "a", None),
            ("b", "a", 2),
            ("b", "a", None),
        ]
        graph = dot(calls)
        assert list(labels(graph).values()) == ["a", "b", "c"]
        assert edges(graph, "label") == {("a", "b"): None, ("b", "a"): "2"}

    def test_names_stay_text(self):
        graph = dot([('"];\\N&lt;\n', b"caf\xe9 (a.c:7)", 1)], 'title="<""T"">"')
        assert list(labels(graph).values()) == [r"\"];\\N&amp;lt;␊", r"café\na.c:7"]
        assert r'label="<\"T\">"' in graph

    def test_the_order_of_rows_does_not_show(self):
        calls = [(a, b, i) for i, (a, b) in enumerate(pairwise(NAMES))]
        assert dot(calls) == dot(calls[::-1])

    def test_no_rows_are_an_empty_graph(self):
        graph = value("SELECT prof_dot(1, 2, 3) WHERE 0")
        assert (graph[:7], graph[-2:], labels(graph)) == ("digraph", "}\n", {})

    def test_an_overflow_is_an_error(self):
        clause = table([("a", "b", 1e308)] * 2, "a, b, c")
        assert "overflow" in error(f"{clause} SELECT prof_dot(a, b, c) FROM t")


class TestBar:
    @pytest.mark.parametrize(
        ("arguments", "expected"),
        [
            ("100", "█" * 20),
            ("52.5", "█" * 10 + "▌"),
            ("'50', 4", "██"),
            ("0", ""),
            ("-5", ""),
            ("250, 3", "███"),
            ("9e999, 3.9", "███"),
            ("50, 0", ""),
            ("100, 10000", "█" * 10000),
            ("NULL", None),
            ("NULL, 5", None),
            ("50, NULL", None),
        ],
        ids=lambda item: str(item)[:12],
    )
    def test_bars(self, arguments, expected):
        assert value(f"SELECT prof_bar({arguments})") == expected

    def test_each_eighth(self):
        bars = ", ".join(f"prof_bar({eighths * 12.5}, 1)" for eighths in range(1, 9))
        assert rows(f"SELECT {bars}") == [tuple("▏▎▍▌▋▊▉█")]

    @pytest.mark.parametrize("width", ["-1", "10001", "9223372036854775807", "9e999"])
    def test_a_width_out_of_range(self, width):
        assert "from 0 to 10000" in error(f"SELECT prof_bar(50, {width})")

    def test_text_is_an_error(self):
        assert "'main' is not a number" in error("SELECT prof_bar('main')")

    def test_an_untrusted_schema_can_use_it(self):
        bar = value(
            "PRAGMA trusted_schema = OFF",
            "CREATE TABLE t(pct, bar AS (prof_bar(pct, 2)))",
            "INSERT INTO t VALUES (75)",
            "SELECT bar FROM t",
        )
        assert bar == "█▌"


@pytest.mark.parametrize(
    ("call", "end"),
    [
        ("prof_folded(stack, 1)", " 1\n"),
        ("prof_speedscope(stack, 1, options)", "}]}"),
        ("prof_flamegraph(stack, 1, options)", "</svg>\n"),
        ("prof_dot(stack, stack, 1, options)", "}\n"),
    ],
)
def test_a_nul_does_not_cut_a_result_short(call, end):
    with_nul = table([("a\0b;c", "title=t\0u unit=v\0w")], "stack, options")
    assert rows(f"{with_nul} SELECT substr({call}, -{len(end)}) FROM t") == [(end,)]
