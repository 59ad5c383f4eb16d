"""Which function of one version prof_diff takes for which of another."""

import json

import pytest

from harness import quote, rows

RULE = "-" * 70 + "\n"


def report(functions, calls=()):
    """A Racket report. Functions are "name source"; a call is a pair of indexes into them."""
    names = [function.rsplit(" ", 1)[0] for function in functions]
    callers = [[] for _ in functions]
    callees = [[] for _ in functions]
    for caller, callee in calls:
        callers[callee].append(f"    {names[caller]} [{caller + 1}] 1.0%\n")
        callees[caller].append(f"    {names[callee]} [{callee + 1}] 1.0%\n")
    total = 10 * len(functions)
    text = [
        "Profiling results\n-----------------\n",
        f"  Total cpu time observed: {total}ms (out of {total}ms)\n",
        f"  Number of samples taken: {total} (once every 1ms)\n\n",
        f"{'=' * 70}\n Caller\n Idx Total Self Name+src Local%\n",
        f" ms(pct) ms(pct) Callee\n{'=' * 70}\n",
    ]
    share = f"10({100 / len(functions):.1f}%)"
    for index, function in enumerate(functions):
        row = function.replace(" -", " (unknown source)")
        text += [*callers[index], f" [{index + 1}] {share} {share} {row}\n", *callees[index], RULE]
    return "".join(text)


def fan(functions):
    """A report in which the first function calls all the others."""
    return report(functions, [(0, index) for index in range(1, len(functions))])


def chain(functions):
    return report(functions, [(index - 1, index) for index in range(1, len(functions))])


@pytest.fixture
def diff(tmp_path):
    def run(before, after, columns="before_name, before_line, name, after_line, match"):
        (tmp_path / "before").write_text(before)
        (tmp_path / "after").write_text(after)
        sources = ", ".join(quote(tmp_path / side) for side in ("before", "after"))
        return rows(
            f"SELECT {columns} FROM prof_diff({sources}) WHERE match NOT IN ('added', 'removed')"
        )

    return run


@pytest.fixture
def moves(diff):
    """The line that each earlier line went to. The other way round must give the same pairs."""

    def run(before, after):
        forward = dict(diff(before, after, "before_line, after_line"))
        assert dict(diff(after, before, "after_line, before_line")) == forward
        return forward

    return run


@pytest.mark.parametrize(
    "path",
    [
        "/home/ann/app/src/points.rkt",
        "/builds/7/src/points.rkt",
        "...p/src/points.rkt",
        "...s/src/points.rkt",
        "...nts.rkt",
        "....rkt",
        r"C:\Users\ann\app\src\points.rkt",
        r"...pp\src\points.rkt",
    ],
)
def test_a_file_is_the_same_whatever_the_checkout_or_the_cut(diff, path):
    def version(file):
        return fan([f"errors {file}:3:0", f"loop {file}:5:2", f"loop {file}:9:2"])

    assert sorted(diff(version("/home/ann/app/src/points.rkt"), version(path))) == [
        ("errors", 3, "errors", 3, "same"),
        ("loop", 5, "loop", 5, "same"),
        ("loop", 9, "loop", 9, "same"),
    ]


def test_files_of_one_base_name_are_told_apart_by_their_directories(moves):
    before = ["run /v1/main.rkt:1:0", "run /v1/a/main.rkt:2:0", "run /v1/b/main.rkt:3:0"]
    after = ["run /v2/b/main.rkt:30:0", "run /v2/main.rkt:10:0", "run /v2/a/main.rkt:20:0"]
    assert moves(report(before), report(after)) == {1: 10, 2: 20, 3: 30}


def test_a_renamed_file_is_known_by_its_functions(diff):
    def version(file):
        return report([f"eat /s/{file}:1:0", f"nap /s/{file}:8:0", f"loop /s/{file}:9:2"])

    assert sorted(diff(version("cat.rkt"), version("dog.rkt"), "name, match")) == [
        ("eat", "moved"),
        ("loop", "moved"),
        ("nap", "moved"),
    ]


def test_a_loop_that_comes_to_stand_on_another_loops_line_is_not_that_loop(moves):
    def version(shift):
        loops = [f"loop /s/a.rkt:{line + shift}:2" for line in (12, 17, 22)]
        return fan([f"solve /s/a.rkt:{10 + shift}:0", *loops])

    assert moves(version(0), version(5)) == {10: 15, 12: 17, 17: 22, 22: 27}


def test_an_identical_loop_is_left_when_its_file_has_shifted(moves):
    before = ["f /s/a.rkt:10:0", "??? /s/a.rkt:20:2", "g /s/a.rkt:30:0"]
    after = ["f /s/a.rkt:15:0", "??? /s/a.rkt:20:2", "g /s/a.rkt:35:0"]
    assert moves(fan(before), fan(after)) == {10: 15, 30: 35}


def test_loops_go_with_their_functions_when_these_change_places(moves):
    before = ["f /s/a.rkt:1:0", "loop /s/a.rkt:3:2", "g /s/a.rkt:11:0", "loop /s/a.rkt:13:2"]
    after = ["f /s/a.rkt:11:0", "loop /s/a.rkt:13:2", "g /s/a.rkt:1:0", "loop /s/a.rkt:3:2"]
    calls = [(0, 1), (2, 3)]
    assert moves(report(before, calls), report(after, calls)) == {1: 11, 3: 13, 11: 1, 13: 3}


def test_a_function_takes_its_loop_to_another_file(moves):
    before = ["main /s/a.rkt:1:0", "walk /s/a.rkt:20:0", "for-loop /s/a.rkt:22:4"]
    after = ["main /s/a.rkt:1:0", "walk /s/b.rkt:5:0", "for-loop /s/b.rkt:7:4"]
    assert moves(chain(before), chain(after)) == {1: 1, 20: 5, 22: 7}


def test_a_short_name_in_another_file_is_not_enough(moves):
    before = ["main /s/m.rkt:1:0", "init /s/a.rkt:20:0"]
    after = ["main /s/m.rkt:1:0", "init /s/b.rkt:20:0"]
    assert moves(report(before), report(after)) == {1: 1}


def test_callers_decide_where_lines_do_not(moves):
    callers = ["f /s/m.rkt:1:0", "g /s/m.rkt:2:0"]
    before = report([*callers, "??? /s/a.rkt:10:4", "??? /s/a.rkt:20:4"], [(0, 2), (1, 3)])
    after = report(
        ["f /s/m.rkt:3:0", "g /s/m.rkt:4:0", "??? /s/a.rkt:41:4", "??? /s/a.rkt:77:4"],
        [(0, 3), (1, 2)],
    )
    assert moves(before, after) == {1: 3, 2: 4, 10: 77, 20: 41}


def test_two_equally_good_candidates_leave_a_function_unmatched(moves):
    before = ["f /s/m.rkt:1:0", "??? /s/a.rkt:10:4"]
    after = ["f /s/m.rkt:2:0", "??? /s/a.rkt:30:4", "??? /s/a.rkt:50:4"]
    assert moves(fan(before), fan(after)) == {1: 2}


@pytest.mark.parametrize("name", ["for-loop", "__init__"])
def test_two_runs_of_one_version_may_sample_different_namesakes(moves, name):
    def run(line):
        return fan(["f /s/a.rkt:10:0", f"{name} /s/a.rkt:{line}:2", "g /s/a.rkt:30:0"])

    assert moves(run(12), run(16)) == {10: 10, 30: 30}


def test_names_that_are_locations(diff):
    def version(name, line):
        place = f"/lib/higher-order.rkt:{line + 4}:33"
        return chain([f"wrap /lib/higher-order.rkt:{line}:0", f"{name} {place}"])

    before = version("...higher-order.rkt:14:33", 10)
    assert sorted(diff(before, version(".../higher-order.rkt:24:33", 20), "after_line, match")) == [
        (20, "moved"),
        (24, "moved"),
    ]
    assert (14, "same") in diff(before, version("???", 10), "after_line, match")


def test_names_that_hold_paths(diff):
    def version(root, *files):
        return report([f'body of "{root}/{file}" -' for file in files])

    before = version("/v1", "a/main.rkt", "b/main.rkt", "old.rkt")
    after = version("/v2", "new.rkt", "b/main.rkt", "a/main.rkt")
    assert sorted(diff(before, after, "before_name, name, match")) == [
        ('body of "/v1/a/main.rkt"', 'body of "/v2/a/main.rkt"', "same"),
        ('body of "/v1/b/main.rkt"', 'body of "/v2/b/main.rkt"', "same"),
    ]


def test_rackets_counters_change(diff):
    before = fan(["main /s/m.rkt:1:0", "run-improve47 /s/a.rkt:342:0"])
    after = fan(["main /s/m.rkt:1:0", "run-improve39 /s/a.rkt:286:0"])
    assert ("run-improve47", 342, "run-improve39", 286, "renamed") in diff(before, after)


@pytest.mark.parametrize("names", [("sha1", "sha256"), ("step1", "step2"), ("read16", "read32")])
@pytest.mark.parametrize("source", ["/s/a.rkt:9:0", "/s/a.c:9:0", "-"])
def test_numbers_that_people_chose_tell_functions_apart(diff, names, source):
    before, after = (fan(["main /s/a.rkt:1:0", f"{name} {source}"]) for name in names)
    assert diff(before, after, "name") == [("main",)]


@pytest.mark.parametrize(("old", "new", "count"), [("f8", "f9", 3), ("sha1", "sha256", 2)])
def test_place_callers_and_callees_together_outweigh_a_small_number(diff, old, new, count):
    before, after = (
        chain(["main /s/a.rkt:1:0", f"{name} /s/a.rkt:5:40", "leaf /s/a.rkt:9:0"])
        for name in (old, new)
    )
    assert len(diff(before, after)) == count


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("app::parse::h0123456789abcdef", "app::parse::hfedcba9876543210"),
        ("parse.part.0", "parse.part.1"),
        ("parse", "parse.isra.0"),
        ("parse.constprop.0.isra.0", "parse.llvm.123456789"),
    ],
)
def test_compilers_suffixes_change(diff, old, new):
    pairs = diff(f"main;{old} 1\n", f"main;{new} 1\n", "before_name, name, match")
    assert sorted(pairs) == sorted([("main", "main", "same"), (old, new, "renamed")])


def test_instances_of_a_generic_function_are_told_apart_by_their_callers(diff):
    def version(first, second):
        return f"main;read;drop::h{first * 16} 1\nmain;write;drop::h{second * 16} 1\n"

    pairs = diff(version("1", "2"), version("4", "3"), "before_name, name")
    assert {(old[-1], new[-1]) for old, new in pairs if "::" in old} == {("1", "4"), ("2", "3")}


def test_copies_of_one_function_count_as_one(diff):
    def table(line, *costs):
        head = f"{sum(costs)}.00 seconds of CPU time (0.00 seconds GC)\n"
        head += "function cur raw\n-------- ----- -------\n"
        return head + "".join(
            f"fold  a.sml: {line} {100 * n / sum(costs):.1f}% ({n}.00s)\n" for n in costs
        )

    for line in (5, 8):
        pairs = diff(table(5, 7, 3), table(line, 5, 3, 1), "before_self, after_self")
        assert pairs == [(10000, 9000)]


def test_javascripts_anonymous_functions(moves):
    def profile(root, shift):
        frames = [("(root)", 0), ("load", 10), ("", 12), ("", 15), ("", 18)]
        nodes = [
            {
                "id": index + 1,
                "callFrame": {
                    "functionName": name,
                    "url": f"file://{root}/app.js",
                    "lineNumber": line + shift - 1,
                    "columnNumber": 8,
                },
                "children": [[2], [3, 4, 5], [], [], []][index],
            }
            for index, (name, line) in enumerate(frames)
        ]
        times = {"startTime": 0, "endTime": 30, "timeDeltas": [10] * 3}
        return json.dumps({"nodes": nodes, "samples": [3, 4, 5], **times})

    assert moves(profile("/v1", 0), profile("/v2", 3)) == {10: 13, 12: 15, 15: 18, 18: 21}


def test_thousands_of_namesakes_in_one_file(diff):
    def version(shift):
        return fan(
            [
                f"{f'f{i}x' if i % 10 == 0 else '???'} /s/a.rkt:{3 * i + 1 + shift}:2"
                for i in range(20_000)
            ]
        )

    columns = "count(*), min(after_line - before_line), max(after_line - before_line)"
    assert diff(version(0), version(6), columns) == [(20_000, 6, 6)]
