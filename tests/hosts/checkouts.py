"""Copies of the checkout, from which to build packages."""

import os
import shutil

import harness
from commands import VERSION, run

# Where `make deps-portable` puts patchelf and auditwheel.
PORTABLE_CONDA = os.environ.get("PORTABLE_CONDA", str(harness.BUILD / "conda-portable"))


def copy_checkout(directory):
    """Copies the sources as they are now, committed or not."""
    left_out = shutil.ignore_patterns(".*", "build", "fixtures", "__pycache__", "node_modules")
    return shutil.copytree(harness.ROOT, directory / "profvtab", ignore=left_out)


def copy_built_checkout(directory):
    """The same, with the objects under test in build/, so that make has only to link them."""
    checkout = copy_checkout(directory)
    for name in ("ext", "core"):
        shutil.copytree(harness.BUILD / name, checkout / "build" / name)
    (checkout / "build" / "conda-portable").symlink_to(PORTABLE_CONDA)
    return checkout


def make_wheel(directory, *variables):
    checkout = copy_built_checkout(directory)
    run("make", "wheel", *variables, cwd=checkout)
    [wheel] = checkout.glob("build/profvtab-*.whl")
    return wheel


def make_npm_package(checkout):
    run("make", "npm-package", cwd=checkout)
    return checkout / "build" / f"profvtab-{VERSION}.tgz"
