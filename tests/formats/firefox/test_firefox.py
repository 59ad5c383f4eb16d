"""The Firefox Profiler's processed format."""

import json
import re
import subprocess

import pytest

from harness import fixture, need, quote, results, rows


@pytest.mark.parametrize("version", [49, 58, 70])
def test_each_layout_gives_the_same_tables(version):
    path = quote(fixture(f"firefox/v{version}.json"))
    samples, nodes, frames, time, cpu = results(
        f"SELECT nullif(stack, ''), value, time, pid, tid, thread FROM samples({path})",
        f"SELECT name, file, line, module, total FROM nodes({path}) ORDER BY 1",
        f"SELECT DISTINCT line FROM frames({path}) WHERE inlined",
        f"SELECT total FROM profiles({path}, 'metric=time')",
        f"SELECT total FROM profiles({path}, 'metric=cpu')",
    )
    assert samples == [
        ("main;parse", 2, 0, 40, 41, "app"),
        ("main;memcpy", 1, 1, 40, 41, "app"),
        (None, 1, 3, 40, 41, "app"),
        ("main", 1, 2, 40, 42, "pool"),
    ]
    assert nodes == [
        ("main", "app.c", 10, None, 4),
        ("memcpy", None, None, "libc.so.6", 1),
        ("parse", "app.c", 30, None, 2),
    ]
    assert (frames, time, cpu) == ([(31,)], [(2.5,)], [(1.3,)])


@pytest.mark.parametrize("weight, metric", [("tracing-ms", "time"), ("bytes", "bytes")])
def test_other_weights_are_no_samples(weight, metric):
    profile = json.loads(fixture("firefox/v70.json").read_text())
    for thread in profile["threads"]:
        thread["samples"]["weightType"] = weight
    source = quote(json.dumps(profile).encode())
    assert rows(f"SELECT metric, total FROM profiles({source})") == [(metric, 5)]


@pytest.mark.parametrize("key", ["symbolicated", "sampleUnits"])
def test_a_null_in_meta_far_from_its_key(key):
    profile = json.loads(fixture("firefox/v70.json").read_text())
    profile["meta"][key] = None
    text = json.dumps(profile).replace(f'"{key}": ', f'"{key}":' + " " * 300_000)
    assert rows(f"SELECT total FROM profiles({quote(text.encode())})") == [(5,)]


@pytest.mark.parametrize("linking", ["-pie", "-no-pie"])
def test_addresses_count_from_the_first_segment(linking, tmp_path):
    need("cc", "nm")
    program = tmp_path / "app"
    build_id = "ab" * 20
    subprocess.run(
        ["cc", "-xc", "-", "-fPIE", linking, f"-Wl,--build-id=0x{build_id}", "-o", program],
        input=b"int work(void) { return 1; } int main(void) { return work(); }",
        check=True,
    )
    symbols = subprocess.check_output(["nm", program], text=True)
    headers = subprocess.check_output(["readelf", "-lW", program], text=True)
    base = int(re.search(r"LOAD +\S+ (\S+)", headers)[1], 16)
    address = int(re.search(r"(\w+) T work", symbols)[1], 16) - base
    profile = json.loads(fixture("firefox/v70.json").read_text())
    profile["libs"] = [{"name": "app", "path": str(program), "codeId": build_id}]
    profile["shared"]["stringArray"][3] = hex(address)
    profile["shared"]["frameTable"]["address"][3] = address
    path = tmp_path / "profile.json"
    path.write_text(json.dumps(profile))
    assert rows(f"SELECT name, self FROM nodes({quote(path)}) WHERE module = 'app'") == [
        ("work", 1)
    ]
