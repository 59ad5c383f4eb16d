"""A profile in each format of one chain of calls, whose whole cost is in the last function."""

import json
import marshal
from itertools import pairwise

from protobuf import field, packed


def folded(names):
    return ";".join(names) + " 1\n"


def perf(names):
    frames = "".join(f"\t{0x1000:16x} {name}+0x1 (/bin/app)\n" for name in reversed(names))
    return f"app  4200 [001]   710.000100:          1 cycles: \n{frames}\n"


def pprof(names):
    ids = range(1, len(names) + 1)
    return b"".join(
        [
            field(1, field(1, len(names) + 1) + field(2, len(names) + 2)),
            field(2, field(1, packed(reversed(ids))) + field(2, 1)),
            *(field(4, field(1, n) + field(4, field(1, n))) for n in ids),
            *(field(5, field(1, n) + field(2, n)) for n in ids),
            *(field(6, text.encode()) for text in ["", *names, "samples", "count"]),
        ]
    )


def speedscope(names, **profile):
    profile = profile or {"type": "sampled", "samples": [list(range(len(names)))], "weights": [1]}
    return json.dumps(
        {
            "shared": {"frames": [{"name": name} for name in names]},
            "profiles": [{"name": "p", "unit": "none", "startValue": 0, "endValue": 1, **profile}],
        }
    )


def speedscope_events(names):
    opens = [{"type": "O", "frame": n, "at": 0} for n in range(len(names))]
    closes = [{"type": "C", "frame": n, "at": 1} for n in reversed(range(len(names)))]
    return speedscope(names, type="evented", events=opens + closes)


def cpuprofile(names):
    nodes = [
        {"id": n, "callFrame": {"functionName": name}, "children": [n + 1] * (n <= len(names))}
        for n, name in enumerate(["(root)", *names], 1)
    ]
    times = {"startTime": 0, "endTime": 1000, "timeDeltas": [1000]}
    return json.dumps({"nodes": nodes, "samples": [len(nodes)], **times})


def heapprofile(names):
    nodes = "".join(
        f'{{"callFrame":{{"functionName":"{name}"}},"selfSize":{int(n == len(names))},"children":['
        for n, name in enumerate(["(root)", *names])
    )
    return '{"head":' + nodes + "]}" * (len(names) + 1) + "}"


def trace(names):
    begins = [{"ph": "B", "pid": 1, "tid": 1, "ts": 0, "name": name} for name in names]
    return json.dumps(begins + [{"ph": "E", "pid": 1, "tid": 1, "ts": 1000}] * len(names))


def ghc_json(names):
    centres = [{"id": n, "label": name, "module": "A"} for n, name in enumerate(names, 1)]
    tree = "".join(
        f'{{"id":{n},"entries":1,"alloc":0,"ticks":{int(n == len(names))},"children":['
        for n in range(1, len(names) + 1)
    )
    return (
        '{"total_ticks":1,"total_alloc":0,"tick_interval":1000,'
        f'"cost_centres":{json.dumps(centres)},"profile":{tree}{"]}" * len(names)}}}'
    )


def ghc_text(names):
    rows = "".join(
        f"{' ' * n}{name} A {n + 1} 1 {100 * (n + 1 == len(names))}.0 0.0 100.0 0.0\n"
        for n, name in enumerate(names)
    )
    return (
        "\tMon Mar  7 09:30 2011 Time and Allocation Profiling Report  (Final)\n\n"
        "\t   app +RTS -p -RTS\n\n"
        "\ttotal time  =        0.00 secs   (1 ticks @ 1000 us, 1 processor)\n"
        "\ttotal alloc =           0 bytes  (excludes profiling overheads)\n\n"
        f"COST CENTRE MODULE %time %alloc\n\n{names[-1]} A 100.0 0.0\n\n\n"
        f"COST CENTRE MODULE no. entries %time %alloc %time %alloc\n\n{rows}"
    )


def callgrind(names):
    calls = "".join(f"fn={a}\n1 0\ncfn={b}\ncalls=1 1\n1 1\n" for a, b in pairwise(names))
    return f"events: Ir\n{calls}fn={names[-1]}\n1 1\n"


def pstats(names):
    keys = [("a.py", 1, name) for name in names]
    stats = {keys[0]: (1, 1, 0.0, 0.001, {})}
    for caller, key in pairwise(keys):
        costs = (1, 1, 0.001 * (key is keys[-1]), 0.001)
        stats[key] = (*costs, {caller: costs})
    return marshal.dumps(stats)


def pstats_text(names):
    rows = "".join(
        f"  1  0.00{int(n == len(names))}  0.000  0.001  0.001 a.py:1({name})\n"
        for n, name in enumerate(names, 1)
    )
    return (
        f"  {len(names)} function calls in 0.001 seconds\n\n"
        f"   ncalls  tottime  percall  cumtime  percall filename:lineno(function)\n{rows}"
    )


def gprof(names):
    def entry(n, name):
        costs = "0.01 0.00" if n == len(names) else "0.00 0.01"
        caller = f"{costs} 1/1 {names[n - 2]} [{n - 1}]" if n > 1 else "<spontaneous>"
        callee_costs = "0.01 0.00" if n + 1 == len(names) else "0.00 0.01"
        callee = f"  {callee_costs} 1/1 {names[n]} [{n + 1}]\n" if n < len(names) else ""
        return f"  {caller}\n[{n}] 100.0 {costs} {'1' * (n > 1)} {name} [{n}]\n{callee}{'-' * 47}\n"

    return (
        "granularity: each sample hit covers 2 byte(s) for 100.00% of 0.01 seconds\n\n"
        "index % time    self  children    called     name\n"
    ) + "".join(entry(n, name) for n, name in enumerate(names, 1))


def racket(names):
    def block(n, name):
        own = "1(100.0%)" if n == len(names) else "0(0.0%)"
        caller = f"    {names[n - 2]} [{n - 1}] 100.0%\n" if n > 1 else ""
        callee = f"    {names[n]} [{n + 1}] 100.0%\n" if n < len(names) else ""
        return f"{caller} [{n}] 1(100.0%) {own} {name} /a.rkt:{n}:0\n{callee}{'-' * 40}\n"

    return (
        "Profiling results\n-----------------\n"
        "  Total cpu time observed: 1ms (out of 1ms)\n"
        "  Number of samples taken: 1 (once every 1ms)\n\n"
        f"{'=' * 40}\n  Caller\n Idx Total Self Name+src Local%\n  ms(pct) ms(pct) Callee\n"
        f"{'=' * 40}\n"
    ) + "".join(block(n, name) for n, name in enumerate(names, 1))


def racket_json(names):
    count = len(names) + 1

    def edge(caller):
        ends = {"caller": caller % count, "callee": (caller + 1) % count}
        return {**ends, "total": 1, "caller_time": 1, "callee_time": 1}

    nodes = [
        {
            "id": name,
            "src": False,
            "self": int(n == len(names)),
            "total": 1,
            "callers": [edge(n - 1)],
            "callees": [edge(n)],
        }
        for n, name in enumerate([False, *names])
    ]
    return json.dumps({"cpu_time": 1, "total_time": 1, "sample_number": 1, "nodes": nodes})


def mlprof(names):
    rows = "".join(f"{name} 0.0% (0)\n" for name in names[:-1])
    return f"1 ticks\nfunction cur raw\n-------- --- ---\n{names[-1]} 100.0% (1)\n{rows}"


def mlprof_dot(names):
    nodes = "".join(
        f'n{n} [shape = "box", label = "{name}\\n{100 * (n == len(names))}.0%\\n", color = "Black"]\n'
        for n, name in enumerate(names, 1)
    )
    edges = "".join(f"n{n} -> n{n + 1} []\n" for n in range(1, len(names)))
    return f'digraph "a call-stack graph" {{\nlabel = "a call-stack graph"\n{nodes}{edges}}}\n'


WITH_STACKS = [folded, perf, pprof, speedscope, speedscope_events, cpuprofile, heapprofile, trace]
WITH_STACKS += [ghc_json, ghc_text]
WITH_EDGES = [callgrind, pstats, gprof, racket, racket_json, mlprof_dot]
WITH_ROWS = [pstats_text, mlprof]
