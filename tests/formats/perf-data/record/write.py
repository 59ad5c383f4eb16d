"""Writes the fixtures. A real recording would hold this machine's name, and need its binaries."""

import sys
from pathlib import Path

import perf_records as perf
from perf_records import CLOCK, IN_KERNEL, IN_USER, KERNEL, ROUND, halves, string, words

FAULTS = perf.Event(
    "page-faults",
    id=2,
    config=2,
    fields=perf.USUAL | perf.CPU | perf.RAW | perf.REGS | perf.STACK,
    registers=0x1C0,
)
DUMP = halves(4, 0) + words(2, 0x7000, 0x7000, 0x1010) + words(32, 0x7010, 0x2020, 0, 0, 32)
RECORDS = [
    CLOCK.comm("shop"),
    CLOCK.mmap("[shop]", 0x1000),
    CLOCK.mmap("[cart]", 0x2000),
    CLOCK.kernel_symbol("bpf_prog_filter", 0x9000),
    CLOCK.sample(IN_USER, 0x2010, 0x1010, time=3_000_000),
    ROUND,
    CLOCK.fork(8, 8, time=2_000_000),
    CLOCK.sample(IN_KERNEL, 0x9000, IN_USER, 0x1010, time=4_000_000, pid=8, mode=KERNEL),
    FAULTS.sample(ip=0x1010, time=5_000_000, period=3, tail=DUMP),
    ROUND,
]
HEAD = {
    "events": [CLOCK, FAULTS],
    "features": {
        perf.BUILD_IDS: perf.build_id_record("/opt/shop", b"12345678"),
        perf.ARCH: string("x86_64"),
        perf.COMMAND_LINE: halves(2) + string("perf") + string("record"),
    },
}

folder = Path(sys.argv[1])
(folder / "file.data").write_bytes(perf.as_file(*RECORDS, **HEAD))
(folder / "pipe.data").write_bytes(perf.as_pipe(*RECORDS, **HEAD))
packed = perf.compressed(b"".join(RECORDS), 100)
(folder / "compressed.data").write_bytes(perf.as_file(packed, **HEAD))
