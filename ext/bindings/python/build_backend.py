"""Builds the wheel: pip calls build_wheel (PEP 517), and `make wheel` runs this file."""

from __future__ import annotations

import argparse
import base64
import hashlib
import os
import platform
import re
import stat
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path
from typing import NoReturn

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]

METADATA = """\
Metadata-Version: 2.1
Name: profvtab
Version: {version}
Summary: Profilers' reports as SQLite tables
Requires-Python: >=3.9
Classifier: Typing :: Typed
"""

WHEEL = """\
Wheel-Version: 1.0
Generator: profvtab
Root-Is-Purelib: false
Tag: {tag}
"""


class UnsupportedOperation(Exception):
    """PEP 517's name for the error that tells a front end to build a wheel instead."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> NoReturn:
    raise UnsupportedOperation("profvtab has no sdist; build a wheel, or run `make dist`")


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory() as build:
        return write_wheel(compile_library(Path(build)), Path(wheel_directory))


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    """Without this, pip would compile once to read the version and again to install."""
    directory = Path(metadata_directory, dist_info())
    directory.mkdir()
    (directory / "METADATA").write_text(METADATA.format(version=version()))
    return directory.name


def compile_library(build: Path) -> Path:
    library = build / "profvtab.so"
    command = ["make", "-s", f"-j{os.cpu_count() or 1}", f"BUILD={build}", f"LIBRARY={library}"]
    try:
        subprocess.run([*command, str(library)], cwd=ROOT, check=True)
    except (OSError, subprocess.CalledProcessError):
        sys.exit(
            "profvtab: the library did not compile; install make, a C compiler and the headers of "
            "SQLite, zlib, zstd, libiberty, expat, PCRE2 and xxHash. "
            "On Debian or Ubuntu: apt-get install make gcc libexpat1-dev "
            "libc6-dev libsqlite3-dev zlib1g-dev libzstd-dev libxxhash-dev libpcre2-dev libiberty-dev"
        )
    return library


def version() -> str:
    header = (ROOT / "include" / "profvtab.h").read_text(encoding="utf-8")
    [number] = re.findall(r'#define PROFVTAB_VERSION "(.+)"', header)
    return str(number)


def dist_info() -> str:
    return f"profvtab-{version()}.dist-info"


def platform_tag() -> str:
    """Not manylinux, which would promise that the library does not need the system's libzstd."""
    if sys.platform == "darwin":
        # Python's own tag may say universal2, but the library is built for this machine alone.
        release = os.environ.get("MACOSX_DEPLOYMENT_TARGET") or platform.mac_ver()[0]
        return f"macosx_{release.split('.')[0]}_0_{platform.machine()}"
    return re.sub(r"[-.]", "_", sysconfig.get_platform())


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n"


def write_wheel(library: Path, directory: Path) -> str:
    # The library does not link to Python, so one wheel serves every version of it.
    tag = f"py3-none-{platform_tag()}"
    files = {
        "profvtab/__init__.py": (HERE / "profvtab" / "__init__.py").read_bytes(),
        "profvtab/py.typed": b"",
        "profvtab/lib/profvtab.so": library.read_bytes(),
        f"{dist_info()}/METADATA": METADATA.format(version=version()).encode(),
        f"{dist_info()}/WHEEL": WHEEL.format(tag=tag).encode(),
    }
    record = f"{dist_info()}/RECORD"
    lines = [record_line(name, content) for name, content in files.items()]
    files[record] = "".join([*lines, f"{record},,\n"]).encode()

    wheel = directory / f"profvtab-{version()}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            # An entry's date is fixed, so the same files give the same wheel.
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel.name


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Packs a compiled library as a wheel.")
    parser.add_argument("library", type=Path)
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    print(arguments.directory / write_wheel(arguments.library, arguments.directory))
