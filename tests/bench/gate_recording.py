"""Edits the programs in gate_programs, and records a pool of runs of each variant.

The programs share a plan. Each takes four sizes, and prints the CPU seconds that its work took.
The sizes are fitted to the machine, so that every edit adds a tenth to the run.
"""

import json
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "gate_programs"
UNCHANGED = "unchanged"
PLACE_OF_NEW_CALL = "A new call goes here."
# In the order of the programs' arguments. Only the variant with the new call spends `added`.
SHARES = {"rest": 0.8, "loop": 0.1, "calls": 0.1, "added": 0.1}
LEAST_SECONDS_TO_FIT = 0.25
# For each edit: the edited function, and its callers below main.
EDITED = {
    "slower_loop": ("checksum", ["store", "handle"]),
    "new_call": ("validate", ["ingest", "handle"]),
    "more_calls": ("index", ["store", "handle"]),
}


@dataclass
class Language:
    title: str
    source: str
    suffix: str
    build: list
    record: list  # Leaves the file `profile`, unless `convert` prints it.
    new_call: str
    call_count: tuple
    outer_frames: list
    prefix: str = ""
    convert: tuple = ()
    loop_bound: tuple = ("loop * 100", "2 * loop * 100")

    def edited_source(self, variant):
        text = (PROGRAMS / self.source).read_text()
        if variant == UNCHANGED:
            return text
        old, new = {
            "slower_loop": self.loop_bound,
            "new_call": (PLACE_OF_NEW_CALL, "The new call:\n" + self.new_call),
            "more_calls": self.call_count,
        }[variant]
        if text.count(old) != 1:
            raise SystemExit(f"{self.source} must have '{old}' once")
        return text.replace(old, new)


SIZES = ["{rest}", "{loop}", "{calls}", "{added}"]
LANGUAGES = {
    "go": Language(
        title="Go, pprof",
        source="orders.go",
        suffix=".pb.gz",
        build=["go", "build", "-trimpath", "orders.go"],
        record=["./orders", *SIZES, "profile"],
        new_call="for i := 0; i < added; i++ {\nregexp.MustCompile(`^(\\d+,)*[a-f0-9]+$`)\n}",
        loop_bound=("loop*1000", "2*loop*1000"),
        call_count=("i < calls", "i < 2*calls"),
        outer_frames=["runtime.main"],
        prefix="main.",
    ),
    "cpp": Language(
        title="C++, perf",
        source="orders.cpp",
        suffix=".perf.txt",
        build=shlex.split("g++ -O1 -fno-omit-frame-pointer -o orders orders.cpp"),
        record=shlex.split("perf record -q -N -g -e cpu-clock -F 999 -o perf.data ./orders")
        + SIZES,
        convert=("perf", "script", "--no-inline", "-i", "perf.data"),
        new_call='for (long i = 0; i < added; i++)\nsink += std::regex("(1,)*[a-f]+").mark_count();',
        call_count=("i < calls", "i < 2 * calls"),
        outer_frames=["_start", "__libc_start_main", "__libc_start_call_main"],
    ),
    "python": Language(
        title="Python, cProfile",
        source="orders.py",
        suffix=".pstats",
        build=[],
        record=[sys.executable, "-m", "cProfile", "-o", "profile", "orders.py", *SIZES],
        new_call="    import copy\n    for _ in range(added):\n        copy.deepcopy({'a': [1, 2]})",
        call_count=("range(calls)", "range(2 * calls)"),
        outer_frames=["<module>", "<built-in method builtins.exec>"],
    ),
    "racket": Language(
        title="Racket, profile",
        source="orders.rkt",
        suffix=".txt",
        build=["raco", "make", "orders.rkt"],
        record=["racket", "orders.rkt", *SIZES, "profile"],
        new_call='(for ([i (in-range added)]) (pregexp "^([0-9]+,)*[a-f0-9]+$"))',
        loop_bound=("(* loop 1000)", "(* 2 loop 1000)"),
        call_count=("(in-range calls)", "(in-range (* 2 calls))"),
        outer_frames=['body of "{checkout}/orders.rkt"'],
    ),
}


def run(command, directory):
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed: {process.stderr}")
    return process.stdout


class Pool:
    """The runs of one language, kept in a directory: VARIANT/runN.SUFFIX."""

    def __init__(self, language, directory):
        self.language = language
        self.directory = directory
        self.checkout = directory / "checkout"

    def path(self, variant, number):
        return self.directory / variant / f"run{number}{self.language.suffix}"

    def runs(self, variant, turns):
        """Unchanged pairs take both sides from one variant, so it has two runs in each turn."""
        count = 2 * turns if variant == UNCHANGED else turns
        return [self.path(variant, number) for number in range(count)]

    def culprit(self, edit):
        """The edited function and its mere callers, as the profile names them."""
        function, callers = EDITED[edit]
        own = {self.language.prefix + name for name in [*callers, "main"]}
        outer = {name.format(checkout=self.checkout) for name in self.language.outer_frames}
        return self.language.prefix + function, own | outer

    def build(self, variant):
        directory = self.directory / "programs" / variant
        directory.mkdir(parents=True, exist_ok=True)
        (directory / self.language.source).write_text(self.language.edited_source(variant))
        if self.language.build:
            run(self.language.build, directory)

    def profile(self, variant, sizes):
        """Returns the CPU seconds. Every variant runs at one path, as commits do in CI."""
        shutil.rmtree(self.checkout, ignore_errors=True)
        shutil.copytree(self.directory / "programs" / variant, self.checkout)
        return float(run([word.format(**sizes) for word in self.language.record], self.checkout))

    def fit_size(self, part, seconds):
        size = 50
        while True:
            spent = self.profile("new_call", dict.fromkeys(SHARES, 0) | {part: size})
            if spent >= LEAST_SECONDS_TO_FIT:
                return round(size * seconds * SHARES[part] / spent)
            size = round(size * 1.5 * LEAST_SECONDS_TO_FIT / max(spent, 0.005))

    def sizes(self, seconds):
        saved = self.directory / "sizes.json"
        if not saved.exists():
            saved.write_text(json.dumps({part: self.fit_size(part, seconds) for part in SHARES}))
        return json.loads(saved.read_text())

    def record(self, turns, seconds):
        """Records the runs that are missing. Variants take turns, so that drift touches all."""
        wanted = []
        for turn in range(turns):
            edited = [(edit, turn) for edit in EDITED]
            wanted += [(UNCHANGED, 2 * turn), *edited, (UNCHANGED, 2 * turn + 1)]
        missing = [each for each in wanted if not self.path(*each).exists()]
        if not missing:
            return
        print(f"recording {len(missing)} runs in {self.directory}", file=sys.stderr)
        for variant in [UNCHANGED, *EDITED]:
            self.build(variant)
            (self.directory / variant).mkdir(exist_ok=True)
        sizes = self.sizes(seconds)
        for variant, number in missing:
            self.profile(variant, sizes)
            if self.language.convert:
                (self.checkout / "profile").write_text(run(self.language.convert, self.checkout))
            (self.checkout / "profile").rename(self.path(variant, number))
