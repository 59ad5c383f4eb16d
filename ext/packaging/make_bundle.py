"""Gathers what the wheel and the npm package hold: lib/, bin/, man/ and licenses/.

Given patchelf, it also copies the shared libraries that the extension needs, and writes the file
oldest-glibc, which says that the bundle needs no other library.
"""

from __future__ import annotations

import argparse
import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PART_OF_GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.|ld-linux|ld64\.so")
COMMON_LICENSE = re.compile(r"/usr/share/common-licenses/[\w.-]*\w")
# The one requirement on glibc whose name has no version in it.
GLIBC_WITH_PACKED_RELOCATIONS = (2, 36)

NOTICES_HEADING = """\
This package holds code from the libraries below. Each line names a source package of the system
that it was built on, and its version: `apt-get source NAME=VERSION` fetches the source.
NAME.txt is its notice, and the other files are the licences that the notices refer to.
Shared libraries have had their file names and symbols renamed, and are otherwise unchanged.

"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def needed_libraries(binary: Path) -> dict[str, Path]:
    """Every shared library that loading this one brings in, but glibc's."""
    found = re.findall(r"^\s*(\S+) => (.+) \(0x", output_of("ldd", binary), re.MULTILINE)
    return {name: Path(path) for name, path in found if not PART_OF_GLIBC.search(name)}


def exported_names(library: Path) -> set[str]:
    listed = output_of("nm", "--dynamic", "--defined-only", library).splitlines()
    # An absolute symbol is the name of a version.
    return {name.partition("@")[0] for _, kind, name in map(str.split, listed) if kind != "A"}


def bundle_libraries(extension: Path, libraries: dict[str, Path], patchelf: str) -> None:
    """Copies the libraries beside the extension, under names that no host has.

    New file names are not enough. SQLite loads extensions with RTLD_GLOBAL, so the loader would mix
    the functions of our copy with those of a host's other version, in both directions.
    """
    content = b"".join(path.read_bytes() for path in libraries.values())
    mark = f"profvtab{hashlib.sha256(content).hexdigest()[:8]}"
    copies = {name: extension.with_name(name.replace(".so", f"-{mark}.so")) for name in libraries}
    for name, copy in copies.items():
        shutil.copyfile(libraries[name], copy)
        output_of(patchelf, "--set-soname", copy.name, copy)

    symbols = {symbol for path in libraries.values() for symbol in exported_names(path)}
    replacements = [
        word for name, copy in copies.items() for word in ("--replace-needed", name, copy.name)
    ]
    with tempfile.NamedTemporaryFile("w") as renames:
        renames.writelines(f"{symbol} {mark}_{symbol}\n" for symbol in sorted(symbols))
        renames.flush()
        for binary in [extension, *copies.values()]:
            output_of(patchelf, *replacements, binary)
            output_of(patchelf, "--set-rpath", "$ORIGIN", binary)
            output_of(patchelf, "--rename-dynamic-symbols", renames.name, binary)


def oldest_glibc(binaries: list[Path]) -> str:
    needs = output_of("objdump", "--private-headers", *binaries)
    versions = [
        (int(major), int(minor)) for major, minor in re.findall(r"GLIBC_(\d+)\.(\d+)", needs)
    ]
    if "GLIBC_ABI_DT_RELR" in needs:
        versions.append(GLIBC_WITH_PACKED_RELOCATIONS)
    return ".".join(map(str, max(versions)))


def owners_of(files: list[Path]) -> dict[Path, str]:
    """The Debian package that has installed each file, where one has."""
    names = {str(file.resolve()): file for file in files}
    # dpkg knows some files of /usr/lib by their old place in /lib.
    names |= {name.removeprefix("/usr"): file for name, file in names.items()}
    search = ["dpkg-query", "--search", *names]
    listed = subprocess.run(search, capture_output=True, text=True, check=False).stdout
    found = re.findall(r"^(\S+): (.+)$", listed, re.MULTILINE)
    return {names[name]: package for package, name in found if name in names}


def copy_notices(libraries: list[Path], directory: Path) -> list[Path]:
    """Returns the libraries for which the system has no notice."""
    if not shutil.which("dpkg-query"):
        return libraries
    directory.mkdir()
    owners = owners_of(libraries)
    sources, without_notice = set(), []
    for library in libraries:
        package = owners.get(library, "")
        notice = Path("/usr/share/doc", package.partition(":")[0], "copyright")
        if not package or not notice.exists():
            without_notice.append(library)
            continue
        form = "--showformat=${source:Package} ${source:Version}"
        source = output_of("dpkg-query", "--show", form, package)
        sources.add(source)
        shutil.copyfile(notice, directory / f"{source.split()[0]}.txt")
        for license_path in map(Path, COMMON_LICENSE.findall(notice.read_text(encoding="utf-8"))):
            if license_path.exists():
                shutil.copyfile(license_path, directory / license_path.name)
    (directory / "README").write_text(NOTICES_HEADING + "\n".join(sorted(sources)) + "\n")
    return without_notice


def install(source: Path, target: Path, mode: int) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(mode)
    return target


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--extension", type=Path, required=True)
    parser.add_argument("--command", type=Path, required=True)
    parser.add_argument("--man-page", type=Path, required=True)
    parser.add_argument("--archives", type=Path, nargs="*", default=[], help="linked statically")
    parser.add_argument("--patchelf", help="version 0.18 or later")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    bundle = arguments.directory
    shutil.rmtree(bundle, ignore_errors=True)
    # Inside a package the library is profvtab.so on every system: it is loaded by its full path.
    extension = install(arguments.extension, bundle / "lib" / "profvtab.so", 0o644)
    command = install(arguments.command, bundle / "bin" / "profvtab", 0o755)
    install(arguments.man_page, bundle / "man" / arguments.man_page.name, 0o644)
    output_of("strip", "-x" if sys.platform == "darwin" else "--strip-unneeded", extension, command)

    libraries = needed_libraries(extension) if arguments.patchelf else {}
    without_notice = copy_notices([*libraries.values(), *arguments.archives], bundle / "licenses")
    if without_notice:
        problem = f"dpkg has no notice for {', '.join(path.name for path in without_notice)}"
        if arguments.patchelf:
            sys.exit(f"{problem}; for a package that bundles no libraries, set PATCHELF=")
        print(f"{problem}; add theirs before you pass the package on.", file=sys.stderr)
    if arguments.patchelf:
        bundle_libraries(extension, libraries, arguments.patchelf)
        (bundle / "oldest-glibc").write_text(oldest_glibc([command, *extension.parent.iterdir()]))
    else:
        print(
            "This package needs this machine's libraries; docs/install.md tells of portable ones.",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main()
