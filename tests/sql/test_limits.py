"""What is within the limits works, and what is past them is refused by name."""

import gzip
import re
import subprocess

import pytest

from harness import (
    EMULATOR,
    PRELOAD,
    TIMEOUT_SECONDS,
    error,
    results,
    rows,
    run_python,
    shell_command,
)
from manifests import (
    TRIES_EVERY_FORMAT,
    Shape,
    affordable_spellings,
    cases,
    name_of,
    spellings,
    typical_spellings,
)

# The plain build shows the limits. A tenth of them takes the sanitizers down the same paths.
DEPTH = 10_000 if PRELOAD else 100_000
NAME_SIZE = 1_000_000 if PRELOAD else 10_000_000
CPU_SECONDS = 200 if EMULATOR else 20
MIB = 1 << 20
SMALL_STACK = (512 if PRELOAD else 128) * 1024  # musl's default; the sanitizer's frames are larger
FOLDED = next(spelling for spelling in spellings() if spelling.format == "folded")


def on_small_stack(statements):
    """The one row of each statement, run on a thread of Python's."""
    return run_python(
        "import threading\n"
        f"threading.stack_size({SMALL_STACK})\n"
        "def run():\n"
        f"    print(json.dumps([db.execute(s).fetchone() for s in {list(statements)!r}]))\n"
        "thread = threading.Thread(target=run)\n"
        "thread.start()\n"
        "thread.join()\n"
    )


def read_back(writer, source):
    written = f"(SELECT CAST({writer}(stack, value) AS BLOB) FROM samples({source}))"
    return f"SELECT max(depth), max(length(name)) FROM samples({written}) WHERE value > 0"


def expected_of_reader(spelling, count):
    """Statements on the file `p`, and the row that each must give."""
    depth = count if spelling.shape is Shape.STACKS else 1
    edges = 0 if spelling.shape is Shape.ROWS else count - 1
    return {
        "SELECT count(*) FROM problems('p')": [0],
        "SELECT has_stacks FROM profiles('p')": [spelling.shape is Shape.STACKS],
        "SELECT count(*) FROM metrics('p') WHERE is_default": [1],
        "SELECT count(*) FROM nodes('p')": [count],
        "SELECT self_pct, length(name) FROM nodes('p') WHERE self > 0": [100, name_size(spelling)],
        "SELECT count(*) FROM edges('p')": [edges],
        "SELECT depth, length(name) FROM samples('p') WHERE value > 0": [
            depth,
            name_size(spelling),
        ],
    }


def expected_of_model(spelling, count):
    """The same, for work that depends on the shape of a profile and not on its format."""
    depth = count if spelling.shape is Shape.STACKS else 1
    expected = {
        "SELECT max(length(key)) >= max(length(name)) FROM nodes('p')": [1],
        "SELECT count(*), max(length(name)) FROM frames('p') "
        "WHERE sample_id = (SELECT id FROM samples('p') WHERE value > 0)": [depth, NAME_SIZE],
        "SELECT count(*), sum(match = 'same') FROM prof_diff('p', 'p')": [count, count],
    }
    if spelling.shape is Shape.STACKS:
        expected["SELECT count(*), max(length(name)) FROM tree('p')"] = [count, NAME_SIZE]
    elif spelling.shape is Shape.EDGES:
        expected["SELECT max(depth) > 0 FROM tree('p', 'stacks=estimate')"] = [1]
    return expected


def name_size(spelling):
    return spelling.longest_name or NAME_SIZE


def write_chain(write, spelling):
    count = min(DEPTH, spelling.deepest_chain)
    write("p", spelling.chain([f"f{n}" for n in range(1, count)] + ["x" * name_size(spelling)]))
    return count


@pytest.mark.parametrize("spelling", typical_spellings(), ids=name_of)
def test_a_deep_stack_and_a_long_name_in_every_table(spelling, write):
    count = write_chain(write, spelling)
    expected = expected_of_reader(spelling, count)
    alike = [other for other in typical_spellings() if other.shape is spelling.shape]
    if spelling is max(alike, key=lambda other: other.deepest_chain):
        expected |= expected_of_model(spelling, count)
    assert dict(zip(expected, on_small_stack(expected), strict=True)) == expected


ANALYSES = {
    **{
        read_back(writer, "'p'"): [DEPTH, NAME_SIZE]
        for writer in ("prof_folded", "prof_pprof", "prof_speedscope")
    },
    **{
        f"SELECT {picture} LIKE '%</svg>%' FROM samples('p')": [1]
        for picture in ("prof_flamegraph(stack, value)", "prof_flamegraph_diff(stack, 1, value)")
    },
    "SELECT (length(d) - length(replace(d, ' -> ', ''))) / 4 "
    "FROM (SELECT prof_dot(caller, callee, total) AS d FROM edges('p'))": [DEPTH - 1],
    **{
        f"SELECT count(*), max(length(name)) FROM tree('p', '{options}')": [DEPTH, NAME_SIZE]
        for options in ("invert=1", "recursion=collapse", "by=name", "focus=^f1$", "names=full")
    },
    "SELECT count(*), sum(match = 'same') FROM prof_diff('p', 'renamed')": [DEPTH + 1, DEPTH - 1],
}


@pytest.mark.parametrize("small_stack", [False, True] if PRELOAD else [True])
def test_a_deep_stack_and_a_long_name_in_every_writer_and_analysis(small_stack, write):
    write_chain(write, FOLDED)
    write("renamed", FOLDED.chain([f"f{n}" for n in range(1, DEPTH)] + ["y" * NAME_SIZE]))
    if small_stack:
        found = on_small_stack(ANALYSES)
    else:  # leaks show only in the shell
        found = [list(*answer) for answer in results(*ANALYSES)]
    assert dict(zip(ANALYSES, found, strict=True)) == ANALYSES


def zstd_frame(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


def bomb(pack, head, piece):
    """Members or frames that unpack to `head`, and then to 4 GiB of `piece`."""
    return pack(head) + pack(piece * (16 * MIB // len(piece))) * 256


BOMBS = {
    "newlines": (b"", b"\n"),
    "one line": (b"", b"x"),
    "brackets": (b"", b"["),
    "objects": (b"", b'{"a":'),
    "white space": (b"", b" "),
    **{
        name: case
        for name, case in cases("bombs").items()
        if TRIES_EVERY_FORMAT or "folded" in name
    },
}
NAMES_A_LIMIT = re.compile(r"profvtab: p\b.*(limit of \d+|max_memory_mb \(\d+\))")


def confined(query):
    """Runs it in 1 GiB of address space. A run that spins is ended by a signal."""
    limited = ["sh", "-c", f'ulimit -v 1048576 && ulimit -t {CPU_SECONDS} && exec "$@"', "sh"]
    return subprocess.run(
        [*limited, *shell_command(), query],
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )


def refusal():
    process = confined("SELECT count(*) FROM nodes('p')")
    assert process.returncode == 1, process.stderr  # the shell exits with the result code
    assert "out of memory" not in process.stderr
    return process.stderr


# AddressSanitizer reserves terabytes of address space, so it cannot run under `ulimit -v`.
if not PRELOAD:

    @pytest.mark.parametrize("content", BOMBS)
    def test_a_small_gzip_that_unpacks_to_gigabytes(content, write):
        write("p", bomb(gzip.compress, *BOMBS[content]))
        assert NAMES_A_LIMIT.search(refusal())

    @pytest.mark.parametrize(
        "content", ["newlines", "one line", "folded: samples", "brackets", "white space"]
    )
    def test_a_small_zstd_that_unpacks_to_gigabytes(content, write):
        write("p", bomb(zstd_frame, *BOMBS[content]))
        assert NAMES_A_LIMIT.search(refusal())

    @pytest.mark.parametrize("pack", [gzip.compress, zstd_frame], ids=["gzip", "zstd"])
    def test_gigabytes_of_zeros_are_no_profile_from_their_start(pack, write):
        write("p", bomb(pack, b"", b"\0"))
        assert "not a profile" in refusal()

    def test_a_bomb_inside_another(write):
        write("p", gzip.compress(bomb(gzip.compress, b"", b"\n")))
        assert NAMES_A_LIMIT.search(refusal())

    @pytest.mark.parametrize(
        "spelling", [s for s in typical_spellings() if not s.longest_name], ids=name_of
    )
    def test_a_name_past_the_limit(spelling, write):
        write("p", spelling.chain([*(f"f{n}" for n in range(2000)), "x" * (65 * MIB)]))
        assert "limit of 64 MiB" in refusal()


@pytest.mark.parametrize("spelling", affordable_spellings(), ids=name_of)
def test_max_memory_mb(spelling, write):
    write("p", spelling.chain([f"f{n}{'x' * 2000}" for n in range(1500)]))
    query = "SELECT count(*) FROM nodes('p')"
    assert "max_memory_mb (2)" in error("SELECT prof_config('max_memory_mb', 2)", query)
    assert rows(query) == [(1500,)]
