"""Runs pytest on the plain build, the sanitized one or both, and ends with one count of it all."""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

# The tests take 1 for an SQL error, so a sanitizer's finding must end a process in another way.
# UBSan's trap is SIGILL on x86 and SIGTRAP on Arm.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=1:allocator_may_return_null=1:exitcode=99"
    ":handle_sigill=1:handle_sigtrap=1:malloc_context_size=8",
    "UBSAN_OPTIONS": "print_stacktrace=1:exitcode=99",
}


def run_pytest(title, environment, arguments):
    print(f"== {title}", flush=True)
    with tempfile.TemporaryDirectory() as directory:
        counts_file = Path(directory) / "counts.json"
        status = subprocess.call(
            [sys.executable, "-m", "pytest", *arguments],
            env={**os.environ, **environment, "PROFVTAB_COUNTS": str(counts_file)},
        )
        counts = Counter(json.loads(counts_file.read_text()) if counts_file.exists() else {})
    if status != 0 and counts["failed"] == 0:
        counts["failed"] = 1  # pytest itself broke down, or found no tests
    return counts


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", metavar="BUILD")
    parser.add_argument("--sanitized", metavar="BUILD")
    parser.add_argument("--runtime", default="", help="the AddressSanitizer library to preload")
    parser.add_argument("--jobs", default="auto")
    parser.add_argument("pytest_arguments", nargs="*")
    return parser.parse_args()


def main():
    options = parse_arguments()
    arguments = options.pytest_arguments
    if importlib.util.find_spec("xdist"):
        arguments = ["-n", options.jobs, *arguments]

    counts = Counter()
    if options.plain:
        counts += run_pytest("plain", {"PROFVTAB_BUILD": options.plain}, arguments)
    if options.sanitized:
        environment = {
            "PROFVTAB_BUILD": options.sanitized,
            "PROFVTAB_PRELOAD": options.runtime,
            **SANITIZER_OPTIONS,
        }
        counts += run_pytest("under ASan and UBSan", environment, arguments)

    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
