"""What the tests of the Python and Node packages share."""

import re
import shutil

import harness
from example_runs import NIGHTLY, REPORT_ROW


def copy_checkout(directory):
    """Copies the sources as they are now, committed or not."""
    left_out = shutil.ignore_patterns(".*", "build", "fixtures", "__pycache__", "node_modules")
    return shutil.copytree(harness.ROOT, directory / "profvtab", ignore=left_out)


def copy_built_checkout(directory):
    """The same, with the library under test in build/, so that make compiles nothing."""
    checkout = copy_checkout(directory)
    (checkout / "build").mkdir()
    shutil.copy(harness.LIBRARY, checkout / "build")
    makefile = checkout / "Makefile"
    makefile.write_text("override OBJECTS :=\n" + makefile.read_text())
    return checkout


def nightly_runs():
    """Each report's path, total and (name, self) rows, read from its text without profvtab."""
    for path in sorted(NIGHTLY.glob("*.txt")):
        text = path.read_text()
        [total] = re.findall(r"Total cpu time observed: (\d+)ms", text)
        rows = REPORT_ROW.findall(text)
        yield path, int(total), [(name, int(cost)) for cost, name in rows]
