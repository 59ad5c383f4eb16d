"""V8's heap profiles."""

import json

from harness import fixture, quote, rows
from v8_arithmetic import check_every_function


def node(id, name, **rest):
    return {"id": id, "callFrame": {"functionName": name}, **rest}


def source(profile):
    return quote(json.dumps(profile).encode())


def samples(profile):
    return rows(f"SELECT stack, value, count, time FROM samples({source(profile)})")


def test_recording_equals_arithmetic():
    assert "makeRows" in check_every_function(
        fixture("heapprofile/node.heapprofile"), "heapprofile"
    )


def test_heap_samples_are_counted_by_node():
    work = node(3, "work", selfSize=300, children=[])
    head = node(1, "(root)", selfSize=0, children=[node(2, "main", selfSize=50, children=[work])])
    taken = [{"size": 150, "nodeId": id, "ordinal": 1} for id in (2, 3, 3, 77)]
    profile = {"head": head, "samples": taken}
    assert samples(profile) == [("main", 50, 1, None), ("main;work", 300, 2, None)]
    assert rows(f"SELECT format, unit, total, meta FROM profiles({source(profile)})") == [
        ("heapprofile", "bytes", 350, '{"samples_outside_tree":1}')
    ]
    assert samples({"head": head}) == [("main", 50, None, None), ("main;work", 300, None, None)]
