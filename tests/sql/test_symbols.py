"""Naming addresses, and the rules for opening what a recording names. Addresses are those of nm."""

import json
import os
import re
import select
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import EMULATOR, error, need, quote, results, rows
from protobuf import field

pytestmark = pytest.mark.skipif(bool(EMULATOR), reason="the programs are of another processor")

PROGRAM = """static inline __attribute__((always_inline)) void inner(volatile int *n) {
    ++*n;
}
void work(volatile int *n) { inner(n); }
void __work(volatile int *n) __attribute__((alias("work")));
void weak_work(volatile int *n) __attribute__((weak, alias("work")));
void step(int n) __asm__("_ZN4Grid4stepEi");
void step(int n) {}
int main(void) { return 0; }
"""
BUILD_ID = "ab" * 20


def run(*command):
    need(command[0])
    return subprocess.check_output(command, text=True)


def build(*flags, build_id=BUILD_ID):
    run(
        "cc",
        "-O1",
        "-g",
        "-fcf-protection=none",
        f"-Wl,--build-id=0x{build_id}",
        *flags,
        "app.c",
        "-o",
        "app",
    )


def record(path, *, symbol="work", build_id=BUILD_ID, name="a.pb"):
    """One sample at the start of a function of ./app, in a mapping that has this path."""
    address = next(
        int(w[0], 16)
        for w in map(str.split, run("nm", "--synthetic", "app").splitlines())
        if w[-1] == symbol
    )
    base = 0x7F0000000000
    strings = ["", "samples", "count", str(path), build_id]
    mapping = field(1, 1) + field(2, base) + field(3, base + (1 << 20)) + field(5, 3) + field(6, 4)
    Path(name).write_bytes(
        field(1, field(1, 1) + field(2, 2))
        + field(2, field(1, 1) + field(2, 1))
        + field(3, mapping)
        + field(4, field(1, 1) + field(2, 1) + field(3, base + address))
        + b"".join(field(6, text.encode()) for text in strings)
    )
    return hex(base + address)


@pytest.fixture
def app(write, tmp_path):
    write("app.c", PROGRAM)
    build()
    return tmp_path / "app"


def names(options="", *before, source="'a.pb'", **keywords):
    query = f"SELECT name FROM nodes({source}, {quote(options)}) ORDER BY name"
    return [name for (name,) in rows(*before, query, **keywords)]


def warning(options, *before):
    return error(*before, f"SELECT * FROM nodes('a.pb', '{options} strict=1')")


def test_aliases_and_meta(app):
    address = record(app)
    assert names() == ["work"]
    assert names("symbols=none") == [address]
    [(meta,)] = rows("SELECT meta FROM profiles('a.pb')")
    assert json.loads(meta)["symbol_files"] == [str(app)]


def test_names_are_demangled_without_parameters(app):
    record(app, symbol="_ZN4Grid4stepEi")
    assert names() == ["Grid::step"]


def test_debug_info_gives_inlined_frames(app):
    record(app)
    found = rows("SELECT name, file, line, self FROM nodes('a.pb', 'debug_info=1') ORDER BY name")
    assert [(name, Path(file).name, *rest) for name, file, *rest in found] == [
        ("inner", "app.c", 1, 1),
        ("work", "app.c", 4, 0),
    ]
    assert "under a root" in warning("debug_info=1", "SELECT prof_config('root', '.')")


@pytest.mark.parametrize("packing", ["zlib-gabi", "zlib-gnu"])
def test_packed_dwarf_is_read(app, packing):
    run("objcopy", f"--compress-debug-sections={packing}", "app")
    record(app)
    assert names("debug_info=1 strict=1") == ["inner", "work"]


def test_split_dwarf_is_not_followed(app):
    build("-gsplit-dwarf")
    record(app)
    assert "-gsplit-dwarf" in warning("debug_info=1")


def test_a_rebuilt_binary_gives_no_name_even_from_the_cache(app):
    address = record(app)
    app.rename("first")
    build(build_id="cd" * 20)
    assert "another build" in warning("symbols=auto")
    query = "SELECT name FROM nodes('a.pb')"
    assert results(query, ".system mv first app", query)[::2] == [[(address,)], [("work",)]]


def test_without_a_build_id_only_a_chosen_directory_counts(app):
    address = record(app, build_id="")
    assert names() == [address]
    assert names("symbols=.") == ["work"]
    assert "unverified" in warning("symbols=.")


@pytest.mark.parametrize("place", ["app", "opt/app", f".build-id/ab/{BUILD_ID[2:]}/elf"])
def test_a_directory_is_searched(app, write, place):
    record("/opt/app")
    write(f"kept/{place}", app.read_bytes())
    assert names("symbols=kept") == ["work"]


def test_a_directory_is_the_only_place(app):
    os.mkdir("empty")
    for path in (app, "../app"):
        address = record(path)
        assert names("symbols=empty") == [address]
    assert "no directory" in error("SELECT * FROM nodes('a.pb', 'symbols=missing')")


def test_a_blob_opens_nothing_unless_asked(app):
    address = record(app)
    blob = quote(Path("a.pb").read_bytes())
    assert names(source=blob) == [address]
    assert names("symbols=auto", source=blob) == ["work"]


def test_outside_the_root_looks_like_missing(app):
    record(app)
    os.mkdir("inside")
    shutil.copy("a.pb", "inside")
    query = "SELECT * FROM nodes('inside/a.pb', 'symbols=auto strict=1')"
    outside = error("SELECT prof_config('root', 'inside')", query)
    app.unlink()
    assert outside == error("SELECT prof_config('root', 'inside')", query)


def test_only_regular_elf_files_are_read(app):
    os.mkfifo("pipe")
    os.symlink("/dev/zero", "device")
    for path in ("pipe", "device", "app.c", ".", "/proc/self/cwd/app"):
        address = record(path)
        assert names() == [address]


def test_debug_link_and_no_network(app):
    address = record(app)
    run("objcopy", "--only-keep-debug", "app", "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
    assert names() == ["work"]
    os.remove("app.debug")
    with socket.create_server(("127.0.0.1", 0)) as mock:
        environment = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{mock.getsockname()[1]}"}
        assert names("debug_info=1", env=environment) == [address]
        assert not select.select([mock], [], [], 0)[0]
    assert "stripped" in warning("symbols=auto")


def test_workers_share_a_binary(app):
    record(app)
    for i in range(40):
        shutil.copy("a.pb", f"{i}.pb")
    found = names("debug_info=1", "SELECT prof_config('threads', 4)", source="'*.pb'")
    assert found == ["inner"] * 41 + ["work"] * 41


@pytest.mark.parametrize("flags", [[], ["-Wl,-z,now"]])
def test_a_stub_is_named_for_what_it_calls(app, write, flags):
    write("app.c", "int puts(const char *); int main(int n, char **words) { puts(*words); }")
    build(*flags)
    record(app, symbol="puts@plt")
    assert names() == ["puts@plt"]


@pytest.mark.parametrize("options", ["", "debug_info=1"])
def test_a_damaged_section_is_no_crash(app, write, options):
    record("/opt/app")
    sound = app.read_bytes()
    pattern = r"\] \.(?:debug_\w+|symtab|strtab|dynsym|rela\S+) +\w+ +\w+ (\w+) (\w+)"
    queries = []
    for offset, size in re.findall(pattern, run("readelf", "-SW", "app")):
        for eighth in range(8):
            at = int(offset, 16) + int(size, 16) * eighth // 8
            write(f"{len(queries)}/app", sound[:at] + b"\xff" * 4 + sound[at + 4 :])
            queries.append(
                f"SELECT sum(self) FROM nodes('a.pb', 'symbols={len(queries)} {options}')"
            )
    assert queries and results(*queries) == [[(1,)]] * len(queries)
