"""The Python package, installed with pip into new environments, with no network."""

import base64
import csv
import hashlib
import json
import runpy
import shutil
import sys
import sysconfig
import zipfile
from importlib.util import find_spec

import pytest

import harness
from checkouts import copy_checkout, make_wheel
from commands import VERSION, attempt, check_the_command, run
from nightly import NIGHTLY, nightly_runs

EXAMPLE = harness.EXAMPLES / "python" / "plot_function.py"
PRELUDE = "import json, pathlib, sqlite3, sys, profvtab\n"


def new_python(directory, *options):
    if not find_spec("ensurepip"):
        pytest.skip("not installed: python3-venv")
    run(sys.executable, "-m", "venv", *options, directory / "venv")
    return directory / "venv" / "bin" / "python"


def pip_install(python, requirement):
    return [python, "-m", "pip", "install", "--no-index", "--no-cache-dir", requirement]


def answer(python, code):
    """The JSON that the code prints."""
    return json.loads(run(python, "-c", PRELUDE + code, cwd=python.parent))


def failure(python, code):
    """The last line of the traceback with which the code fails."""
    process = attempt(python, "-c", PRELUDE + code, cwd=python.parent)
    assert process.returncode == 1
    return process.stderr.splitlines()[-1]


def check_main_job(python):
    query = "SELECT name, self FROM nodes(?) ORDER BY self DESC LIMIT 1"
    path, _, rows = next(nightly_runs())
    code = f"print(json.dumps(profvtab.connect().execute({query!r}, [{str(path)!r}]).fetchone()))"
    assert tuple(answer(python, code)) == max(rows, key=lambda row: row[1])
    check_the_command(python.parent / "profvtab")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """As it comes out with no patchelf. test_portable.py has the other kind."""
    return make_wheel(tmp_path_factory.mktemp("wheel"), "PATCHELF=")


@pytest.fixture(scope="module")
def python(wheel, tmp_path_factory):
    """A Python with the wheel installed, which also sees the system's pandas."""
    program = new_python(tmp_path_factory.mktemp("python"), "--system-site-packages")
    run(*pip_install(program, wheel))
    return program


def test_install_from_wheel(python):
    check_main_job(python)


def test_install_from_git_url(tmp_path):
    harness.need("git")
    checkout = copy_checkout(tmp_path)
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "Add the sources")
    python = new_python(tmp_path)
    url = f"git+{checkout.as_uri()}#subdirectory=ext/bindings/python"
    run(*pip_install(python, url), cwd=tmp_path, CFLAGS="-O0")
    check_main_job(python)

    run(python, "-m", "pip", "uninstall", "--yes", "profvtab")
    assert not list(tmp_path.glob("venv/**/profvtab*"))


def test_install_without_a_compiler_says_what_to_install(python, tmp_path):
    package = copy_checkout(tmp_path) / "ext" / "bindings" / "python"
    process = attempt(*pip_install(python, package), CC="false")
    assert process.returncode == 1
    assert "the library did not compile; install make, a C compiler" in process.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="the tag is Linux's")
def test_wheel_is_for_this_platform_and_any_python(wheel):
    platform = sysconfig.get_platform().replace("-", "_")
    assert wheel.name == f"profvtab-{VERSION}-py3-none-{platform}.whl"


@pytest.mark.parametrize(
    ("release", "tag"), [("10.15", "10_15"), ("10.15.7", "10_15"), ("11", "11_0"), ("14.5", "14_0")]
)
def test_the_tag_for_macos(release, tag):
    backend = runpy.run_path(harness.ROOT / "ext/bindings/python/build_backend.py")
    assert backend["macos_tag"](release, "x86_64") == f"macosx_{tag}_x86_64"


def test_wheel_records_every_file(wheel):
    record = f"profvtab-{VERSION}.dist-info/RECORD"
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    lines = list(csv.reader(files.pop(record).decode().splitlines()))
    assert lines.pop() == [record, "", ""]
    assert [name for name, _, _ in lines] == list(files)
    for name, digest, size in lines:
        stated = base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=")
        assert (stated, int(size)) == (hashlib.sha256(files[name]).digest(), len(files[name]))


def test_one_version(python):
    code = """
[library] = profvtab.connect().execute('SELECT prof_version()').fetchone()
print(json.dumps([profvtab.__version__, library]))"""
    assert answer(python, code) == [VERSION, VERSION]


def test_load_keeps_the_connection_and_may_be_repeated(python):
    code = f"""
db = sqlite3.connect(':memory:')
db.execute('CREATE TABLE mine AS SELECT 7')
profvtab.load(db)
db.execute('SELECT prof_open(?)', [{str(NIGHTLY)!r}])
profvtab.load(db)
print(json.dumps(db.execute('SELECT *, (SELECT count(*) FROM profiles) FROM mine').fetchone()))"""
    assert answer(python, code) == [7, len(list(nightly_runs()))]


def test_connect_passes_on_its_arguments(python, tmp_path):
    database = tmp_path / "history.db"
    code = f"""
db = profvtab.connect(pathlib.Path({str(database)!r}), isolation_level=None)
db.execute('CREATE TABLE kept (x)')
db.execute('INSERT INTO kept VALUES (7)')
print(json.dumps(db.in_transaction))"""
    assert answer(python, code) is False
    assert harness.value("SELECT x FROM kept", database=database) == 7


def test_loadable_path_is_the_installed_library(python):
    path = answer(python, "print(json.dumps(profvtab.loadable_path()))")
    assert path.startswith(str(python.parent.parent.resolve()))
    shell = [harness.SQLITE3, "-init", "/dev/null", ":memory:"]
    assert run(*shell, f".load {harness.quote(path)}", "SELECT prof_version()") == f"{VERSION}\n"


@pytest.mark.parametrize("before", ["", "profvtab.loadable_path = lambda: 'missing'"])
def test_loading_is_off_after_success_and_failure(python, before):
    code = f"""
import contextlib
library = profvtab.loadable_path()
{before}
db = sqlite3.connect(':memory:')
with contextlib.suppress(sqlite3.OperationalError):
    profvtab.load(db)
db.execute('SELECT load_extension(?)', [library])"""
    assert failure(python, code) == "sqlite3.OperationalError: not authorized"


def test_a_python_with_an_old_sqlite_is_told_what_to_do(python):
    code = """
sqlite3.sqlite_version, sqlite3.sqlite_version_info = '3.39.4', (3, 39, 4)
profvtab.connect()"""
    message = failure(python, code)
    assert "has SQLite 3.39.4, which is too old; use a Python with SQLite 3.40 or later" in message


def test_load_refuses_what_is_no_connection(python):
    assert "pass a sqlite3.Connection" in failure(python, "profvtab.load('history.db')")


def test_types_reach_a_checker(python, tmp_path):
    harness.need("mypy")
    code = "import profvtab; reveal_type(profvtab.connect()); profvtab.load('history.db')"
    output = attempt("mypy", "--python-executable", python, "-c", code, cwd=tmp_path).stdout
    assert "sqlite3.Connection" in output.replace(".dbapi2", "")
    assert 'Argument 1 to "load" has incompatible type "str"' in output


# ---- A Python that is built without enable_load_extension

# The real thing, where python3 is one, and otherwise a Python that has had the method taken out.
WITHOUT_LOADING = """
import gc
gc.get_referents(sqlite3.Connection.__dict__)[0].pop('enable_load_extension', None)

def has_profvtab(db):
    return db.execute("SELECT count(*) FROM pragma_module_list WHERE name = 'nodes'").fetchone()[0]

def is_registered():
    import _sqlite3, ctypes
    ours = ctypes.CDLL(str(pathlib.Path(profvtab.loadable_path()).with_name('one_thread.so')))
    sqlite = ctypes.CDLL(getattr(_sqlite3, '__file__', None))
    return sqlite.sqlite3_cancel_auto_extension(ours.profvtab_on_open)
"""


@pytest.fixture(scope="module")
def without_loading(wheel, tmp_path_factory):
    """Gives a function that runs code in such a Python, and returns what it prints."""
    harness.need("python3")
    directory = tmp_path_factory.mktemp("unpacked")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(directory)

    def run_code(code, **variables):
        program = PRELUDE + WITHOUT_LOADING + code
        return run("python3", "-c", program, PYTHONPATH=directory, **variables).splitlines()

    return run_code


def test_connect_needs_no_enable_load_extension(without_loading):
    code = """
db = profvtab.connect()
profvtab.load(db)
print(*db.execute('SELECT total FROM profiles(?)', [b'main;a 3\\nmain;b 4\\n']).fetchone())
print(has_profvtab(sqlite3.connect(':memory:')), is_registered())
try:
    db.execute('SELECT load_extension(?)', [profvtab.loadable_path()])
except sqlite3.OperationalError as error:
    print(error)"""
    assert without_loading(code) == ["7.0", "0 0", "not authorized"]


def test_another_threads_connection_is_left_alone(without_loading):
    code = """
from concurrent.futures import ThreadPoolExecutor
def meanwhile():
    print(has_profvtab(sqlite3.connect(':memory:')), has_profvtab(profvtab.connect()))
def factory(*arguments, **options):
    ThreadPoolExecutor().submit(meanwhile).result()
    print(has_profvtab(profvtab.connect()))
    return sqlite3.Connection(*arguments, **options)
print(has_profvtab(profvtab.connect(factory=factory)), is_registered())"""
    assert without_loading(code) == ["0 1", "1", "1 0"]


def test_many_threads_connect_at_once(without_loading):
    code = """
from concurrent.futures import ThreadPoolExecutor
def count(connect):
    return sum(has_profvtab(connect(':memory:')) for _ in range(200))
print(*ThreadPoolExecutor(4).map(count, [profvtab.connect, sqlite3.connect] * 2), is_registered())"""
    assert without_loading(code) == ["200 0 200 0 0"]


def test_nothing_stays_registered_after_a_failure(without_loading):
    code = """
def interrupted(*arguments, **options):
    raise KeyboardInterrupt
for options in ({'database': '/absent/history.db'}, {'factory': interrupted}):
    try:
        profvtab.connect(**options)
    except BaseException as error:
        print(type(error).__name__, has_profvtab(sqlite3.connect(':memory:')), is_registered())"""
    assert without_loading(code) == ["OperationalError 0 0", "KeyboardInterrupt 0 0"]


@pytest.mark.parametrize("when", ["first", "afterwards"])
def test_connect_finds_pythons_sqlite_among_two(without_loading, tmp_path, when):
    other = tmp_path / "libother.so"
    shutil.copy(run("cc", "-print-file-name=libsqlite3.so").strip(), other)
    # Under its own SONAME, the copy would be the process's only SQLite.
    other.write_bytes(other.read_bytes().replace(b"libsqlite3.so.0\0", b"libanother.so.0\0"))
    code = f"""
import ctypes
ctypes.CDLL({str(other)!r}, ctypes.RTLD_GLOBAL)
print(has_profvtab(profvtab.connect()))"""
    assert without_loading(code, LD_PRELOAD=other if when == "first" else "") == ["1"]


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("profvtab.load(sqlite3.connect(':memory:'))", "open it with profvtab.connect()"),
        ("sys.modules['ctypes'] = None; profvtab.connect()", "nor ctypes"),
        (
            "import profvtab._automatic as a; a._sqlites = list; profvtab.connect()",
            "has a SQLite that takes no extensions",
        ),
    ],
)
def test_what_cannot_work_is_told_what_to_do(without_loading, code, advice):
    caught = f"try: {code}\nexcept sqlite3.NotSupportedError as error: print(error)"
    [message] = without_loading(caught)
    assert advice in message and "--enable-loadable-sqlite-extensions" in message


# ---- The example


def plot(python, function, directory):
    if not (find_spec("pandas") and find_spec("matplotlib")):
        pytest.skip("not installed: pandas, matplotlib")
    arguments = [NIGHTLY / "*.txt", function, "plot.png"]
    return attempt(python, EXAMPLE, *arguments, cwd=directory, MPLCONFIGDIR=str(directory))


# The last run does not call custom-set-member?.
@pytest.mark.parametrize("function", ["stop-word?", "custom-set-member?"])
def test_example_plots_a_function(python, tmp_path, function):
    process = plot(python, function, tmp_path)
    assert process.returncode == 0, process.stderr
    expected = [
        [path.stem, f"{total}.0", str(float(dict(rows).get(function, "nan"))), "ms"]
        for path, total, rows in nightly_runs()
    ]
    assert [line.lower().split() for line in process.stdout.splitlines()[1:]] == expected
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_example_refuses_an_unknown_function(python, tmp_path):
    process = plot(python, "absent", tmp_path)
    assert process.returncode == 1
    assert "no profile has a function named absent" in process.stderr
    assert not (tmp_path / "plot.png").exists()
