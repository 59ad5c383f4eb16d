"""Racket's profile->json, as JSON and as a printed #hash."""

import json

import pytest

from harness import PRELOAD, error, quote, results, rows, value


def edge(caller, callee, total, caller_time, callee_time):
    return {
        "caller": caller,
        "callee": callee,
        "total": total,
        "caller_time": caller_time,
        "callee_time": callee_time,
    }


def example():
    """Four samples of 25 ms: one in main, and three in main > loop > loop."""
    edges = [
        edge(0, 1, 100, 100, 100),
        edge(1, 2, 75, 37.5, 75),
        edge(2, 2, 75, 37.5, 37.5),
        edge(1, 0, 25, 25, 25),
        edge(2, 0, 75, 75, 37.5),
    ]
    functions = [(False, False, 0, 100), ("main", "a.rkt:3:0", 25, 100), ("loop", False, 75, 75)]
    nodes = [
        {
            "callees": [dict(e) for e in edges if e["caller"] == position],
            "callers": [dict(e) for e in edges if e["callee"] == position],
            "id": name,
            "src": source,
            "self": own,
            "total": total,
            "thread_ids": [1, 0],
        }
        for position, (name, source, own, total) in enumerate(functions)
    ]
    return {
        "cpu_time": 110,
        "nodes": nodes,
        "sample_number": 4,
        "thread_times": [{"id": 1, "time": 25}, {"id": 0, "time": 75}],
        "total_time": 100,
    }


def printed(datum, mark="#hash", space=" "):
    """As Racket's `write` would have it."""
    if isinstance(datum, dict):
        pairs = (f"({k}{space}.{space}{printed(v, mark, space)})" for k, v in datum.items())
        return f"{mark}({space.join(pairs)})"
    if isinstance(datum, list):
        return f"({space.join(printed(item, mark, space) for item in datum)})"
    return "#f" if datum is False else json.dumps(datum, ensure_ascii=False)


def blob(text):
    return quote(text.encode())


both_forms = pytest.mark.parametrize("write", [json.dumps, printed], ids=["json", "hash"])

SPELLINGS = {
    "json": json.dumps,
    "indented": lambda p: json.dumps(p, indent=2),
    "keys reversed": lambda p: json.dumps(dict(reversed(p.items()))),
    "json with more keys": lambda p: json.dumps({"run": {"nodes": [None]}, **p}),
    "json in a log": lambda p: f'$ racket a.rkt\n{{"step": 1}}\n{json.dumps(p)}\n{{done}}\n',
    "json after other output": lambda p: f"result: 42{json.dumps(p)}",
    "json deep in a log": lambda p: '{"step": 1} is a result\n' * 20000 + json.dumps(p),
    "json inside other json": lambda p: json.dumps({"total_time": 1, "runs": [{"profile": p}]}),
    "json with a long member": lambda p: json.dumps({"log": "x" * 200_000, **p}),
    "json before a long graph": lambda p: json.dumps(p) + json.dumps({"nodes": [1] * 50_000}),
    "json before other, cut json": lambda p: json.dumps(p) + '\n{"step": [1,',
    "hash": printed,
    "hash after another": lambda p: "#hash((total_time . 3))\n" + printed(p),
    "displayed": lambda p: printed(p).replace('"', ""),
    "quoted hasheq": lambda p: "'" + printed(p, "#hasheq"),
    "pretty": lambda p: printed(p, space="\n    "),
    "pretty and quoted": lambda p: "> '" + printed(p, space="\n>    "),
    "json behind a prefix": lambda p: f"web-1 | start\nweb-1 | {json.dumps(p)}\n",
    "json in a list": lambda p: json.dumps(['a "{" \\', p, 1], indent=1),
    "hash with more keys": lambda p: printed({**p, "run": {"a": [[], ")"]}, "n": 1}),
    "hash deep in a log": lambda p: "#hash((a . 1)) is a result\n" * 20000 + printed(p) + "\n> ",
    "fractions": lambda p: printed(p).replace("37.5", "75/2"),
    "symbols": lambda p: printed(p).replace('"main"', "main").replace('"loop"', "|lo|o\\p"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_rows(tmp_path, spelling):
    path = tmp_path / "profile"
    path.write_text(SPELLINGS[spelling](example()))
    _, profiles, nodes, edges, samples = results(
        f"SELECT prof_open({quote(path)})",
        "SELECT format, metric, unit, total, samples, has_stacks, warnings,"
        " meta ->> 'cpu_time', meta ->> 'threads' FROM profiles",
        "SELECT id, name, file, line, col, self, total, extra ->> 'thread_ids' FROM nodes",
        "SELECT caller_id, callee_id, total, pct_of_caller, pct_of_callee FROM edges ORDER BY 1",
        "SELECT name, value, count FROM samples",
    )
    assert profiles == [("racket-json", "time", "ms", 100, 4, 0, 0, 110, 2)]
    assert nodes == [
        (1, "main", "a.rkt", 3, 0, 25, 100, "[1,0]"),
        (2, "loop", None, None, None, 75, 75, "[1,0]"),
    ]
    assert edges == [(1, 2, 75, 75, 50), (2, 2, 75, 50, 50)]
    assert samples == [("main", 25, 1), ("loop", 75, 3)]


@both_forms
@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        (False, "C:\\my code\\a.rkt:12:4", ("???", "C:\\my code\\a.rkt", 12, 4)),
        ('λ "x"\t', "/a.rkt::120", ('λ "x"\t', "/a.rkt", None, None)),
        ("#f", "/a:7", ("#f", "/a:7", None, None)),
        (".../b.rkt:21:11", False, (".../b.rkt:21:11", ".../b.rkt", 21, 11)),
        ("srfi:1", False, ("srfi:1", None, None, None)),
    ],
)
def test_names_and_sources(write, name, source, expected):
    profile = example()
    profile["nodes"][1].update(id=name, src=source)
    query = f"SELECT name, file, line, col FROM nodes({blob(write(profile))}) WHERE id = 1"
    assert rows(query) == [expected]


def test_displayed_text_is_taken_as_it_stands():
    text = (
        printed(example())
        .replace('"main"', 'body of "a" (b)')
        .replace('"a.rkt:3:0"', r"C:\my code\a.rkt:3:0")
    )
    query = f"SELECT name, file FROM nodes({blob(text)}) WHERE id = 1"
    assert rows(query) == [('body of "a" (b)', r"C:\my code\a.rkt")]


@both_forms
@pytest.mark.parametrize("line", [1, 2])
def test_a_value_that_has_lost_its_start_is_an_error(write, line):
    lines = [write(example())]
    lines.insert(line - 1, lines[0][40:])
    source = blob("\n".join(lines))
    assert rows(f"SELECT severity, line FROM problems({source})") == [("error", line)]
    assert "whose start is missing" in error(f"SELECT * FROM nodes({source}, 'partial=1')")


def test_indented_json_behind_a_prefix_is_an_error():
    text = "> " + json.dumps(example(), indent=2).replace("\n", "\n> ")
    assert "mixed with other text" in error(f"SELECT * FROM nodes({blob(text)})")


def test_json_around_profiles_that_is_cut_off_is_an_error():
    text = json.dumps({"runs": [example(), example()]})[:-2]
    assert "cut off" in error(f"SELECT * FROM nodes({blob(text)})")


def test_racket_string_escapes():
    text = printed(example()).replace("main", r"\101\x42\u03BB\U0001F600\'")
    assert value(f"SELECT name FROM nodes({blob(text)}) WHERE id = 1") == "ABλ😀'"


@pytest.mark.parametrize("lost", ["callees", "callers"])
def test_an_edge_is_taken_from_either_end(lost):
    profile = example()
    for node in profile["nodes"]:
        node[lost] = []
    assert rows(f"SELECT count(*), sum(total) FROM edges({blob(json.dumps(profile))})") == [
        (2, 150)
    ]


@both_forms
@pytest.mark.parametrize("between", ["", ",", "\n", "\nnext run: "])
def test_several_values_in_a_file(tmp_path, write, between):
    totals = range(100, 400 if PRELOAD else 2100)
    (tmp_path / "log").write_text(
        between.join(write({**example(), "total_time": t}) for t in totals)
    )
    expected = [(f"log#{number}", total) for number, total in enumerate(totals, 1)]
    assert rows("SELECT profile, total FROM profiles('log')", cwd=tmp_path) == expected


@both_forms
def test_a_profile_without_samples(write):
    root = {**example()["nodes"][0], "callers": [], "callees": []}
    source = blob(write({**example(), "nodes": [root], "sample_number": 0, "total_time": 0}))
    assert rows(f"SELECT total, samples FROM profiles({source})") == [(0, 0)]
    assert rows(f"SELECT * FROM nodes({source})") == []


@both_forms
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda p: p["nodes"][2]["callers"][0].update(caller=3), "refers to node 3"),
        (lambda p: p["nodes"][1]["callees"][0].update(callee=-1), "negative"),
        (lambda p: p["nodes"][1]["callers"][0].pop("total"), "an edge lacks"),
        (lambda p: p["nodes"][1].pop("self"), "a node lacks"),
        (lambda p: p["nodes"][1].update(self=float("nan")), "NaN"),
        (lambda p: p["nodes"].pop(0), "root"),
        (lambda p: p.pop("total_time"), "total_time"),
    ],
)
def test_damage_is_an_error(write, damage, message):
    profile = example()
    damage(profile)
    assert message in error(f"SELECT * FROM nodes({blob(write(profile))})")


@both_forms
def test_a_later_value_that_is_cut_off_is_an_error(tmp_path, write):
    text = write(example())
    lengths = range(len("#hash((cpu_time"), len(text))
    for length in lengths:
        (tmp_path / str(length)).write_text(f"{text}\n{text[:length]}")
    query = "SELECT severity, line, message LIKE '%cut off%', count(*) FROM problems('*')"
    assert rows(f"{query} GROUP BY 1, 2, 3", cwd=tmp_path) == [("error", 2, 1, len(lengths))]


def test_other_output_inside_a_later_value_is_an_error():
    text = json.dumps(example())
    log = text + "\n" + text.replace('"nodes"', 'Warning: slow\n"nodes"')
    assert ":2: expected a key" in error(f"SELECT * FROM nodes({blob(log)})")


@pytest.mark.parametrize("text", ['{"nodes": [{"callers": []}]}', "#hash((nodes . (1 2)))"])
def test_other_graphs_are_no_profiles(text):
    query = f"SELECT count(*) FROM profiles({blob(text)}, 'on_error=skip')"
    assert value(query) == 0


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ('body of "/a/b c.rkt"', "/a/b c.rkt"),
        ('body of (submod "/a/b.rkt" main)', "/a/b.rkt"),
        (r'body of "C:\a\b.rkt"', r"C:\a\b.rkt"),
        (r'body of "\\host\a\b.rkt"', r"\\host\a\b.rkt"),
        ("body of decl", None),
        ("....rkt:12:4", None),
    ],
)
def test_the_file_that_a_name_gives(name, file):
    profile = example()
    profile["nodes"][2]["id"] = name
    source = quote(json.dumps(profile).encode())
    assert value(f"SELECT file FROM nodes({source}) WHERE self = 75") == file
