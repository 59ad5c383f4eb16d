"""However a report was saved, it gives the clean file's result."""

import gzip
import re
from collections import defaultdict

import pytest

from harness import error, fixture, fixtures, quote, results, rows, value
from saved_forms import FORMS, TEXT_FIXTURES

TEXT = (fixtures("folded") / "plain.folded").read_text()
CLEAN = TEXT.encode()


def zstd_frame(data):
    """One stored block of under 256 bytes, as RFC 8878 lays it out."""
    block_header = (len(data) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(data)]) + block_header + data


def prefixed(prefix):
    return "".join(prefix + line for line in TEXT.splitlines(keepends=True)).encode()


SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18\x02\0\0\0ab"
PREFIXES = ["# ", "// ", "[INFO] ", "web-1  | 2024-05-06T07:08:09.123Z INFO "]
RARER_FORMS = {
    "one-line page": b"<html><body>" + CLEAN.replace(b" ", b"&nbsp;").replace(b"\n", b"<br>"),
    "zstd frames": SKIPPABLE_FRAME + zstd_frame(CLEAN[:9]) + zstd_frame(CLEAN[9:]),
    "packed twice": zstd_frame(gzip.compress(TEXT.encode("utf-16"))),
    **{prefix: prefixed(prefix) for prefix in PREFIXES},
}

REPORTS = {
    **TEXT_FIXTURES,
    "folded/one-line": "main;work 3\n",
    "folded/two-lines": "main;work 3\nmain;rest 1\n",
    "folded/accents": "caf\xe9;cr\xe8me br\xfbl\xe9e 3\ncaf\xe9 1\n",
    "perf/one-line": TEXT_FIXTURES["perf/flat.perf"].splitlines(keepends=True)[0],
    "perf/two-lines": "".join(TEXT_FIXTURES["perf/flat.perf"].splitlines(keepends=True)[:2]),
    "trace/one-line": '[{"ph": "X", "pid": 1, "tid": 1, "ts": 5, "dur": 9, "name": "d\xe9j\xe0"}]',
}

# One line with a semicolon does not make a text folded stacks, so these need their format named.
LONE_STACKS = ["folded/one-line", "folded/accents"]
AMID_PROSE = ["code fence", "page", "page with breaks", "quoted in a reply"]

COLUMNS = {
    "profiles": "profile, format, metric, unit, total, samples, duration, warnings, meta",
    "nodes": "profile, id, name, file, line, col, module, self, total, calls, key, extra",
    "edges": "profile, caller_id, callee_id, total, pct_of_caller, pct_of_callee, calls",
    "samples": "profile, id, stack, value, count, time, pid, tid, thread, labels",
    "problems": "path, severity",
}


def read_all(directory, files, options="on_error=skip"):
    """For each name, the rows of each table. One shell reads all the files."""
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    queries = [f"SELECT {names} FROM {table}('.', '{options}')" for table, names in COLUMNS.items()]
    found = {name: defaultdict(list) for name in files}
    for table, table_rows in zip(COLUMNS, results(*queries, cwd=directory), strict=True):
        for profile, *row in table_rows:
            found[profile.removeprefix("./").partition("#")[0]][table].append(row)
    return found


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    found = read_all(tmp_path_factory.mktemp("clean"), REPORTS)
    assert all(found[name]["profiles"][0][0] == name.partition("/")[0] for name in REPORTS)
    return found


def assert_same(found, clean):
    assert found
    assert [name for name in found if found[name] != clean[name]] == []


@pytest.mark.parametrize("form", FORMS)
def test_every_report_in_this_form_gives_the_clean_result(form, clean, tmp_path):
    files = {name: FORMS[form](text) for name, text in REPORTS.items()}
    if form in AMID_PROSE:
        lone = {name: files.pop(name) for name in LONE_STACKS}
        assert_same(read_all(tmp_path / "named", lone, "format=folded"), clean)
    assert_same(read_all(tmp_path / "detected", files), clean)


def test_long_line_below_a_title(write):
    event = '{"ph": "X", "pid": 1, "tid": 1, "ts": %d, "dur": 1000, "name": "<step>"}'
    trace = f"[{','.join(event % (1000 * n) for n in range(5000))}]"
    for form in ["quoted in a reply", "page"]:
        write(f"traces/{form}", FORMS[form](trace))
    assert rows("SELECT name, self FROM nodes('traces')") == [("<step>", 5000)] * 2


def test_latin_1(tmp_path):
    """Each report gets an accent, and loses what Latin-1 cannot spell."""
    files = {
        name: re.sub(r"main|work|mill|sort", "\\g<0>\xe9", text).encode("latin-1", "replace")
        for name, text in REPORTS.items()
    }
    as_utf8 = {name: content.decode("latin-1") for name, content in files.items()}
    assert_same(read_all(tmp_path / "latin", files), read_all(tmp_path / "utf8", as_utf8))


def test_decimal_comma(clean, tmp_path):
    """These profilers, or scripts, print numbers as the locale has them."""
    files = {
        name: re.sub(r"(?<![\w.-])(\d+)\.(\d+)(?![\w.])", r"\1,\2", text)
        for name, text in REPORTS.items()
        if name.startswith("gprof/")
    }
    for name, text in REPORTS.items():
        if name.startswith("perf/"):
            files[name] = re.sub(r"(?<= )(\d+)\.(\d{6,9}):", r"\1,\2:", text)
    assert_same(read_all(tmp_path, files), clean)


DIRECTORY = re.compile(r"(?:/tmp/demo-|/usr/share/racket|\.\.\.)[\w /-]*/")


def moved(text, root, slash):
    def move(match):
        return re.sub("^/", f"{root}/My Apps (x86)/", match[0]).replace("/", slash)

    return DIRECTORY.sub(move, text)


def test_windows_paths(tmp_path):
    """The twin's paths are as long, so that both tables have the same columns."""
    unix, windows = {}, {}
    for name, text in REPORTS.items():
        has_escapes = name.endswith((".json", ".sexp", "profile"))
        if DIRECTORY.search(text):
            unix[name] = moved(text, "/c", "/")
            windows[name] = moved(text, "C:", "\\\\" if has_escapes else "\\")

    def spelt_alike(found):
        return {name: re.sub(r"(C:|/c)?(\\+|/)", "/", repr(found[name])) for name in found}

    found = read_all(tmp_path / "windows", windows)
    assert_same(spelt_alike(found), spelt_alike(read_all(tmp_path / "unix", unix)))
    assert all(tables["profiles"] for tables in found.values())


def result(content):
    source = quote(content)
    return rows(f"SELECT stack, value, warnings FROM samples({source}), profiles({source})")


@pytest.mark.parametrize("form", RARER_FORMS)
def test_rarer_form_gives_the_clean_result(form):
    assert result(RARER_FORMS[form]) == result(CLEAN)


def test_no_break_space_in_sound_json_is_meant():
    trace = '[{"ph": "X", "ts": 5, "dur": 9, "name": "a\xa0b c"}]'
    assert value(f"SELECT name FROM nodes({quote(trace.encode())})") == "a\xa0b c"
    indented = trace.replace(' "dur"', '\xa0"dur"')
    assert value(f"SELECT name FROM nodes({quote(indented.encode())})") == "a b c"


def test_damaged_event_is_not_taken_for_text_below_an_open_trace():
    damaged = REPORTS["trace/pairs.json"].replace('{"ph": "i"', 'x"ph": "i"')
    assert ":7: expected an object" in error(f"SELECT * FROM nodes({quote(damaged.encode())})")


@pytest.mark.parametrize("count", [3, 5_000, 100_000])
def test_stacks_in_a_long_opening_comment_do_not_count(count, write):
    write("stacks", "# main;old 1\n" * count + TEXT)
    write("all commented", "# main;old 1\n" * count)
    assert result("stacks") == result(CLEAN)
    assert value("SELECT total FROM profiles('all commented')") == count


ONE_OF_EACH = [
    "callgrind/plain.out",
    "cpuprofile/node.cpuprofile",
    "ghc/percent.prof",
    "gprof/orchard.txt",
    "heapprofile/node.heapprofile",
    "mlprof/time.txt",
    "mlprof-dot/alloc-raw.dot",
    "perf/chains.perf",
    "pstats/bakery.txt",
    "racket/threads.txt",
    "racket-json/threads.json",
    "speedscope/py-spy.json",
    "trace/clang.json",
]


@pytest.mark.parametrize("gap", [0, 20_000], ids=["adjacent", "far apart"])
def test_second_format_in_a_file_is_named(gap, write):
    filler = "\n" + "and then\n" * gap
    pairs = [(a, b) for a in ONE_OF_EACH for b in ONE_OF_EACH if a != b]
    for number, (first, second) in enumerate(pairs):
        write(f"logs/{number}", REPORTS[first] + filler + REPORTS[second])
    formats, messages = results(
        "SELECT path, format FROM profiles('logs', 'on_error=skip')",
        "SELECT path, message FROM problems('logs') WHERE message LIKE '%also holds%'",
    )
    named = defaultdict(set)
    for path, name in formats + [(p, re.search(r"format=([\w-]+)", m)[1]) for p, m in messages]:
        named[path].add(name)
    assert [
        pair
        for number, pair in enumerate(pairs)
        if named[f"logs/{number}"] != {name.partition("/")[0] for name in pair}
    ] == []


@pytest.mark.parametrize("name", ["perf/chains.perf", "speedscope/py-spy.json"])
def test_second_format_below_many_folded_stacks_is_named(name, write):
    write("both", "main;work 1\n" * 20_000 + REPORTS[name])
    [(message,)] = results("SELECT message FROM problems('both') WHERE message LIKE '%holds%'")[0]
    assert f"format={name.partition('/')[0]}," in message


def test_ghc_text_and_json_in_one_file_are_all_read(write):
    names = ["ghc/percent.prof", "ghc/json.prof", "ghc/counts.prof", "ghc/json.prof"]
    other_json = '\n$ cat next\n{"program": "make", "arguments": []}\n'
    write("all", other_json.join(REPORTS[name] for name in names))
    apart = results(*(f"SELECT total FROM profiles({quote(REPORTS[n].encode())})" for n in names))
    assert results("SELECT total FROM profiles('all')") == [[total for [total] in apart]]


@pytest.mark.parametrize("name", ["mlprof/time.txt", "cpuprofile/node.cpuprofile"])
def test_naming_a_format_chooses_among_reports(name, write):
    write("both", REPORTS["racket/threads.txt"] + REPORTS[name])
    query = "SELECT format, total, warnings FROM profiles({})"
    chosen = rows(query.format(f"'both', 'format={name.partition('/')[0]}'"))
    assert chosen == rows(query.format(quote(fixture(name))))


@pytest.mark.parametrize("threads", [1, 2])
def test_second_report_across_two_blocks_is_named(threads, write):
    block_size = 128 * 1024
    first = REPORTS["racket/threads.txt"].encode()
    for shift in range(0, 60, 3):
        padded = first.ljust(10 * block_size - shift, b"\n")
        write(f"logs/{shift}", padded + REPORTS["speedscope/py-spy.json"].encode())
        query = f"SELECT message FROM problems('logs/{shift}')"
        assert "format=speedscope" in value(f"SELECT prof_config('threads', {threads})", query)


def test_a_mention_of_another_format_is_no_report(write):
    write("log", REPORTS["racket/threads.txt"] + "Lots of CPU time! Try speedscope.app next.\n")
    assert rows("SELECT * FROM problems('log')") == []


@pytest.mark.parametrize("packed", [gzip.compress(CLEAN), zstd_frame(CLEAN)], ids=["gzip", "zstd"])
def test_cut_archive_is_an_error(packed):
    assert "cut off" in error(f"SELECT * FROM nodes({quote(packed[:-3])})")


def test_bomb_names_the_limit():
    bomb = quote(gzip.compress(b"\n" * 20_000_000))
    message = error("SELECT prof_config('max_memory_mb', 64)", f"SELECT * FROM nodes({bomb})")
    assert "unpacks to" in message
    assert "max_memory_mb" in message


def test_long_lines(tmp_path):
    path = tmp_path / "long"
    path.write_bytes(b"main;" + b"x" * 10_000_000 + b" 1\n")
    assert value(f"SELECT max(length(name)) FROM nodes({quote(path)})") == 10_000_000
    path.write_bytes(CLEAN * 2000 + b"x" * 70_000_000)
    assert ":10001: a line or record is longer" in error(f"SELECT * FROM nodes({quote(path)})")


def test_report_deep_in_a_log(tmp_path):
    report = min(fixtures("mlprof").iterdir())
    log = tmp_path / "log"
    log.write_bytes(b"nothing to see here\n" * 100_000 + report.read_bytes())
    query = "SELECT name, self FROM nodes({})"
    assert rows(query.format(quote(log))) == rows(query.format(quote(report)))


@pytest.mark.parametrize(
    "between", ["\ufeff", "\n\ufeff", "\nRun 2\r\n", '\n{"a":\n{}}\n$ cat b\n']
)
@pytest.mark.parametrize(
    "name",
    [
        *("cpuprofile/node.cpuprofile", "heapprofile/node.heapprofile", "ghc/json.prof"),
        *("racket-json/threads.json", "speedscope/py-spy.json", "trace/clang.json"),
    ],
)
def test_json_profiles_with_text_between_them_are_all_read(name, between, write):
    write("one", REPORTS[name])
    write("three", between.join([REPORTS[name]] * 3))
    one, three = results(
        *(f"SELECT total, warnings FROM profiles('{n}')" for n in ("one", "three"))
    )
    assert three == one * 3


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("damage", "warnings"),
    [(bytes(4096), 1), ("main;later 5\r\n".encode("utf-16"), 1), (b"\0", 0)],
    ids=["wiped block", "appended by PowerShell", "end of a C string"],
)
def test_nuls_in_text_are_a_warning(damage, warnings, threads, write):
    write("p", b"main;work 1\n" * 200_000 + damage)
    query = "SELECT count(*) FROM problems('p') WHERE message LIKE '%NUL bytes%'"
    assert value(f"SELECT prof_config('threads', {threads})", query) == warnings


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("written", "read"),
    [("🔥", "🔥"), ("\ud83dx", "\ufffdx"), ("\udd25", "\ufffd"), ("🔥" * 20_000, "🔥" * 20_000)],
    ids=["pair", "first half", "second half", "pairs across blocks"],
)
def test_surrogates_in_utf_16(written, read, encoding, write):
    write("p", f"\ufeffmain;a{written} 1\n".encode(encoding, "surrogatepass"))
    assert value("SELECT name FROM samples('p')") == f"a{read}"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("options", ["", "format=folded"])
def test_utf_16_without_a_mark_is_refused(encoding, options, write):
    write("p", "main;a 1\n".encode(encoding))
    assert "iconv" in error(f"SELECT * FROM nodes('p', '{options}')")


def test_utf_16_that_is_cut_inside_a_unit(write):
    write("p", "main;a 1\nmain;b 2\nmain;c".encode("utf-16")[:-1])
    assert rows("SELECT total, warnings FROM profiles('p', 'partial=1')") == [(3, 1)]


def test_zeros_after_a_gzip_member_are_padding(write):
    write("p", (gzip.compress(b"main;a 1\n") + bytes(100_000)) * 2)
    assert rows("SELECT total, warnings FROM profiles('p')") == [(2, 0)]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (b"\x28\xb5\x2f\xfd\x20\x09\x4f\x00\x00main;a 1\n", "zstd data is corrupt"),
        (b"\x28\xb5\x2f\xfd\x00\x90\x49\x00\x00main;a 1\n", "128 MiB"),
    ],
    ids=["reserved block type", "window of 256 MiB"],
)
def test_zstd_that_cannot_be_unpacked(frame, message):
    assert message in error(f"SELECT * FROM nodes({quote(frame)})")
