"""A bare `.load profvtab` after each way to install: a clone, the tarball and the package."""

import fcntl
import os
import shutil
import stat
from pathlib import Path

import pytest

from commands import VERSION, attempt, check_the_command, make, run
from harness import BUILD, LIBRARY, ROOT, SQLITE3, need, quote
from nightly import LATEST

SHELL = (SQLITE3, "-init", os.devnull, "-bail", ":memory:")
QUICK_BUILD = "CFLAGS=-O0"
INSTALLED = {
    "bin/profvtab",
    "share/man/man1/profvtab.1",
    "include/profvtab.h",
    "lib/libprofvtab.a",
    "lib/libprofvtab.so",
    "lib/profvtab.so",
    "lib/pkgconfig/profvtab.pc",
    *(f"share/profvtab/sql/{query.name}" for query in (ROOT / "sql").glob("*.sql")),
}


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


def check_the_shell(prefix, **variables):
    output = run(
        *SHELL,
        ".load profvtab",
        "SELECT prof_version()",
        f"SELECT prof_open({quote(LATEST)})",
        f".read {quote(prefix / 'share/profvtab/sql/hottest.sql')}",
        **variables,
    )
    version, opened, hottest, *_ = output.splitlines()
    assert (version, opened) == (VERSION, "1")
    # The report's row: [11] 2368(78.0%)  2359(77.7%) stop-word?
    assert "stop-word?" in hottest
    assert [float(number) for number in hottest.split("|")[3:6]] == [2359, 77.7, 2368]
    check_the_command(prefix / "bin/profvtab")


def is_loadable():
    return attempt(*SHELL, ".load profvtab").returncode == 0


@pytest.fixture
def machine():
    """The machine's own directories, for one test at a time."""
    if os.geteuid() != 0:
        pytest.skip("only root can install for the whole machine")
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_loadable() or any((Path("/usr/local") / name).exists() for name in INSTALLED):
            pytest.skip("profvtab is installed here already")
        yield
        assert not is_loadable()


@pytest.fixture
def package(tmp_path):
    need("dpkg-deb", "dpkg-shlibdeps")
    with open(ROOT / "Makefile") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return shutil.copy(ROOT / make("deb", umask=0o077).splitlines()[-1], tmp_path)


def test_a_clone_installs_in_a_home_directory(tmp_path):
    need("git")
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    run("git", "clone", "-q", ROOT.as_uri(), "clone", cwd=tmp_path)
    clone = tmp_path / "clone"
    output = run("make", "install", "PREFIX=~/.local", QUICK_BUILD, cwd=clone, HOME=tmp_path)
    assert "  CC    build/ext/profvtab.o\n" in output and "-std=c11" not in output
    assert run("git", "status", "--porcelain", cwd=clone) == ""
    shutil.rmtree(clone)

    advice = output.splitlines()[-1]
    search_path = run("sh", "-c", f"{advice}; printenv LD_LIBRARY_PATH").strip()
    check_the_shell(tmp_path / ".local", LD_LIBRARY_PATH=search_path)


def test_the_tarball_installs_without_git(tmp_path):
    make("dist")
    run("tar", "xf", BUILD / f"profvtab-{VERSION}.tar.gz", cwd=tmp_path)
    source = tmp_path / f"profvtab-{VERSION}"
    assert list(tmp_path.iterdir()) == [source]
    assert not (source / ".git").exists() and not (source / "build").exists()
    shipped = files_under(source)

    (tmp_path / "git").symlink_to(shutil.which("false"))
    no_git = f"{tmp_path}:{os.environ['PATH']}"
    prefix = tmp_path / "prefix"
    output = run(
        "make", "install", "dist", f"PREFIX={prefix}", QUICK_BUILD, "V=1", cwd=source, PATH=no_git
    )
    assert "-std=c11" in output
    check_the_shell(prefix, LD_LIBRARY_PATH=prefix / "lib")

    packed_again = run("tar", "tf", source / f"build/profvtab-{VERSION}.tar.gz").splitlines()
    assert {name.split("/", 1)[1] for name in packed_again if not name.endswith("/")} == shipped


def test_destdir_stages_files_that_all_can_read(tmp_path):
    make("install", f"DESTDIR={tmp_path}", "PREFIX=/opt/profvtab", umask=0o077)
    assert files_under(tmp_path) == {f"opt/profvtab/{name}" for name in INSTALLED}
    assert all(path.stat().st_mode & stat.S_IROTH for path in tmp_path.rglob("*"))
    described = (tmp_path / "opt/profvtab/lib/pkgconfig/profvtab.pc").read_text()
    assert "libdir=/opt/profvtab/lib\n" in described and str(tmp_path) not in described

    make("uninstall", f"DESTDIR={tmp_path}", "PREFIX=/opt/profvtab")
    assert files_under(tmp_path) == set()
    assert not (tmp_path / "opt/profvtab/share/profvtab").exists()


def test_uninstall_leaves_the_files_of_the_user(tmp_path):
    prefix = tmp_path / "my tools"
    make("install", f"PREFIX={prefix}")
    make("install", f"PREFIX={prefix}")
    check_the_shell(prefix, LD_LIBRARY_PATH=prefix / "lib")
    (prefix / "share/profvtab/sql/mine.sql").write_text("SELECT 1;\n")
    make("uninstall", f"PREFIX={prefix}")
    assert files_under(prefix) == {"share/profvtab/sql/mine.sql"}


def test_a_relative_prefix_is_refused(tmp_path):
    with pytest.raises(AssertionError, match="PREFIX is a relative path"):
        make("install", f"DESTDIR={tmp_path}/", "PREFIX=local")
    assert files_under(tmp_path) == set()


def test_the_library_exports_only_its_entry_point():
    need("nm")
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", LIBRARY)
    assert exported.split() == ["sqlite3_profvtab_init"]


def test_the_default_prefix_needs_no_setting(machine):
    prefix = Path("/usr/local")
    pkgconfig = prefix / "lib/pkgconfig"
    had_pkgconfig = pkgconfig.exists()
    try:
        assert "LD_LIBRARY_PATH" not in make("install")
        check_the_shell(prefix)
    finally:
        make("uninstall")
        if not had_pkgconfig:
            pkgconfig.rmdir()
    assert not any(os.path.lexists(prefix / name) for name in INSTALLED)


def test_the_package_depends_on_what_the_library_links(package):
    assert run("dpkg-deb", "--field", package, "Version").strip() == VERSION
    depends = run("dpkg-deb", "--field", package, "Depends").split(",")
    names = {dependency.split()[0] for dependency in depends}
    assert names == {
        "libbz2-1.0",
        "libc6",
        "libdw1",
        "libelf1",
        "libexpat1",
        "liblzma5",
        "libnettle8",
        "libpcre2-8-0",
        "libsqlite3-0",
        "libzstd1",
        "zlib1g",
    }
    entries = [line.split()[:2] for line in run("dpkg-deb", "--contents", package).splitlines()]
    assert {mode for mode, _ in entries} == {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx"}
    assert {owner for _, owner in entries} == {"root/root"}


def test_dpkg_installs_the_package(package, machine):
    try:
        run("dpkg", "--install", package)
        check_the_shell(Path("/usr"))
        assert "/usr/share/man/man1/profvtab.1.gz" in run("dpkg", "--listfiles", "profvtab").split()
    finally:
        run("dpkg", "--purge", "profvtab")
