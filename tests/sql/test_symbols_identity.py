"""Whether a file is the one that a perf recording ran, by inode, generation, owner and time."""

import fcntl
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import perf_records as perf
from harness import EMULATOR, need, quote, rows
from perf_records import CLOCK

pytestmark = pytest.mark.skipif(
    bool(EMULATOR) or sys.platform != "linux", reason="the programs must be this machine's ELF"
)

FS_IOC_GETVERSION = 0x80007601 | struct.calcsize("l") << 16
BASE = 0x7F0000000000
BUILD_ID = bytes([0xAB] * 20)
SECOND = 10**9
UNKNOWN = "[unknown]"
NOBODY = 65534


@pytest.fixture(autouse=True)
def in_own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build(function="work", build_id=BUILD_ID):
    need("cc", "nm")
    Path("app.c").write_text(f"void {function}(void) {{}} int main(void) {{ return 0; }}")
    flags = ["-pie", "-fPIE", f"-Wl,--build-id=0x{build_id.hex()}"]
    subprocess.run(["cc", *flags, "app.c", "-o", "app"], check=True)


def generation_of_app():
    try:
        with open("app") as file:
            generation = struct.unpack("II", fcntl.ioctl(file, FS_IOC_GETVERSION, bytes(8)))[0]
    except OSError:
        generation = 0
    return generation or pytest.skip("this file system has no inode generations")


def end_recording(nanoseconds):
    os.utime("p", ns=(nanoseconds, nanoseconds))


def record(*, late_id=None, **identity):
    """One sample in `work`, in a recording that ends a second after ./app was made."""
    symbols = map(str.split, subprocess.check_output(["nm", "app"], text=True).splitlines())
    address = next(int(words[0], 16) for words in symbols if words[-1] == "work")
    path, status = os.path.abspath("app"), os.stat("app")
    mapping = CLOCK.mmap(path, BASE, 1 << 20, **{"inode": status.st_ino, **identity})
    features = {perf.BUILD_IDS: perf.build_id_record(path, late_id)} if late_id else {}
    Path("p").write_bytes(perf.as_file(mapping, CLOCK.sample(BASE + address), features=features))
    end_recording(status.st_ctime_ns + SECOND)


def expect(name, warning=None, options="symbols=auto", source="'p'", before=()):
    arguments = f"{source}, '{options}'"
    query = f"SELECT name, (SELECT group_concat(message) FROM problems({arguments}))"
    [(found, message)] = rows(*before, f"{query} FROM nodes({arguments})")
    assert found == name
    assert warning in message if warning else message is None


def blob():
    return quote(Path("p").read_bytes())


def test_an_inode_vouches_for_a_file_but_not_in_a_blob():
    build()
    record()
    expect("work")
    expect(UNKNOWN, "may not be the one that ran", source=blob())


def test_another_inode_is_used_only_from_a_chosen_directory():
    build()
    record(inode=os.stat("app").st_ino + 1)
    expect(UNKNOWN, "may not be the one that ran")
    expect("work", "unverified", "symbols=.")


def test_the_generation_must_be_the_recorded_one():
    build()
    record(generation=generation_of_app())
    expect("work")
    record(generation=generation_of_app() ^ 2)
    expect(UNKNOWN, "may not be the one that ran")


def test_a_file_rewritten_after_the_recording_gives_no_name():
    build()
    record()
    os.rename("app", "first")
    build("never_ran")
    shutil.copyfile("app", "first")
    os.rename("first", "app")
    end_recording(os.stat("app").st_ctime_ns - SECOND)
    expect(UNKNOWN, "may not be the one that ran")


def test_a_build_id_read_after_a_rebuild_is_distrusted():
    build()
    record(late_id=BUILD_ID, generation=generation_of_app())
    expect("work")
    record(late_id=BUILD_ID, generation=generation_of_app() ^ 2)
    expect(UNKNOWN, "rebuilt during the recording")
    # The same build, made again after the recording.
    end_recording(os.stat("app").st_ctime_ns - SECOND)
    expect("work")


def test_a_build_id_in_the_mapping_needs_no_inode():
    build()
    record(build_id=BUILD_ID)
    expect("work", source=blob())
    build("never_ran", bytes([0xCD] * 20))
    expect(UNKNOWN, "another build")


def test_a_debug_file_of_another_build_gives_no_name():
    need("objcopy")
    build()
    record(build_id=BUILD_ID)
    subprocess.run(["objcopy", "--strip-all", "app", "stripped"], check=True)
    build("never_ran", bytes([0xCD] * 20))
    subprocess.run(["objcopy", "--only-keep-debug", "app", "app.debug"], check=True)
    subprocess.run(["objcopy", "--add-gnu-debuglink=app.debug", "stripped", "app"], check=True)
    expect(UNKNOWN, "stripped")


def test_a_debug_file_alone_names_a_mapping_as_long_as_its_code(write):
    need("objcopy", "readelf")
    build()
    headers = subprocess.check_output(["readelf", "-lW", "app"], text=True).splitlines()
    [code] = [line.split() for line in headers if "LOAD" in line and "R E" in line]
    offset, start, size = (int(code[column], 16) for column in (1, 2, 5))
    symbols = map(str.split, subprocess.check_output(["nm", "app"], text=True).splitlines())
    address = next(int(words[0], 16) for words in symbols if words[-1] == "work")
    os.makedirs("kept/.build-id/ab")
    debug_file = f"kept/.build-id/ab/{BUILD_ID[1:].hex()}.debug"
    subprocess.run(["objcopy", "--only-keep-debug", "app", debug_file], check=True)
    page = 4096
    length = -(-(start % page + size) // page) * page
    for extra, *outcome in [(0, "work", None), (page, UNKNOWN, "only its debug file")]:
        place = (BASE + start // page * page, length + extra, offset // page * page)
        mapping = CLOCK.mmap("/opt/app", *place, build_id=BUILD_ID)
        write("p", perf.as_file(mapping, CLOCK.sample(BASE + address)))
        expect(*outcome, "symbols=kept")


@pytest.fixture
def jit_map(write):
    """Its id is above any that Linux gives, so it is no real process's."""
    pid = 2**30 + os.getpid()
    path = Path(f"/tmp/perf-{pid}.map")
    with path.open("x") as file:
        file.write("1000 10 compiled\n")
    write("p", perf.as_file(CLOCK.mmap("//anon", 0x1000, pid=pid), CLOCK.sample(0x1000, pid=pid)))
    end_recording(path.stat().st_mtime_ns)
    yield path
    path.unlink()


def test_a_jit_map_is_read_but_not_under_a_root(jit_map):
    expect("compiled")
    expect(UNKNOWN, "under a root", before=["SELECT prof_config('root', '/')"])


def test_a_jit_map_written_after_the_recording_may_be_of_another_process(jit_map):
    expect(UNKNOWN, "another process", source=blob())
    end_recording(jit_map.stat().st_mtime_ns - SECOND)
    expect(UNKNOWN, "another process")
    expect("compiled", "unverified", "symbols=/tmp")


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: os.symlink(Path("map").resolve(), path)])
def test_a_jit_map_is_no_pipe_or_link(jit_map, make):
    shutil.move(jit_map, "map")
    make(jit_map)
    expect(UNKNOWN, "a link")


def test_a_jit_map_of_another_user_is_not_read(jit_map):
    try:
        os.chown(jit_map, NOBODY - (os.geteuid() == NOBODY), -1)
    except OSError:
        pytest.skip("only root can give a file away")
    expect(UNKNOWN, "another user's")
