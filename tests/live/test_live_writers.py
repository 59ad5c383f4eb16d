"""What the writers return, opened by `go tool pprof` and `dot`, and held to speedscope's schema."""

import json
import re
import subprocess
import tarfile
from xml.etree import ElementTree

import pytest

from harness import fixtures, need, quote, value
from hostile import NAMES, PLACED, literal, table, visible

HOSTILE_STACKS = [(f"main;{name}", i + 1) for i, name in enumerate([*NAMES, *PLACED])]
GO_PROFILE = fixtures("pprof") / "cpu.pb.gz"
SVG = "{http://www.w3.org/2000/svg}"


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, **options)


def save(path, query):
    assert value(f"SELECT writefile({quote(path)}, ({query}))") > 0
    return path


def top(path, *flags):
    """Each name's flat and cumulative cost, as printed."""
    need("go")
    report = run("go", "tool", "pprof", "-top", "-nodefraction=0", "-nodecount=0", *flags, path)
    row = r"^ *(-?\d\S*) +\S+% +\S+% +(-?\d\S*) +\S+%  (.*?)(?: \(\S*inline\))?$"
    found = re.findall(row, report.stdout.decode(), re.MULTILINE)
    return {name: (flat, cumulative) for flat, cumulative, name in found}


def test_pprof_reports_a_copy_as_it_does_the_original(tmp_path):
    query = f"""SELECT prof_pprof(stack, value, 'unit=ms metric=cpu')
                FROM samples({quote(GO_PROFILE)}, 'names=full')"""
    copy = save(tmp_path / "copy.pb.gz", query)
    for flags in (["-unit=ns"], ["-unit=ns", "-lines"]):
        assert top(copy, *flags) == top(GO_PROFILE, "-symbolize=none", *flags) != {}


def test_pprof_shows_negative_values_and_odd_names(tmp_path):
    stacks = [*HOSTILE_STACKS, ("main;saved", -500), (None, 7)]
    query = f"{table(stacks)} SELECT prof_pprof(stack, value) FROM t"
    report = top(save(tmp_path / "odd.pb.gz", query))
    assert report["saved"] == ("-500", "-500")
    for cost, name in enumerate(NAMES, 1):
        if name.isprintable() and name != "main":
            assert report[name] == (str(cost), str(cost))


def test_pprof_opens_an_empty_profile(tmp_path):
    need("go")
    path = save(tmp_path / "empty.pb.gz", "SELECT prof_pprof('a', 1) WHERE 0")
    assert b"samples/count" in run("go", "tool", "pprof", "-raw", path).stdout


def draw(path, query):
    """The lines of text in each node and edge of dot's picture, and in its title."""
    need("dot")
    process = run("dot", "-Tsvg", save(path, query))
    assert b"Warning:" not in process.stderr
    texts = {"graph": [], "node": [], "edge": []}
    for group in ElementTree.fromstring(process.stdout).iter(f"{SVG}g"):
        lines = [text.text for text in group.findall(f"{SVG}text")]
        texts[group.get("class")].append([line.replace("\u00a0", " ") for line in lines])
    return texts


def test_dot_shows_names_as_they_are(tmp_path):
    names = [*NAMES, "a&amp;b", "&lt;", "&#65;", '"];x']
    calls = [("main", name, 1) for name in names]
    options = literal('unit=<&"\\ title="a ""b"" &amp; \\G"')
    query = f"{table(calls, 'a, b, c')} SELECT prof_dot(a, b, c, {options}) FROM t"
    texts = draw(tmp_path / "names.dot", query)
    drawn_as = str.maketrans("\t\x7f\u00a0\uffff", "␉␡ \ufffd")
    shown = [visible(name).translate(drawn_as) for name in names]
    assert sorted(texts["node"]) == sorted([name] for name in shown)
    assert texts["edge"] == [[' 1 <&"\\']] * len(names)
    assert texts["graph"] == [['a "b" &amp; \\G']]


def test_dot_draws_a_very_long_name(tmp_path):
    name = "W" * 100000
    texts = draw(tmp_path / "long.dot", f"SELECT prof_dot('main', '{name}', 1)")
    assert sorted("".join(lines) for lines in texts["node"]) == [name, "main"]


def test_dot_draws_a_real_profile_and_an_empty_one(tmp_path):
    edges = f"edges({quote(GO_PROFILE)})"
    texts = draw(tmp_path / "go.dot", f"SELECT prof_dot(caller, callee, total) FROM {edges}")
    assert len(texts["edge"]) == value(f"SELECT count(*) FROM {edges}") > 0
    assert draw(tmp_path / "empty.dot", "SELECT prof_dot(1, 2, 3) WHERE 0")["node"] == []


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    need("npm")
    directory = tmp_path_factory.mktemp("speedscope")
    try:
        run("npm", "pack", "--silent", "speedscope", cwd=directory)
    except subprocess.CalledProcessError:
        pytest.skip("npm cannot get speedscope here")
    with tarfile.open(next(directory.glob("*.tgz"))) as package:
        return json.load(package.extractfile("package/dist/release/file-format-schema.json"))


@pytest.mark.parametrize("rows_kept", ["1", "0"])
@pytest.mark.parametrize("options", [None, "unit=ms title=Run", "unit=bytes", "unit=cycles"])
def test_speedscope_fits_its_schema(schema, options, rows_kept):
    jsonschema = pytest.importorskip("jsonschema")
    document = value(
        f"""{table([*HOSTILE_STACKS, (None, 0.5)])}
            SELECT prof_speedscope(stack, value, {literal(options)}) FROM t WHERE {rows_kept}"""
    )
    jsonschema.validate(json.loads(document), schema)
