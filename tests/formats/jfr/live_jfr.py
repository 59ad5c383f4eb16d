"""Fresh recordings, event by event against `jfr print --json`."""

import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import FORMATS_DIR, each_version, need, quote, rows, run_in

# The metric of each event, and the field that is its weight.
EVENTS = {
    "jdk.ExecutionSample": ("samples", None),
    "jdk.NativeMethodSample": ("native", None),
    "jdk.CPUTimeSample": ("cpu", "samplingPeriod"),
    "jdk.ObjectAllocationSample": ("alloc", "weight"),
    "jdk.ObjectAllocationInNewTLAB": ("alloc_tlab", "tlabSize"),
    "jdk.ObjectAllocationOutsideTLAB": ("alloc_tlab", "allocationSize"),
    "jdk.JavaMonitorEnter": ("lock", "duration"),
    "jdk.ThreadPark": ("park", "duration"),
    "jdk.JavaMonitorWait": ("wait", "duration"),
    "jdk.ThreadSleep": ("sleep", "duration"),
}


def weight(values, field):
    """A time, which is printed as PT0.02S, in nanoseconds."""
    found = values[field] if field else 1
    return round(float(found[2:-1]) * 1e9) if isinstance(found, str) else found


def frame_name(frame):
    method = frame["method"]
    owner = re.sub(r"(?<=\$\$Lambda).*|[+./]0x.*|[./]\d+$", "", method["type"]["name"])
    return f"{owner.replace('/', '.')}.{method['name']}"


def printed_samples(jfr, path):
    command = [jfr, "print", "--json", "--stack-depth", "1000", path]
    printed = subprocess.run(command, check=True, capture_output=True).stdout
    for event in json.loads(printed)["recording"]["events"]:
        if event["type"] in EVENTS:
            metric, field = EVENTS[event["type"]]
            values = event["values"]
            thread = values.get("sampledThread") or values.get("eventThread") or {}
            trace = values["stackTrace"] or {"frames": [], "truncated": False}
            names = [*map(frame_name, trace["frames"]), *["[truncated]"] * trace["truncated"]]
            name = thread.get("javaName") or thread.get("osName")
            yield metric, name, ";".join(reversed(names)), weight(values, field)


def our_samples(path):
    for metric, unit in rows(f"SELECT metric, unit FROM metrics({quote(path)})"):
        query = f"SELECT thread, stack, value FROM samples({quote(path)}, 'metric={metric}')"
        for thread, stack, value in rows(query):
            without_parameters = re.sub(r"\(.*?\)", "", stack or "")
            yield metric, thread, without_parameters, round(value * (1e6 if unit == "ms" else 1))


@pytest.mark.parametrize("java", each_version("java"))
def test_every_sample_is_one_that_the_jdk_prints(java, tmp_path):
    need(java)
    tools = Path(shutil.which(java)).resolve().parent
    shutil.copytree(FORMATS_DIR / "jfr" / "record", tmp_path, dirs_exist_ok=True)
    run_in(tmp_path, tools / "javac", "-d", ".", "Shop.java")
    recording = "-XX:StartFlightRecording=filename=shop.jfr,settings=./costs.jfc"
    run_in(tmp_path, java, recording, "demo.Shop")
    expected = Counter(printed_samples(tools / "jfr", tmp_path / "shop.jfr"))
    assert {"samples", "alloc", "park", "wait", "sleep"} <= {metric for metric, *_ in expected}
    assert Counter(our_samples(tmp_path / "shop.jfr")) == expected
