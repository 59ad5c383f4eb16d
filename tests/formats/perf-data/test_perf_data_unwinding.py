"""--call-graph dwarf, on dumps that a program has taken of its own stack."""

import gzip
import os
import platform
import re
import subprocess
import threading

import pytest

import perf_records as perf
from harness import EMULATOR, FORMATS_DIR, need, quote, rows, value
from perf_records import Event, words

SOURCE = FORMATS_DIR / "perf-data" / "record" / "dump.c"
MACHINE = platform.machine()
# perf's numbers of the frame pointer, the stack pointer and the instruction pointer.
REGISTERS = {"x86_64": (6, 7, 8), "aarch64": (29, 31, 32)}
CALLS = "main;outer;middle;leaf"


def dumping(machine):
    mask = sum(1 << number for number in REGISTERS[machine])
    return Event(fields=perf.USUAL | perf.REGS | perf.STACK, registers=mask)


def dumped(event, frame, stack_pointer, address, stack, width=2):
    registers = words(width, frame, stack_pointer, address)
    return event.sample(ip=address, tail=registers + words(len(stack)) + stack + words(len(stack)))


def build(*flags):
    need("cc", "readelf")
    if EMULATOR or MACHINE not in REGISTERS:
        pytest.skip("the compiler's programs are not unwound here")
    command = ["cc", "-O1", "-fomit-frame-pointer", "-Wl,--build-id", *flags, SOURCE, "-o", "dump"]
    subprocess.run(command, check=True)


def recording(*arguments, stack_size=None):
    head, *maps = subprocess.check_output(["./dump", *arguments], text=True).splitlines()
    *numbers, stack = head.split()
    stack_pointer, frame, address = (int(number, 16) for number in numbers)
    event, records, build_ids = dumping(MACHINE), [], b""
    for span, _, offset, _, _, path in (
        line.split() for line in maps if re.search("xp .* /", line)
    ):
        start, end = (int(bound, 16) for bound in span.split("-"))
        records.append(event.mmap(path, start, end - start, int(offset, 16)))
        notes = subprocess.check_output(["readelf", "-n", path], text=True)
        build_id = re.search(r": ([0-9a-f]{16,})$", notes, re.MULTILINE)[1]
        build_ids += perf.build_id_record(path, bytes.fromhex(build_id))
    sample = dumped(event, frame, stack_pointer, address, bytes.fromhex(stack)[:stack_size])
    features = {perf.BUILD_IDS: build_ids, perf.ARCH: perf.string(MACHINE)}
    return perf.as_file(*records, sample, perf.ROUND * 2, events=[event], features=features)


def stack_of(source="'p'", options=""):
    return value(f"SELECT stack FROM samples({source}, '{options}')")


@pytest.mark.parametrize(
    "flags", [["-pie", "-fPIE"], ["-no-pie"], ["-g", "-fno-asynchronous-unwind-tables"]], ids=str
)
def test_a_stack_reaches_the_start_of_the_program(flags, write):
    build(*flags)
    write("p", recording())
    assert re.fullmatch(f"_start;.*;{CALLS}", stack_of())


@pytest.mark.skipif(MACHINE != "x86_64", reason="only there has the C library rules for it")
def test_a_stack_goes_on_past_a_signal(write):
    build()
    write("p", recording("signal"))
    assert re.fullmatch("_start;.*;main;outer;middle;.*;leaf", stack_of())


def test_a_stack_ends_with_its_dump(write):
    build()
    write("p", recording(stack_size=8))
    assert stack_of() == "leaf"


def test_build_ids_are_found_after_the_data_however_that_comes(write):
    build()
    content = recording()
    write("p", gzip.compress(content))
    assert stack_of().endswith(CALLS)
    assert stack_of(quote(content), "symbols=auto").endswith(CALLS)
    os.mkfifo("pipe")
    threading.Thread(target=write, args=("pipe", content), daemon=True).start()
    assert stack_of("'pipe'").endswith(CALLS)


def test_a_rebuilt_binary_is_not_used(write):
    build()
    write("p", recording())
    build("-Wl,--build-id=uuid")
    assert stack_of() == "[unknown]"
    assert any("cannot be unwound" in text for (text,) in rows("SELECT message FROM problems('p')"))


@pytest.mark.parametrize("machine", REGISTERS)
def test_code_without_tables_is_left_by_its_frame_pointer(machine):
    event = dumping(machine)
    sample = dumped(event, 0x7008, 0x7000, 0x1000, words(0, 0x7018, 0x1010, 0x7018, 0x1020))
    features = {perf.ARCH: perf.string(machine)}
    content = perf.as_file(event.mmap("[jit]", 0x1000), sample, events=[event], features=features)
    assert value(f"SELECT depth FROM samples({quote(content)})") == 3


def test_other_processors_get_a_warning():
    event = dumping("x86_64")
    content = perf.as_file(dumped(event, 0, 0, 1, bytes(8), width=1), events=[event])
    assert "only x86-64 and aarch64" in value(f"SELECT message FROM problems({quote(content)})")
