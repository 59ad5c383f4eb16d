"""Fresh Go profiles, against `go tool pprof`."""

import os
import re
import shutil
import subprocess
import tarfile

import pytest

from harness import EXAMPLES, FORMATS_DIR, each_version, need, quote, rows

# flat, flat%, sum%, cum, cum%, name
TOP_ROW = re.compile(
    r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.+?)(?: \((\S*inline)\))?$", re.MULTILINE
)


def run(directory, *command):
    environment = {**os.environ, "CGO_ENABLED": "0"}
    return subprocess.run(
        command, cwd=directory, env=environment, check=True, capture_output=True, text=True
    ).stdout


@pytest.fixture(scope="module", params=each_version("go"))
def recorded(request, tmp_path_factory):
    """A directory with the profiles, and a link to the `go` that made them."""
    need(request.param)
    directory = tmp_path_factory.mktemp("pprof")
    (directory / "go").symlink_to(request.param)
    shutil.copy(FORMATS_DIR / "pprof" / "record" / "work.go", directory)
    run(directory, "./go", "build", "-o", "work", "work.go")
    run(directory, "./work")
    return directory


def top(path, *flags):
    options = ["-top", "-symbolize=none", "-nodefraction=0", "-nodecount=0", *flags]
    found = TOP_ROW.findall(run(path.parent, "./go", "tool", "pprof", *options, path))
    assert found
    return found


@pytest.mark.parametrize(
    ("name", "metric", "unit"),
    [
        ("cpu.pb.gz", "cpu", "ms"),
        ("cpu.pb.gz", "samples", "count"),
        ("heap.pb.gz", "alloc_objects", "count"),
        ("heap.pb.gz", "alloc_space", "B"),
        ("heap.pb.gz", "inuse_objects", "count"),
        ("heap.pb.gz", "inuse_space", "B"),
    ],
)
def test_self_and_total(recorded, name, metric, unit):
    path = recorded / name
    theirs = top(path, f"-sample_index={metric}", f"-unit={unit}")
    ours = rows(
        f"SELECT name, self, total FROM nodes({quote(path)}, 'metric={metric}') WHERE total"
    )
    assert sorted(ours) == sorted((name, int(flat), int(cum)) for flat, cum, name, _ in theirs)


@pytest.mark.parametrize("job", ["spin", "fib"])
def test_labels(recorded, job):
    path = recorded / "cpu.pb.gz"
    theirs = top(path, "-unit=ms", f"-tagfocus=job={job}")
    ours = rows(
        f"SELECT name, sum(value) FROM samples({quote(path)}) "
        f"WHERE labels ->> 'job' = '{job}' GROUP BY name"
    )
    assert dict(ours) == {name: int(flat) for flat, _, name, _ in theirs if int(flat)}


@pytest.mark.parametrize(
    ("flag", "option"),
    [
        ("-tagfocus=job=^spin$", "label=job:^spin$"),
        ("-tagfocus=job=i", "label=job:i"),
        ("-tagfocus=job=fib -hide=^runtime", "label=job:fib hide=^runtime"),
    ],
)
def test_a_slice_equals_tagfocus(recorded, flag, option):
    path = recorded / "cpu.pb.gz"
    theirs = top(path, "-unit=ms", *flag.split())
    ours = rows(f"SELECT name, self, total FROM nodes({quote(path)}, '{option}')")
    assert sorted(ours) == sorted((name, int(flat), int(cum)) for flat, cum, name, _ in theirs)


@pytest.mark.parametrize("name", ["cpu.pb.gz", "heap.pb.gz"])
@pytest.mark.parametrize(
    "filters",
    [
        "focus=main[.]",
        "ignore=fib|newobject",
        "hide=^runtime[.]|mix",
        "show=work[.]go$",
        "show_from=^main[.]",
        "focus=main[.] ignore=fib hide=^main[.]main$ show_from=^main[.]",
    ],
)
def test_filters(recorded, name, filters):
    path = recorded / name
    metric = "samples" if name == "cpu.pb.gz" else "alloc_objects"
    flags = [f"-{option}" for option in filters.split()]
    theirs = top(path, f"-sample_index={metric}", "-unit=count", *flags)
    ours = rows(
        f"SELECT name, self, total FROM nodes({quote(path)}, 'metric={metric} {filters}') "
        "WHERE total"
    )
    assert sorted(ours) == sorted((name, int(flat), int(cum)) for flat, cum, name, _ in theirs)


@pytest.mark.parametrize(
    ("by", "flag", "label"),
    [("file", "-files", "file"), ("line", "-lines", "name || ' ' || file || ':' || line")],
)
def test_grouping(recorded, by, flag, label):
    path = recorded / "cpu.pb.gz"
    theirs = top(path, "-unit=ms", flag)
    ours = rows(f"SELECT {label}, self, total FROM nodes({quote(path)}, 'by={by}') WHERE total")
    assert sorted(name for name, _, _ in ours) == sorted({name for _, _, name, _ in theirs})
    # Newer versions split a file into several rows, whose totals overlap.
    for name, own, total in ours:
        parts = [(int(flat), int(cum)) for flat, cum, place, _ in theirs if place == name]
        assert own == sum(flat for flat, _ in parts)
        assert max(cum for _, cum in parts) <= total <= sum(cum for _, cum in parts)


@pytest.mark.parametrize("filters", ["", "hide=mix", "focus=fib"])
def test_lines(recorded, filters):
    path = recorded / "cpu.pb.gz"
    theirs = top(path, "-unit=ms", "-lines", *(f"-{option}" for option in filters.split()))
    ours = rows(
        "SELECT name || ' ' || file || coalesce(':' || line, ''), self, total"
        f" FROM lines({quote(path)}, '{filters}')"
    )
    assert sorted(ours) == sorted((name, int(flat), int(cum)) for flat, cum, name, _ in theirs)


def test_inlining(recorded):
    path = recorded / "cpu.pb.gz"
    ours = {name for (name,) in rows(f"SELECT name FROM frames({quote(path)}) WHERE inlined")}
    assert "main.mix" in ours
    assert ours == {name for _, _, name, inlined in top(path, "-unit=ms") if inlined}


@pytest.mark.parametrize(("name", "unit"), [("cpu.pb.gz", "us"), ("heap.pb.gz", "B")])
def test_callgrind_export(recorded, name, unit):
    export = recorded / f"{name}.callgrind"
    flags = ["-callgrind", "-symbolize=none", f"-unit={unit}"]
    export.write_text(run(recorded, "./go", "tool", "pprof", *flags, name))
    query = "SELECT name, unit, self, calls FROM nodes({}) WHERE total ORDER BY name"
    assert rows(query.format(quote(export))) == rows(query.format(quote(recorded / name)))


def test_a_merge_is_what_pprof_makes_of_all_the_files(recorded):
    with tarfile.open(EXAMPLES / "profiles" / "shop" / "fleet.tar.gz") as fleet:
        members = [member for member in fleet if member.isfile()]
        paths = [recorded / f"fleet{i}.pb" for i in range(len(members))]
        for path, member in zip(paths, members, strict=True):
            path.write_bytes(fleet.extractfile(member).read())
    theirs = top(paths[0], "-unit=ms", *paths[1:])
    source = quote(recorded / "fleet*.pb")
    ours = rows(f"SELECT name, self, total FROM nodes({source}, 'merge=sum') WHERE total")
    assert sorted(ours) == sorted((name, int(flat), int(cum)) for flat, cum, name, _ in theirs)
