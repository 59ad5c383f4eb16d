"""The packages that carry their libraries, in a bare Debian from which those are removed."""

import fcntl
import io
import lzma
import os
import re
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

import harness
from checkouts import PORTABLE_CONDA, copy_built_checkout, make_npm_package, make_wheel
from commands import VERSION, attempt, check_the_command, run
from nightly import LATEST
from node_projects import new_project, node_tools

MOST_BYTES = 10_000_000
FOR_PYTHON = {"expat", "sqlite3", "z"}
LIBRARIES = {"archive", "bz2", "dw", "elf", "lzma", "nettle", "pcre2-8", "zstd", *FOR_PYTHON}
# Debian's names for their sources, and for those that are never shared libraries.
SOURCES = {"bzip2", "elfutils", "expat", "libarchive", "libzstd", "nettle", "pcre2", "sqlite3"}
SOURCES |= {"xz-utils", "zlib", "libiberty", "xxhash"}
ANSWER = f"{4 * 3035}\n"
PATH = "/venv/bin:/usr/bin:/bin:/usr/sbin:/sbin"


def portable_tool(name):
    path = shutil.which(name, path=f"{PORTABLE_CONDA}/bin")
    return path or pytest.skip(f"not installed: {name}; run make deps-portable")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    portable_tool("patchelf")
    return make_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def unpacked(wheel, tmp_path_factory):
    directory = tmp_path_factory.mktemp("unpacked")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(directory)
    return directory


@pytest.fixture
def root(tmp_path):
    """A bare Debian for one test. The original takes a minute to make, so it is kept."""
    if os.geteuid() != 0:
        pytest.skip("only root can make a Debian and enter it")
    harness.need("debootstrap", "chroot")
    original = harness.BUILD / "bare-root"
    done = original.with_suffix(".done")
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            run(Path(__file__).with_name("make-root"), original)
            done.touch()
    copy = tmp_path / "root"
    run("cp", "-a", original, copy)
    shutil.copy(LATEST, copy / "report.txt")
    yield copy
    shutil.rmtree(copy)


def remove_libraries(root, names):
    """apt and dpkg need some of them, so even the least Debian has those."""
    for name in names:
        for path in root.glob(f"usr/lib/*/lib{name}[.-]*"):
            path.unlink()
    run("chroot", root, "ldconfig", PATH=PATH)
    known = run("chroot", root, "ldconfig", "--print-cache", PATH=PATH)
    assert "libc.so" in known
    assert not [name for name in names if f"lib{name}.so" in known]


def check_the_plain_library_fails(root, *load):
    shutil.copy(harness.LIBRARY, root / "plain.so")
    process = attempt("chroot", root, *load, PATH=PATH)
    assert process.returncode != 0
    assert "libdw.so.1: cannot open shared object file" in process.stderr


def test_auditwheel_agrees_with_the_tag(wheel):
    tag = wheel.stem.removeprefix(f"profvtab-{VERSION}-py3-none-")
    assert re.fullmatch(r"manylinux_2_\d+_\w+", tag)
    verdict = " ".join(run(portable_tool("auditwheel"), "show", wheel).split())
    assert f'is consistent with the following platform tag: "{tag}"' in verdict


def test_the_wheel_is_small_and_stripped(wheel, unpacked):
    assert wheel.stat().st_size < MOST_BYTES
    binaries = [*unpacked.glob("profvtab/lib/*"), *unpacked.glob("*.data/scripts/profvtab")]
    sections = run("readelf", "--sections", "--wide", *binaries)
    assert ".text" in sections and ".symtab" not in sections and ".debug_" not in sections


def test_every_library_has_its_notice(unpacked):
    [licenses] = unpacked.glob("*.dist-info/licenses")
    assert {notice.stem for notice in licenses.glob("*.txt")} == SOURCES
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in (licenses / "LGPL-3").read_text()
    version = run("dpkg-query", "--show", "--showformat=${source:Version}", "libdw-dev")
    assert f"\nelfutils {version}\n" in (licenses / "README").read_text()


def test_no_name_in_the_wheel_is_one_that_a_host_may_have(unpacked):
    libraries = list(unpacked.glob("profvtab/lib/*"))
    symbols = run("nm", "--dynamic", "--defined-only", "--print-file-name", *libraries)
    names = [name for _, kind, name in map(str.split, symbols.splitlines()) if kind != "A"]
    assert any("dwarf_begin" in name for name in names)
    assert [name for name in names if "profvtab" not in name] == []
    sonames = re.findall(r"SONAME +(\S+)", run("objdump", "--private-headers", *libraries))
    assert sonames and all("profvtab" in name for name in sonames)


def test_a_hosts_own_copy_of_a_library_is_not_called(unpacked, tmp_path):
    (tmp_path / "host.c").write_text("int lzma_code(void) { __builtin_trap(); }")
    run("cc", "-shared", "-fPIC", "host.c", "-o", "host.so", cwd=tmp_path)
    (tmp_path / "report.xz").write_bytes(lzma.compress(LATEST.read_bytes()))

    def total_with(library):
        shell = [
            harness.SQLITE3,
            "-init",
            os.devnull,
            ":memory:",
            f".load {harness.quote(library)}",
        ]
        query = "SELECT total FROM profiles('report.xz')"
        return attempt(*shell, query, cwd=tmp_path, LD_PRELOAD=tmp_path / "host.so").stdout

    assert total_with(harness.LIBRARY) == ""
    assert total_with(unpacked / "profvtab/lib/profvtab.so") == "3035.0\n"


def write_packed_reports(directory):
    """Writes the report in four packings, and returns the query of which ANSWER is the output."""
    report = LATEST.read_bytes()
    for packing in ("gz", "xz"):
        with tarfile.open(directory / f"runs.tar.{packing}", f"w:{packing}") as archive:
            entry = tarfile.TarInfo("report.txt")
            entry.size = len(report)
            archive.addfile(entry, io.BytesIO(report))
    with zipfile.ZipFile(directory / "runs.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("report.txt", report)
    run("zstd", "-q", LATEST, "-o", directory / "runs.zst")
    return "SELECT CAST(sum(total) AS INTEGER) FROM profiles('/runs.*')"


def test_pip_installs_the_wheel_in_a_bare_debian(wheel, root):
    shutil.copy(wheel, root)
    run("chroot", root, "python3", "-m", "venv", "/venv", PATH=PATH)
    run("chroot", root, "pip", "install", "--no-index", f"/{wheel.name}", PATH=PATH)
    query = write_packed_reports(root)

    remove_libraries(root, LIBRARIES - FOR_PYTHON)
    check_the_plain_library_fails(root, "python", "-c", "import ctypes; ctypes.CDLL('/plain.so')")
    code = "import profvtab, sys; print(*profvtab.connect().execute(sys.argv[1]).fetchone())"
    assert run("chroot", root, "python", "-c", code, query, PATH=PATH) == ANSWER

    remove_libraries(root, FOR_PYTHON)
    check_the_command("chroot", root, "profvtab", report="/report.txt", PATH=PATH)
    assert (root / "venv/share/man/man1/profvtab.1").exists()


def copy_node(root):
    """With what Node itself needs and the root lacks. Debian's has more in /usr/share."""
    node = Path(run("node", "-p", "process.execPath").strip())
    shutil.copy(node, root / "usr/bin/node")
    [directory] = {libc.parent for libc in root.glob("usr/lib/*/libc.so.6")}
    needed = dict(re.findall(r"(\S+) => (\S+) \(", run("ldd", node)))
    for name, path in needed.items():
        if not (directory / name).exists():
            shutil.copy(path, directory / name)
    if any(name.startswith("libnode") for name in needed):
        shutil.copytree("/usr/share/nodejs", root / "usr/share/nodejs", symlinks=True)


def test_the_npm_package_runs_in_a_bare_debian(root, tmp_path):
    portable_tool("patchelf")
    tools = node_tools()
    package = make_npm_package(copy_built_checkout(tmp_path))
    assert package.stat().st_size < MOST_BYTES
    new_project(root, package, tools)
    # The project links to better-sqlite3 where it was built.
    shutil.copytree(tools, root / tools.relative_to("/"), symlinks=True)
    query = write_packed_reports(root)
    notices = (root / "node_modules/profvtab/licenses").glob("*.txt")
    assert {notice.stem for notice in notices} == SOURCES

    remove_libraries(root, LIBRARIES)
    check_the_command("chroot", root, "/node_modules/.bin/profvtab", report="/report.txt")
    copy_node(root)
    connect = "const db = require('better-sqlite3')(':memory:');"
    check_the_plain_library_fails(root, "node", "-e", "process.dlopen(module, '/plain.so')")
    code = "require('profvtab').load(db); console.log(db.prepare(process.argv[1]).pluck().get())"
    assert run("chroot", root, "node", "-e", connect + code, query, PATH=PATH) == ANSWER
