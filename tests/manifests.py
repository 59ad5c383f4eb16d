"""What each format tells the shared tests about itself, in tests/formats/NAME/manifest.py.

As a program, with DIRECTORY and COUNT, it writes a profile of COUNT records in each spelling.
"""

import os
import re
import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from pathlib import Path

from harness import FORMATS_DIR, PRELOAD, quote

# `make test-every-format` sets this.
TRIES_EVERY_FORMAT = "PROFVTAB_EVERY_FORMAT" in os.environ

# As in ext/read/format.h. It decides which saved forms are tried.
Syntax = Enum("Syntax", ["BINARY", "JSON", "LINES", "REPORT"])

# What a profile records of calls: whole stacks, callers and callees, or nothing.
Shape = Enum("Shape", ["STACKS", "EDGES", "ROWS"])


@dataclass(kw_only=True)
class Spelling:
    """One way in which a format is written."""

    syntax: Syntax
    shape: Shape
    # A pattern for the names of its fixtures. A file belongs to the first spelling that matches.
    fixtures: str = "*"
    # A small fixture that uses much of the reader. Each of its allocations is made to fail.
    example: str
    # From names to a profile of one chain of calls, whose whole cost is in the last function.
    chain: Callable
    # From a count to a profile of so many records, and a third as many functions or more.
    # Without it, a chain of that length serves.
    many: Callable | None = None
    # Unless binary: the text of the cost in chain(["main", "work"]), and that with # for the number.
    cost: tuple[str, str] | None = None
    deepest_chain: int = 100_000
    # If the format cannot hold a name of many megabytes.
    longest_name: int | None = None
    # For text other than JSON in which a backslash is written as two.
    escapes_backslashes: bool = False
    # If the profiler follows the locale: a pattern whose two groups stand around a decimal point.
    decimal_point: str | None = None
    # More profiles to try in each saved form, by name.
    texts: dict = field(default_factory=dict)
    # Lines of a log that look like rows, and must do no harm below a report.
    lookalikes: str = ""
    # Two in a row are parts of one profile.
    merges: bool = False
    # If a big file is split among threads: from a number, a stack and a Random to a record, and
    # the options under which each record is a sample.
    record: Callable | None = None
    record_options: str = ""

    format: str = field(init=False)
    name: str = field(init=False)

    def long_profile(self, count):
        content = self.many(count) if self.many else self.chain([f"f{n}" for n in range(count)])
        return content if isinstance(content, bytes) else content.encode()

    def example_fixture(self):
        return next(f for f in all_fixtures() if f.name == f"{self.format}/{self.example}")


@dataclass(kw_only=True)
class Manifest:
    spellings: dict[str, Spelling]
    # The options of each file in with-options/. Those in fixtures/ need none.
    options: dict[str, str] = field(default_factory=dict)
    # Profiles that have lost costs: an error, or with partial=1 a warning.
    losses: dict = field(default_factory=dict)
    # Profiles that have lost nothing, but get a warning.
    oddities: dict = field(default_factory=dict)
    # Content that is an error, and a pattern for the message.
    errors: dict = field(default_factory=dict)
    # A head, and a piece to repeat for gigabytes. A limit must stop it.
    bombs: dict = field(default_factory=dict)
    # A fixture and the text after which to cut it. The cut must be noticed.
    half_records: list = field(default_factory=list)
    # Where no reader could notice a cut: the excuse, and a test of a cuts.SilentCut.
    # The manual tells users of each.
    silent_cuts: dict = field(default_factory=dict)


@dataclass
class Fixture:
    path: Path
    spelling: Spelling
    options: str

    @property
    def name(self):
        return f"{self.spelling.format}/{self.path.name}"

    @property
    def arguments(self):
        """Those with which a table reads it."""
        return f"{quote(self.path)}, {quote(self.options)}"

    def text(self):
        return self.path.read_text(encoding="utf-8")


@cache
def manifests():
    """By the name of the format."""
    found = {}
    for path in sorted(FORMATS_DIR.glob("*/manifest.py")):
        format = path.parent.name
        found[format] = runpy.run_path(str(path))["MANIFEST"]
        for name, spelling in found[format].spellings.items():
            spelling.format, spelling.name = format, f"{format}-{name}"
    return found


def spellings(*syntaxes):
    """Those of these syntaxes, or all."""
    every = [spelling for each in manifests().values() for spelling in each.spellings.values()]
    return [spelling for spelling in every if spelling.syntax in (syntaxes or Syntax)]


def typical_spellings():
    """For costly trials: the deepest of each syntax and shape, unless every format is asked for."""
    if TRIES_EVERY_FORMAT:
        return spellings()
    ranked = sorted(spellings(), key=lambda each: (not each.longest_name, each.deepest_chain))
    return list({(each.syntax, each.shape): each for each in ranked}.values())


def affordable_spellings():
    """For trials that are costly only under the sanitizers."""
    return typical_spellings() if PRELOAD else spellings()


@cache
def all_fixtures():
    found = []
    for format, manifest in manifests().items():
        folder = FORMATS_DIR / format
        options = dict.fromkeys(sorted((folder / "fixtures").iterdir()), "")
        options |= {folder / "with-options" / name: text for name, text in manifest.options.items()}
        for path, text in options.items():
            matching = [s for s in manifest.spellings.values() if path.match(s.fixtures)]
            assert matching, f"no spelling in the manifest matches {path}"
            found.append(Fixture(path, matching[0], text))
    return found


def cases(kind):
    """One of the manifests' dictionaries, such as "losses", for all formats together."""
    return {
        f"{format}: {name}": case
        for format, manifest in manifests().items()
        for name, case in getattr(manifest, kind).items()
    }


def name_of(item):
    """For the ids of tests."""
    return item.name


def without_line(text, holding):
    return re.sub(f".*{re.escape(holding)}.*\n", "", text, count=1)


if __name__ == "__main__":
    import manifests as imported  # the module that the manifests themselves import

    directory = Path(sys.argv[1])
    directory.mkdir(parents=True, exist_ok=True)
    for each in imported.spellings():
        (directory / each.name).write_bytes(each.long_profile(int(sys.argv[2])))
