"""Records the benchmark's inputs into a directory. What is there already is kept."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import convert

HERE = Path(__file__).resolve().parent
MB = 1_000_000
PERF_BYTES = 200 * MB
FOLDED_BYTES = 100 * MB
PPROF_SAMPLES = 500_000
SAMPLES_PER_SECOND = 25_000
SAMPLES_PER_FOLDED_RUN = 10_000
SMALL_PPROF_FILES = 10_000
SAMPLES_PER_SMALL_PPROF = 100
RACKET_FILES = 20_000
RACKET_REPORT_BYTES = 20_000
DWARF_SECONDS = 10
DWARF_SAMPLES_PER_SECOND = 2000
JFR_BYTES = 100 * MB
JFR_SECONDS = 20


def run(*command, **environment):
    subprocess.run(command, check=True, env={**os.environ, **environment}, stdout=sys.stderr)


def save_perf_text(samples):
    """Returns all the stacks. The first of them go into perf.txt, with their answer beside it."""
    stacks, interned = [], {}
    selfs, totals = Counter(), Counter()
    with open("perf.txt", "wb") as out:
        for text, stack in samples:
            stacks.append(interned.setdefault(stack, stack))
            if out.tell() < PERF_BYTES:
                out.write(text)
                selfs[stack[0][1]] += 1
                totals.update({name for _, name in stack})
            elif len(stacks) >= PPROF_SAMPLES:
                break
    answer = {name.decode(): (selfs[name], total) for name, total in totals.items()}
    Path("perf.answer.json").write_text(json.dumps(answer))
    return stacks


def save_flat_perf_text():
    """All the samples without their call chains, repeated up to the size."""
    script = ["perf", "script", "--hide-call-graph", "-i", "perf.data"]
    text = subprocess.run(script, capture_output=True, check=True).stdout
    copies = max(1, round(PERF_BYTES / len(text)))
    Path("perf-flat.txt").write_bytes(text * copies)
    selfs = Counter(convert.flat_name(line) for line in text.splitlines())
    answer = {name.decode(): [count * copies] for name, count in selfs.items()}
    Path("perf-flat.answer.json").write_text(json.dumps(answer))


def record_perf():
    """Go's type checker on the standard library. Go keeps frame pointers."""
    run("go", "build", "-o", "typecheck", HERE / "typecheck.go", CGO_ENABLED="0")
    workload = ["./typecheck", str(PPROF_SAMPLES // SAMPLES_PER_SECOND + 3)]
    sampling = ["-e", "cpu-clock", "-F", str(SAMPLES_PER_SECOND), "-g", "-m", "4096"]
    run("perf", "record", *sampling, "-o", "perf.data", "--", *workload, CGO_ENABLED="0")
    script = ["perf", "script", "--no-inline", "-i", "perf.data"]
    with subprocess.Popen(script, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        stacks = save_perf_text(convert.read_samples(process.stdout))
        process.kill()
    save_flat_perf_text()

    with open("folded.txt", "wb") as out:
        for start in range(0, len(stacks), SAMPLES_PER_FOLDED_RUN):
            if out.tell() < FOLDED_BYTES:
                out.write(convert.as_folded(stacks[start : start + SAMPLES_PER_FOLDED_RUN]))
    os.makedirs("pprof-files", exist_ok=True)
    for number in range(SMALL_PPROF_FILES):
        start = number * (len(stacks) - SAMPLES_PER_SMALL_PPROF) // SMALL_PPROF_FILES
        small = convert.as_pprof(stacks[start : start + SAMPLES_PER_SMALL_PPROF])
        Path(f"pprof-files/{number:05}.pb.gz").write_bytes(small)
    Path("pprof-x10.pb.gz").write_bytes(convert.as_pprof(stacks, copies=10))
    Path("pprof.pb.gz").write_bytes(convert.as_pprof(stacks))


def pack_pprof_files():
    """The small pprof files, in one archive."""
    run("tar", "--sort=name", "-czf", "pprof-files.part", "pprof-files")
    os.rename("pprof-files.part", "pprof-files.tar.gz")


def record_dwarf():
    """clang compiling our own files. It keeps no frame pointers."""
    root = HERE.parent.parent
    flags = ["-O2", "-g", "-D_GNU_SOURCE", f"-I{root / 'ext'}", "-fintegrated-cc1", "-S"]
    sampling = ["-e", "cpu-clock:u", "-F", str(DWARF_SAMPLES_PER_SECOND), "-m", "4096"]
    record = ["perf", "record", *sampling, "--call-graph", "dwarf", "-o", "../dwarf.part"]
    sources = sorted(root.glob("ext/formats/*/*.c"))
    os.makedirs("assembly", exist_ok=True)
    # Stopped at its time, clang exits with a failure.
    compile_all = ["timeout", str(DWARF_SECONDS), "clang", *flags, *sources]
    subprocess.run([*record, "--", *compile_all], cwd="assembly", check=False)
    shutil.rmtree("assembly")
    os.rename("dwarf.part", "dwarf.data")


def record_jfr():
    """javac compiling generated classes; the recording is joined to itself up to the size."""
    settings = "settings=profile,jdk.ExecutionSample#period=1ms,filename=jfr.part"
    run("java", f"-XX:StartFlightRecording={settings}", HERE / "Compile.java", str(JFR_SECONDS))
    recording = Path("jfr.part").read_bytes()
    os.remove("jfr.part")
    Path("javac.jfr").write_bytes(recording * round(JFR_BYTES / len(recording)))


def record_callgrind():
    """clang compiling one of our own files."""
    root = HERE.parent.parent
    flags = ["-O2", "-g", "-D_GNU_SOURCE", f"-I{root / 'ext'}", "-fintegrated-cc1"]
    compile_one = ["clang", *flags, "-c", root / "ext/base/number.c", "-o", os.devnull]
    detail = ["--dump-instr=yes", "--collect-jumps=yes", "--callgrind-out-file=callgrind.part"]
    run("valgrind", "-q", "--tool=callgrind", *detail, *compile_one)
    os.rename("callgrind.part", "callgrind.out")


def record_cpuprofile():
    """tsc checking its own JavaScript."""
    run("npm", "install", "--silent", "--no-save", "--prefix", ".", "typescript@5.6")
    shutil.copy("node_modules/typescript/lib/tsc.js", "subject.js")
    profiling = ["--cpu-prof", "--cpu-prof-interval=100", "--cpu-prof-name=cpuprofile.part"]
    tsc = ["node_modules/typescript/lib/tsc.js", "--allowJs", "--checkJs", "--noEmit", "subject.js"]
    # tsc finds type errors, and so exits with a failure.
    subprocess.run(["node", *profiling, *tsc], stdout=subprocess.DEVNULL, check=False)
    os.rename("cpuprofile.part", "tsc.cpuprofile")


def record_racket():
    """The reports nearest to 20 KB among those of Racket compiling its libraries, copied in turn."""
    os.makedirs("racket-recorded", exist_ok=True)
    run("racket", HERE / "compile.rkt", "racket-recorded")
    reports = [path.read_bytes() for path in sorted(Path("racket-recorded").iterdir())]
    reports.sort(key=lambda report: abs(len(report) - RACKET_REPORT_BYTES))
    reports = reports[:5]
    os.makedirs("racket-part", exist_ok=True)
    for number in range(RACKET_FILES):
        Path(f"racket-part/{number:05}.txt").write_bytes(reports[number % len(reports)])
    os.rename("racket-part", "racket-files")


RECORDERS = {
    "pprof.pb.gz": record_perf,
    "pprof-files.tar.gz": pack_pprof_files,
    "dwarf.data": record_dwarf,
    "javac.jfr": record_jfr,
    "callgrind.out": record_callgrind,
    "tsc.cpuprofile": record_cpuprofile,
    "racket-files": record_racket,
}


def main(directory):
    os.makedirs(directory, exist_ok=True)
    os.chdir(directory)
    for last_product, record in RECORDERS.items():
        if not os.path.exists(last_product):
            print(f"recording: {record.__doc__}", file=sys.stderr)
            record()


if __name__ == "__main__":
    main(*sys.argv[1:])
