"""The reader of `perf script` text."""

import json
import re
from collections import Counter
from functools import partial

import pytest

from harness import FORMATS_DIR, assert_read_alike, error, fixtures, quote, results, rows, value

PERF = fixtures("perf")
REPORTS = FORMATS_DIR / "perf" / "record"
NS_PER_MS = 1e6

HEADING = "mill  4200 [001]   710.000100:       1000 cycles: \n"
LEAF = "\t          403310 grind+0x1c (/bin/mill)\n"
ROOT_FRAME = "\t          402a50 main+0x2c (/bin/mill)\n"
SAMPLE = HEADING + LEAF + ROOT_FRAME + "\n"
WHOLE = ("main;grind", 1000)


def fixture(name):
    return (PERF / f"{name}.perf").read_text()


def select(columns, text, table="samples", options=""):
    return rows(f"SELECT {columns} FROM {table}({quote(text.encode())}, {quote(options)})")


def samples(text):
    return select("stack, value", text)


def warned_lines(text):
    return [line for (line,) in select("line", text, "problems")]


def reported(name, event):
    """The period and number of samples that `perf report` gave each symbol."""
    sections = (REPORTS / f"{name}.report").read_text().split("# Samples")
    [section] = [section for section in sections if f"'{event}'" in section]
    found = re.findall(r"(\d+) \| (\d+) \|\[.\] (.*)", section)
    return {symbol: (int(period), int(count)) for period, count, symbol in found}


@pytest.mark.parametrize(
    ("name", "report", "event", "metric", "scale"),
    [
        ("chains", "chains", "cpu-clock", "cpu-clock", NS_PER_MS),
        ("chains-records", "chains", "cpu-clock", "cpu-clock", NS_PER_MS),
        ("chains-more-fields", "chains", "cpu-clock", "cpu-clock", NS_PER_MS),
        ("chains-no-event", "chains", "cpu-clock", "period", 1),
        ("flat", "flat", "cpu-clock", "cpu-clock", NS_PER_MS),
        ("flat", "flat", "page-faults", "page-faults", 1),
        ("flat-more-fields", "flat", "page-faults", "page-faults", 1),
    ],
)
def test_costs_equal_perf_report(name, report, event, metric, scale):
    found = {}
    for leaf, cost in select("name, value", fixture(name), options=f"metric={metric}"):
        period, count = found.get(leaf, (0, 0))
        found[leaf] = (period + round(cost * scale), count + 1)
    assert found == reported(report, event)


@pytest.mark.parametrize("name", sorted(path.stem for path in PERF.iterdir()))
def test_fixtures_are_detected_and_whole(name):
    assert select("format, warnings", fixture(name), "profiles") == [("perf", 0)]


@pytest.mark.parametrize("name", ["records", "more-fields", "no-heading", "no-event"])
def test_fields_do_not_change_the_stacks(name):
    assert select("stack", fixture(f"chains-{name}")) == select("stack", fixture("chains"))


def test_header_goes_into_meta():
    [(meta,)] = select("meta", fixture("chains"), "profiles")
    meta = json.loads(meta)
    assert (meta["hostname"], meta["os_release"]) == ("demo", "6.1.0")
    assert meta["events"][0].startswith("name = cpu-clock")


def test_header_without_samples_is_an_empty_profile():
    header = "".join(re.findall(r"(?m)^#.*\n", fixture("chains")))
    columns = "format, samples, warnings, meta ->> 'hostname'"
    assert select(columns, header, "profiles") == [("perf", 0, 0, "demo")]


def test_a_metric_for_each_event_and_one_for_all_samples():
    text = SAMPLE + SAMPLE.replace("cycles", "task-clock:u") + SAMPLE.replace("1000 ", "  50 ")
    assert select("metric, unit, total, is_default", text, "metrics") == [
        ("cycles", "count", 1050, 1),
        ("task-clock:u", "ms", 0.001, 0),
        ("samples", "samples", 3, 0),
    ]


def test_an_event_named_like_the_count():
    assert select("metric", SAMPLE.replace("cycles", "samples"), "metrics") == [
        ("samples:",),
        ("samples",),
    ]


def test_times_are_exact_however_late():
    times = ["1700000000.000000007", "1700000000.000000002", "1700000003.000000003"]
    text = "".join(SAMPLE.replace("710.000100", time) for time in times)
    assert select("time", text) == [(0.000005,), (0,), (3000.000001,)]
    assert select("duration", text, "profiles") == [(3000.000001,)]


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        (
            "Pool Worker 2  4100/4102  [003]   7.000000:  9 cycles: ",
            ("Pool Worker 2", 4100, 4102, 9),
        ),
        ("Pool Worker 2  4102     7.000000: cycles: ", ("Pool Worker 2", None, 4102, 1)),
        ("Pool Worker 2     7.000000:          9 cycles: ", ("Pool Worker 2", None, None, 9)),
        ("Pool Worker 2 41020 cycles:", ("Pool Worker 2", None, 41020, 1)),
        ("Pool Worker 2          9 cycles: ", ("Pool Worker 2", None, None, 9)),
        ("tmux: server 41020          9 cycles:u: ", ("tmux: server", None, 41020, 9)),
        ("mill 41020 5000 cycles:", ("mill", None, 41020, 5000)),
        ("dd 12 [000] 7.000000: 9 cycles:", ("dd", None, 12, 9)),
        ("1234    77 U     7.000000:          9 ", ("1234", None, 77, 9)),
        (":-1    -1/-1    [000]     7.000000: cycles: ", (":-1", -1, -1, 1)),
        ("mill    77 2024-05-06 07:08:09.123456     7.000000: cycles: ", ("mill", None, 77, 1)),
        ("   77          9 ", (None, None, 77, 9)),
        ("mill ", ("mill", None, None, 1)),
    ],
)
def test_headings(heading, expected):
    text = f"{heading}\n{LEAF}{ROOT_FRAME}\n" * 2
    assert select("thread, pid, tid, value, stack", text) == [(*expected, "main;grind")] * 2


@pytest.mark.parametrize(
    ("frame", "name", "module"),
    [
        ("F<void (int)>::operator()+0x1c (/bin/a)", "F<void (int)>::operator()", "/bin/a"),
        (
            "(anonymous namespace)::f(int) const (/bin/a)",
            "(anonymous namespace)::f(int) const",
            "/bin/a",
        ),
        ("JS:*run /app/a.js:3:9 (/tmp/perf-1.map)", "JS:*run /app/a.js:3:9", "/tmp/perf-1.map"),
        ("f+0x1 (/opt/my app/a (deleted))", "f", "/opt/my app/a (deleted)"),
        ("f+0x1 (/bin/a+0x3310)", "f", "/bin/a"),
        ("operator+(A, B)", "operator+(A, B)", None),
        ("[unknown] ([unknown])", "[unknown]", None),
        ("(/bin/a)", "0x403310", "/bin/a"),
    ],
)
def test_frames(frame, name, module):
    assert select("name, module", f"{HEADING}\t          403310 {frame}\n", "nodes") == [
        (name, module)
    ]


def test_inlined_frames_and_source_lines():
    text = fixture("dwarf-srcline")
    assert select("stack", text) == select("stack", fixture("dwarf"))
    frames = set(select("name, file, line, inlined", text, "frames"))
    source = (REPORTS / "mill.c").read_text().splitlines()
    assert ("grind", "mill.c", source.index("    crush(steps);") + 1, 0) in frames
    assert {inlined for name, _, _, inlined in frames if name == "crush"} == {1}
    assert ("_start", None, None, 0) in frames


def test_lines_in_two_files_do_not_split_a_function():
    text = f"{HEADING}{LEAF}  a.h:3\n{ROOT_FRAME}  a.c:9\n\n{HEADING}{LEAF}  a.c:5\n"
    assert sorted(select("name, file", text, "nodes")) == [("grind", "a.c"), ("main", "a.c")]
    assert select("file, line", text, "frames") == [("a.c", 9), ("a.h", 3), ("a.c", 5)]


def test_tracepoints():
    text = fixture("tracepoint")
    arguments = re.findall(r"sys_enter_mmap: (.*)", text)
    assert select("labels ->> 'trace', value, unit", text) == [(a, 1, "samples") for a in arguments]
    line = "            mill  4600 [002]   7.000000: kmem:kfree: ptr ffff888012345678 (x)"
    assert select("name, labels", line + "\n") == [
        (None, '{"cpu":2,"trace":"ptr ffff888012345678 (x)"}')
    ]
    assert select("name", line + " ffffffff81002340 kfree ([kernel.kallsyms])\n") == [("kfree",)]


def test_data_address_above_an_empty_chain_is_no_frame():
    assert samples(SAMPLE + HEADING[:-1] + "    7f732e7fb110\n\n") == [WHOLE, ("", 1000)]


FORMS = {
    "no indentation": lambda text: re.sub(r"(?m)^[ \t]+", "", text),
    "single spaces": lambda text: re.sub(r"[ \t]+", " ", text),
    "tabs as spaces": str.expandtabs,
    "no trailing spaces": lambda text: re.sub(r"(?m) +$", "", text),
    "no blank lines": lambda text: text.replace("\n\n", "\n"),
    "double spacing": lambda text: text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "prompts": lambda text: f"$ perf script\n{text}ann@box:~$ ",
}


SAMPLES_AND_PROBLEMS = [
    "SELECT stack, value, time, tid, thread, labels FROM samples({0})",
    "SELECT line FROM problems({0})",
]


@pytest.mark.parametrize("name", ["chains", "dwarf-srcline", "flat", "tracepoint"])
def test_saved_forms(name):
    assert_read_alike(fixture(name), FORMS, *SAMPLES_AND_PROBLEMS)
    assert warned_lines(fixture(name)) == []


@pytest.mark.parametrize("name", ["chains", "flat", "tracepoint"])
def test_a_cut_inside_a_line_loses_that_sample_with_a_warning(name):
    text = fixture(name).rstrip()
    whole = select("stack", text, options="metric=samples")
    start = text.rindex("\n" if name == "flat" else "\n\n") + 2
    ends = [end for end in range(start, len(text)) if "\n" not in text[end - 1 : end + 1]]
    cuts = [text[:end] for end in ends if text[start:end].strip()]
    query = "SELECT stack, warnings FROM samples({0}, 'metric=samples partial=1'), profiles({0}, 'partial=1')"
    answers = results(*(query.format(quote(cut.encode())) for cut in cuts))
    expected = [(stack, 1) for (stack,) in whole[:-1]]
    assert [
        cut[start:] for cut, found in zip(cuts, answers, strict=True) if found != expected
    ] == []


@pytest.mark.parametrize(
    ("text", "whole_samples", "lines"),
    [
        (ROOT_FRAME + "\n" + SAMPLE, 1, [1]),
        (SAMPLE + HEADING, 1, [5]),
        (SAMPLE + "Warning: something\n" + SAMPLE, 2, [5]),
        (SAMPLE + "mill 42\n" + LEAF + "\n" + SAMPLE, 2, [5]),
        (SAMPLE + HEADING + LEAF + "???\n" + ROOT_FRAME + "\n" + SAMPLE, 2, [7]),
        (SAMPLE + HEADING + LEAF + ROOT_FRAME[:-5] + "\n\n" + SAMPLE, 2, [7]),
        (SAMPLE + SAMPLE.replace("1000 ", "") + SAMPLE, 2, [5]),
        (SAMPLE + "mill  4200 [001]   710.000200: PERF_RECORD_LOST lost 12\n" + SAMPLE, 2, [5]),
    ],
)
def test_damage_is_left_out_with_a_warning(text, whole_samples, lines):
    assert select("stack, value", text, options="partial=1") == [WHOLE] * whole_samples
    assert warned_lines(text) == lines


@pytest.mark.parametrize("end", [LEAF, LEAF.rstrip(), LEAF + "\n", LEAF + "```"])
def test_the_last_chain_needs_no_blank_line(end):
    text = SAMPLE + HEADING + end
    assert (samples(text), warned_lines(text)) == ([WHOLE, ("grind", 1000)], [])


@pytest.mark.parametrize(
    ("end", "severity"),
    [("All done\n", "warning"), ("other 42", "error"), ("mill  4200   710.000200: \n", "error")],
    ids=["text", "cut heading", "heading without its event"],
)
def test_what_follows_the_last_sample_is_reported(end, severity):
    assert select("line, severity", SAMPLE + end, "problems") == [(5, severity)]


def behind(prefix, text):
    return "".join(prefix.format(n) + line for n, line in enumerate(text.splitlines(True)))


@pytest.mark.parametrize("name", ["chains", "dwarf-srcline", "flat", "tracepoint"])
def test_behind_a_prefix(name):
    prefixes = ["> ", "    ", "# ", "web_1  | ", "[12:00:{:02}] ", "{:6}\t"]
    forms = {prefix: partial(behind, prefix) for prefix in prefixes}
    assert_read_alike(fixture(name), forms, *SAMPLES_AND_PROBLEMS)


@pytest.mark.parametrize(
    "text",
    [
        behind("log: ", SAMPLE * 3).expandtabs(),
        behind("INFO ", SAMPLE + HEADING + LEAF) + behind("WARN ", ROOT_FRAME),
    ],
    ids=["no tabs", "changing"],
)
def test_a_prefix_that_cannot_be_learned_is_an_error(text):
    assert "remove what the log put" in error(f"SELECT * FROM nodes({quote(text.encode())})")


@pytest.mark.parametrize("lines", [10, 3000, 30_000])
def test_below_a_log(lines):
    text = "compiling a file\n" * lines + SAMPLE * 2
    assert (samples(text), warned_lines(text)) == ([WHOLE, WHOLE], [])


def test_a_walk_takes_frames_without_a_heading_too(tmp_path):
    (tmp_path / "whole").write_text(SAMPLE)
    (tmp_path / "bare").write_text(fixture("chains-no-heading"))
    assert rows(f"SELECT total FROM profiles({quote(tmp_path)})") == [(10,), (1000,)]


@pytest.mark.parametrize("time", ["nan", "710.00x100", "71O.000100"])
@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("sample", [SAMPLE, HEADING[:-1] + LEAF[1:]], ids=["chains", "flat"])
def test_a_damaged_time_is_no_event(sample, place, time):
    parts = [sample] * 3
    parts[place] = sample.replace("710.000100", time)
    text = "".join(parts)
    assert select("metric, total", text, "metrics", "partial=1") == [
        ("cycles", 2000),
        ("samples", 2),
    ]
    assert warned_lines(text) == [1 + place * sample.count("\n")]


def test_frames_without_indents_may_end_in_a_space():
    frames = "".join(f"{frame.strip()} \n" for frame in (LEAF, ROOT_FRAME))
    assert samples("mill 4200 cycles: \n" + frames) == [("main;grind", 1)]


def test_a_lost_heading_is_a_warning():
    assert warned_lines(SAMPLE + LEAF + ROOT_FRAME) == [5]


def test_a_sample_that_is_left_out_leaves_no_function():
    text = SAMPLE + HEADING + LEAF.replace("grind", "other") + ROOT_FRAME[:-9]
    assert sorted(select("name", text, "nodes", "partial=1")) == [("grind",), ("main",)]


def test_overflow_is_an_error():
    text = SAMPLE + SAMPLE.replace("1000 ", "9" * 20 + " ")
    assert ":5: the time or period overflows" in error(
        f"SELECT * FROM nodes({quote(text.encode())})"
    )


@pytest.mark.parametrize(
    "text",
    [
        "0000000000001139 T main\n" * 5,
        "  bash-123   [000] d... 12.456789: sched_switch: prev_comm=bash\n" * 5,
        "all:\n\tcc -o app app.c\n",
        "          1   10000000: 1 2 3 \n" * 5 + "Locations\n",
        "x = 1\ny = 2\nz = 3\ntry:\n                 def f(): pass\n",
        "12.345: [GC pause (young), 0.01 secs]\n" * 5,
    ],
)
def test_lookalikes_are_not_taken(text):
    assert "not a profile" in error(f"SELECT * FROM nodes({quote(text.encode())})")


@pytest.mark.parametrize("other", ["racket/recursion.txt", "mlprof/time-raw-line.txt"])
def test_naming_the_format_invents_no_samples(other):
    assert "perf" in error(
        f"SELECT * FROM samples({quote(FORMATS_DIR / other.replace('/', '/fixtures/'))}, 'format=perf')"
    )


def test_naming_the_format_reads_what_is_too_short_to_detect():
    assert select("stack", "\n" + LEAF + ROOT_FRAME, options="format=perf") == [("main;grind",)]


def test_deep_stack_and_long_name(tmp_path):
    path = tmp_path / "big"
    path.write_text(HEADING + LEAF.replace("grind", "x" * 10_000_000) + ROOT_FRAME * 100_000)
    assert rows(f"SELECT depth, length(name) FROM samples({quote(path)})") == [
        (100_001, 10_000_000)
    ]


def test_line_numbers_hold_over_many_windows(tmp_path):
    path = tmp_path / "long"
    path.write_text(SAMPLE * 50_000 + "odd\n" + SAMPLE)
    assert value(f"SELECT total FROM profiles({quote(path)})") == 50_001_000
    assert value(f"SELECT line FROM problems({quote(path)})") == 200_001


LONG_HEADER = (
    "# ========\n# captured on    : Tue Mar  5 10:00:00 2024\n# hostname : mill\n"
    + "".join(f"# CPU {n}: Core ID {n}, Die ID 0, Socket ID 0\n" for n in range(9000))
    + "# ========\n#\n"
)
MAPPING = "mill  4200 [000]     0.000000: PERF_RECORD_MMAP2 4200/4200: [0x4000(0x1000)]: r-xp /x\n"


@pytest.mark.parametrize(
    ("preamble", "host"),
    [
        (LONG_HEADER, "mill"),
        (LONG_HEADER.removesuffix("# ========\n#\n"), "mill"),
        (MAPPING * 9000, None),
    ],
    ids=["header", "unclosed-header", "records"],
)
def test_long_preamble(preamble, host):
    text = preamble + SAMPLE * 2
    assert samples(text) == [WHOLE, WHOLE]
    assert select("warnings, meta ->> 'hostname'", text, "profiles") == [(0, host)]


def test_fields_are_judged_below_a_long_header():
    assert samples(LONG_HEADER + ("mill 4200 cycles: \n" + LEAF + "\n") * 2) == [("grind", 1)] * 2


def test_tab_in_a_symbol():
    leaf = "\t    7f00aa403310 RegExp:a\tb+0x1c (/tmp/perf-4200.map)\n"
    assert samples(HEADING + leaf + ROOT_FRAME) == [("main;RegExp:a\tb", 1000)]


def test_note_on_symbols_inside_a_chain():
    text = HEADING + LEAF + "Failed to open /bin/mill, continuing without symbols\n" + ROOT_FRAME
    assert samples(SAMPLE + text) == [WHOLE, WHOLE]
    assert warned_lines(SAMPLE + text) == []


@pytest.mark.parametrize(
    "text", [LONG_HEADER[:500], MAPPING * 3 + HEADING[:3]], ids=["header", "first heading"]
)
def test_a_cut_above_the_first_sample_is_a_loss(text):
    assert select("samples, warnings", text, "profiles", "partial=1") == [(0, 1)]

    assert select("severity", text, "problems") == [("error",)]


def test_addresses_that_happen_to_have_no_letter(write):
    write("flat", "            mill      557497502186 grind\n" * 5)
    assert rows("SELECT name, self FROM nodes('flat')") == [("grind", 5)]


@pytest.mark.parametrize("layout", ["{} {}\n", "{}\n\t  {}\n\n"], ids=["flat", "chains"])
def test_frames_that_differ_in_more_than_address_and_offset_stay_apart(layout):
    frames = {
        "403310 grind+0x1c (/bin/mill)": ("grind", "/bin/mill"),
        "403320 grind+0x2c (/bin/mill)": ("grind", "/bin/mill"),
        "403320 grind+0x2c (/bin/other)": ("grind", "/bin/other"),
        "403330 at+0x1 (x)+0x2c (/bin/mill)": ("at+0x1 (x)", "/bin/mill"),
        "403330 at+0x2 (x)+0x2c (/bin/mill)": ("at+0x2 (x)", "/bin/mill"),
        "403340 +0x1 (/bin/mill)": ("0x403340", "/bin/mill"),
        "403350 +0x1 (/bin/mill)": ("0x403350", "/bin/mill"),
    }
    text = "".join(layout.format(HEADING[:-1], frame) * 3 for frame in frames)
    expected = Counter(list(frames.values()) * 3)
    found = select("name, module, self / 1000", text, "nodes", "names=full")
    assert {(name, module): count for name, module, count in found} == expected


def test_headings_that_differ_only_in_digits_keep_their_own():
    text = "".join(
        f"mill{n}  420{n} [00{n}]   71{n}.000000:       100{n} r{n}c: \n{LEAF}\n" for n in (1, 2, 3)
    )
    for n in (1, 2, 3):
        found = select("thread, tid, value", text, options=f"metric=r{n}c")
        assert found == [(f"mill{n}", 4200 + n, 1000 + n)]
