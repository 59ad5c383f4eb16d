"""perf's spellings of events, deferred call chains, and the files of functions."""

import pytest

from harness import error, quote, rows, value


def sample(event="cycles", period=100, frames=("grind", "main"), time="7.000000"):
    chain = "".join(f"\t          403310 {name}+0x1c (/bin/mill)\n" for name in frames)
    return f"mill  4200 {time}: {period:10} {event}: \n{chain}\n"


def select(columns, text, table="samples", options=""):
    return rows(f"SELECT {columns} FROM {table}({quote(text.encode())}, {quote(options)})")


def diff(columns, before, after):
    return f"SELECT {columns} FROM prof_diff({quote(before.encode())}, {quote(after.encode())})"


@pytest.mark.parametrize(
    ("small", "big", "name"),
    [
        ("cpu_atom/cycles/P", "cpu_core/cycles/P", "cycles"),
        ("cpu_atom/cycles:ppu/", "cpu_core/cycles:pppu/", "cycles:u"),
        ("armv8_cortex_a53/cycles/Pu", "armv8_cortex_a72/cycles/Pu", "cycles:u"),
        ("cpu_atom/mem-loads,ldlat=30/P", "cpu_core/mem-loads,ldlat=30/", "mem-loads/ldlat=30/"),
    ],
)
def test_kinds_of_cores_are_summed(small, big, name):
    text = sample(small, 1) + sample(big, 20) + sample("cpu_core/branches/", 300) + sample(small, 4)
    assert select("metric, total, samples", text, "profiles") == [(name, 25, 3)]
    assert select("value", text) == [(1,), (20,), (4,)]
    assert select("total", text, "profiles", "metric=branches") == [(300,)]
    assert (big, 20) in select("metric, total", text, "metrics")
    assert select("total", text, "profiles", "metric=samples") == [(4,)]


def test_one_kind_of_core_can_be_chosen():
    text = sample("cpu_atom/cycles/", 1) + sample("cpu_core/cycles/", 20)
    assert select("total", text, "profiles", "metric=cpu_core/cycles/") == [(20,)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("cycles", "cycles:ppp"),
        ("cpu_core/cycles/", "cpu_core/cycles/P"),
        ("cpu_core/cycles/u", "cpu_atom/cycles/k"),
        ("cpu_core/event=0x3c/", "cpu_atom/event=0x3c/"),
        ("cpu_core/r1a/", "cpu_atom/r1a/"),
    ],
)
def test_other_events_are_not_summed(first, second):
    assert select("total", sample(first, 1) + sample(second, 20), "profiles") == [(1,)]


@pytest.mark.parametrize(
    "event",
    ["software/cpu-clock/P", "software/freq=9,task-clock/u", "cpu-clock/freq=9/", "offcpu-time"],
)
def test_periods_in_nanoseconds(event):
    assert select("value, unit", sample(event, 2500000)) == [(2.5, "ms")]


@pytest.mark.parametrize(
    "event", ["cycles:ppp", "cpu-cycles", "cpu/cycles/P", "cycles/freq=99/", "cpu_atom/cycles/P"]
)
def test_spellings_of_one_event_are_compared(event):
    assert value(diff("count(*)", sample("cycles:P"), sample(event))) == 2
    assert select("total", sample(event), "profiles", "metric=cycles invert=1") == [(100,)]


@pytest.mark.parametrize("event", ["cycles:Pu", "cpu/cycles,cmask=2/P", "ref-cycles:P"])
def test_other_events_are_not_compared(event):
    assert f"the metric {event} " in error(diff("*", sample("cycles:P"), sample(event)))


def test_totals_of_off_cpu_have_no_time():
    total = sample("offcpu-time", time="18446744069.414584")
    text = total + sample("offcpu-time", time="7.000001") + sample("offcpu-time", time="7.500001")
    assert select("time", text + total) == [(None,), (0,), (500,), (None,)]
    assert select("duration", text, "profiles") == [(500,)]


def kernel_half(name, cookie, module=" ([unknown])"):
    return sample(frames=[name])[:-1] + f"\t{cookie:>16} (cookie){module}\n\n"


def user_half(name, cookie):
    chain = sample(frames=[name, "main"]).partition("\n")[2]
    return f"mill  4200 7.000100: DEFERRED CALLCHAIN [cookie: {cookie}]\n{chain}"


@pytest.mark.parametrize("module", [" ([unknown])", ""])
def test_deferred_chains_join_their_samples(module):
    text = (
        kernel_half("read", "a01", module)
        + kernel_half("write", "b01", module)
        + sample()
        + kernel_half("copy", "a01", module)
        + user_half("save", "b01")
        + user_half("load", "a01") * 2
    )
    stacks = ["main;load;read", "main;save;write", "main;grind", "main;load;copy"]
    assert select("stack, value", text) == [(stack, 100) for stack in stacks]
    assert select("count(*)", text, "nodes") == [(7,)]
    assert select("*", text, "problems") == []


def test_deferred_chains_without_times():
    text = kernel_half("read", "a01") + user_half("load", "a01")
    text = text.replace(" 7.000000:", "").replace(" 7.000100:", "")
    assert select("stack, value", text) == [("main;load;read", 100)]


def test_halves_that_stay_alone():
    text = kernel_half("read", "a01") + user_half("load", "b01")
    assert select("stack", text) == [("read",)]
    assert sorted(select("line", text, "problems")) == [(1,), (5,)]


def test_halves_far_apart_in_a_big_file(tmp_path):
    path = tmp_path / "big.perf"
    filler = sample() * 15000
    path.write_text(
        filler + kernel_half("read", "a01") + filler + user_half("load", "a01") + filler
    )
    found = rows(
        "SELECT prof_config('threads', 4)",
        f"SELECT stack FROM samples({quote(str(path))}) WHERE name = 'read'",
    )
    assert found == [("main;load;read",)]


@pytest.mark.parametrize("thread", ["pool [7]", "pool [128]", "pool 1/2"])
def test_numbers_in_a_threads_name_are_no_fields(thread):
    chain = sample().partition("\n")[2]
    text = f"{thread} 5121 cycles:\n{chain}mill 5120 cycles:\n{chain}"
    assert select("thread, tid, value", text) == [(thread, 5121, 1), ("mill", 5120, 1)]


def with_lines(*places):
    return "".join(sample(frames=["grind"])[:-1] + f"  {place}\n\n" for place in places)


@pytest.mark.parametrize(
    ("places", "file"),
    [
        (["stl_vector.h:3", "vector:4", "stl_vector.h:5", "mill.cpp:9"], "mill.cpp"),
        (["mod.rs:3", "mill.rs:9", "mod.rs:3", "mill.rs:10"], "mill.rs"),
        (["mill.h:3"], "mill.h"),
        (["a.c:3", "b.c:3"], None),
    ],
)
def test_file_of_a_function(places, file):
    text = with_lines(*places)
    assert select("file", text, "nodes") == [(file,)]
    assert select("file || ':' || line", text, "frames") == [(place,) for place in places]


@pytest.mark.parametrize("places", [["vector:4", "mill.cpp:9"], ["vector:4"], ["a.c:3", "b.c:3"]])
def test_function_is_itself_whichever_lines_were_sampled(places):
    found = rows(diff("match, file", with_lines(*places), with_lines("mill.cpp:8")))
    assert found == [("same", "mill.cpp")]
