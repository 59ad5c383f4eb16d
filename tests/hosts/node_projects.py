"""New npm projects that use better-sqlite3 12."""

import fcntl
from pathlib import Path

import harness
from commands import run

NPM_INSTALL = ["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts"]
TOOLS = ["better-sqlite3@12", "@types/better-sqlite3@7", "@types/node@20", "typescript@5"]


def install_tools(directory):
    """Compiles better-sqlite3 against this Node's own headers, so that only npm is needed."""
    (directory / "package.json").write_text("{}")
    run(*NPM_INSTALL, *TOOLS, cwd=directory)
    prefix = Path(run("node", "-p", "process.execPath").strip()).parent.parent
    run(
        *["npm", "run", "build-release"],
        cwd=directory / "node_modules" / "better-sqlite3",
        npm_config_nodedir=str(prefix),
        JOBS="max",
        CFLAGS="-O0",
        CXXFLAGS="-O0",
    )


def node_tools():
    """A node_modules with TOOLS. It takes minutes to make, so it is kept between runs."""
    harness.need("node", "npm", "g++")
    directory = harness.BUILD / "node-tools"
    directory.mkdir(exist_ok=True)
    wanted = " ".join([run("node", "--version").strip(), *TOOLS])
    with (directory / "installed").open("a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        if stamp.read() != wanted:
            stamp.truncate(0)
            install_tools(directory)
            stamp.write(wanted)
    return directory / "node_modules"


def new_project(directory, package, tools):
    (directory / "package.json").write_text("{}")
    run(*NPM_INSTALL, "--offline", package, cwd=directory, npm_config_cache=str(directory / "npm"))
    for name in ("better-sqlite3", "@types"):
        (directory / "node_modules" / name).symlink_to(tools / name)
    return directory
