"""Builds the wheel: pip calls build_wheel (PEP 517), and `make wheel` runs this file."""

from __future__ import annotations

import argparse
import base64
import hashlib
import os
import platform
import re
import shlex
import shutil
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
        return Path(shutil.copy(make_wheel(Path(build)), wheel_directory)).name


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    """Without this, pip would compile once to read the version and again to install."""
    directory = Path(metadata_directory, dist_info())
    directory.mkdir()
    (directory / "METADATA").write_text(METADATA.format(version=version()))
    return directory.name


def make_wheel(build: Path) -> Path:
    # What pip compiles is for this machine, so it bundles no libraries.
    variables = [f"BUILD={build}", f"PYTHON={shlex.quote(sys.executable)}", "PATCHELF="]
    command = ["make", "-s", f"-j{os.cpu_count() or 1}", *variables, "wheel"]
    try:
        subprocess.run(command, cwd=ROOT, check=True)
    except (OSError, subprocess.CalledProcessError):
        sys.exit(
            "profvtab: the library did not compile; install make, a C compiler and the headers "
            "that docs/install.md lists. On Debian or Ubuntu: apt-get install make gcc libc6-dev "
            "libsqlite3-dev libarchive-dev libbz2-dev libdw-dev libelf-dev libexpat1-dev "
            "libiberty-dev liblzma-dev libpcre2-dev libxxhash-dev libzstd-dev nettle-dev zlib1g-dev"
        )
    [wheel] = build.glob("profvtab-*.whl")
    return wheel


def version() -> str:
    header = (ROOT / "include" / "profvtab.h").read_text(encoding="utf-8")
    [number] = re.findall(r'#define PROFVTAB_VERSION "(.+)"', header)
    return str(number)


def dist_info() -> str:
    return f"profvtab-{version()}.dist-info"


def macos_tag(release: str, machine: str) -> str:
    """Since macOS 11, only the first number of a release counts."""
    major, minor, *_ = [*release.split("."), "0"]
    return f"macosx_{major}_{minor if major == '10' else 0}_{machine}"


def platform_tag(bundle: Path) -> str:
    oldest_glibc = bundle / "oldest-glibc"
    if oldest_glibc.exists():
        return (
            f"manylinux_{oldest_glibc.read_text().strip().replace('.', '_')}_{platform.machine()}"
        )
    if sys.platform == "darwin":
        # Python's own tag may say universal2, but the library is built for this machine alone.
        release = os.environ.get("MACOSX_DEPLOYMENT_TARGET") or platform.mac_ver()[0]
        return macos_tag(release, platform.machine())
    return re.sub(r"[-.]", "_", sysconfig.get_platform())


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n"


def files_in(directory: Path, prefix: str, pattern: str = "*") -> dict[str, bytes]:
    return {f"{prefix}/{path.name}": path.read_bytes() for path in sorted(directory.glob(pattern))}


def write_wheel(bundle: Path, one_thread: Path, directory: Path) -> Path:
    # Nothing links to Python, so one wheel serves every version of it.
    tag = f"py3-none-{platform_tag(bundle)}"
    data = f"profvtab-{version()}.data"
    commands = files_in(bundle / "bin", f"{data}/scripts")
    files = {
        **files_in(HERE / "profvtab", "profvtab", "*.py"),
        "profvtab/py.typed": b"",
        **files_in(bundle / "lib", "profvtab/lib"),
        "profvtab/lib/one_thread.so": one_thread.read_bytes(),
        **commands,
        **files_in(bundle / "man", f"{data}/data/share/man/man1"),
        **files_in(bundle / "licenses", f"{dist_info()}/licenses"),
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
            entry.external_attr = (stat.S_IFREG | (0o755 if name in commands else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Packs compiled files as a wheel.")
    parser.add_argument("bundle", type=Path, help="what ext/packaging/make_bundle.py has made")
    parser.add_argument("one_thread", type=Path, help="one_thread.c, compiled")
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    print(write_wheel(arguments.bundle, arguments.one_thread, arguments.directory))
