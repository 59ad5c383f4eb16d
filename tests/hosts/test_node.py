"""The Node package, installed with npm into a new project that uses better-sqlite3 12."""

import json
import shutil
import tarfile

import pytest

import harness
from checkouts import copy_built_checkout, make_npm_package
from commands import VERSION, attempt, check_the_command, run
from nightly import NIGHTLY, nightly_runs
from node_projects import new_project, node_tools

FILES = {"index.d.ts", "index.js", "bin/profvtab", "lib/profvtab.so", "licenses/libarchive.txt"}


@pytest.fixture(scope="module")
def tools():
    return node_tools()


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    harness.need("node", "npm")
    return copy_built_checkout(tmp_path_factory.mktemp("node"))


@pytest.fixture(scope="module")
def package(checkout):
    return make_npm_package(checkout)


@pytest.fixture(scope="module")
def project(package, tools, tmp_path_factory):
    return new_project(tmp_path_factory.mktemp("project"), package, tools)


def check_example(project):
    shutil.copy(harness.EXAMPLES / "node" / "hottest.mjs", project)
    expected = []
    for path, total, rows in nightly_runs():
        hottest = sorted(rows, key=lambda row: -row[1])[:3]
        expected += [f"{path}: {total} ms", *(f"{cost:8} ms  {name}" for name, cost in hottest)]
    assert run("node", "hottest.mjs", NIGHTLY / "*.txt", cwd=project).splitlines() == expected


def test_example(project):
    check_example(project)


def test_package_has_the_library_the_version_and_its_platform(package):
    with tarfile.open(package) as archive:
        assert set(archive.getnames()) >= {f"package/{name}" for name in FILES}
        manifest = json.load(archive.extractfile("package/package.json"))
    system, processor = run("node", "-p", "process.platform + ' ' + process.arch").split()
    assert (manifest["version"], manifest["os"], manifest["cpu"]) == (
        VERSION,
        [system],
        [processor],
    )
    assert "scripts" not in manifest


def test_the_project_has_the_command(project):
    check_the_command(project / "node_modules" / ".bin" / "profvtab")


def test_plain_npm_pack(checkout, package, tools, tmp_path):
    source = checkout / "ext" / "bindings" / "node"
    before = sorted(source.iterdir())
    run("npm", "pack", "--pack-destination", tmp_path, cwd=source)
    assert sorted(source.iterdir()) == before
    packed = tmp_path / f"profvtab-{VERSION}.tgz"
    with tarfile.open(packed) as plain, tarfile.open(package) as made:
        assert sorted(plain.getnames()) == sorted(made.getnames())
    check_example(new_project(tmp_path, packed, tools))


def test_plain_npm_pack_refuses_another_version_than_the_librarys(tmp_path):
    harness.need("npm")
    source = copy_built_checkout(tmp_path) / "ext" / "bindings" / "node"
    run("npm", "pkg", "set", "version=0.0.1", cwd=source)
    process = attempt("npm", "pack", cwd=source)
    assert process.returncode != 0
    assert f"package.json to {VERSION}" in process.stderr


@pytest.mark.parametrize(
    ("kind", "imports"),
    [
        ("commonjs", "const Database = require('better-sqlite3'), profvtab = require('profvtab');"),
        ("module", "import Database from 'better-sqlite3'; import profvtab from 'profvtab';"),
        ("module", "import Database from 'better-sqlite3'; import * as profvtab from 'profvtab';"),
    ],
)
def test_each_way_to_import(project, kind, imports):
    code = """
        const db = new Database(':memory:');
        profvtab.load(db);
        console.log(db.prepare('SELECT prof_version()').pluck().get());
        console.log(profvtab.getLoadablePath());"""
    output = run("node", f"--input-type={kind}", "-e", imports + code, cwd=project)
    library = project.resolve() / "node_modules" / "profvtab" / "lib" / "profvtab.so"
    assert output.splitlines() == [VERSION, str(library)]


def test_a_buffer_is_a_profile_and_a_bad_source_is_an_exception(project):
    code = """
        const db = require('better-sqlite3')(':memory:');
        require('profvtab').load(db);
        const total = db.prepare('SELECT total FROM profiles(?)').pluck();
        try { total.get('absent.txt'); } catch (error) { console.log(error.message); }
        console.log(total.get(Buffer.from('main;a 3\\nmain;b 4\\n')));"""
    message, total = run("node", "-e", code, cwd=project).splitlines()
    assert "absent.txt" in message
    assert total == "7"


@pytest.mark.parametrize("argument", ["", "'history.db'"])
def test_load_refuses_what_is_no_database(project, argument):
    process = attempt("node", "-e", f"require('profvtab').load({argument})", cwd=project)
    assert "TypeError: profvtab: load() needs a database" in process.stderr


def test_types_reach_a_checker(project, tools):
    (project / "typed.mts").write_text("""
        import Database from "better-sqlite3";
        import { getLoadablePath, load } from "profvtab";
        load(new Database(":memory:"));
        const path: string = getLoadablePath();
        // @ts-expect-error
        load(path);""")
    options = ["--strict", "--noEmit", "--skipLibCheck", "--module", "nodenext"]
    assert run(tools / ".bin" / "tsc", *options, "typed.mts", cwd=project) == ""
