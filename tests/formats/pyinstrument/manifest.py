import json

from manifests import Manifest, Shape, Spelling, Syntax


def tree(names):
    nodes = "".join(f'{{"function":"{name}","time":0.001,"children":[' for name in names[:-1])
    leaf = f'{{"function":"{names[-1]}","time":1e-3}}'
    return '{"sample_count":1,"root_frame":' + nodes + leaf + "]}" * (len(names) - 1) + "}"


def session(stacks):
    records = [[[f"{name}\0a.py\0{1}" for name in names], 0.001] for names in stacks]
    return json.dumps({"start_call_stack": [], "frame_records": records})


MANIFEST = Manifest(
    spellings={
        "session": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.STACKS,
            fixtures="*.pyisession",
            example="nap.pyisession",
            chain=lambda names: session([names]),
            many=lambda count: session([f"f{n}"] for n in range(count)),
            cost=("0.001", "#"),
        ),
        "tree": Spelling(
            syntax=Syntax.JSON,
            shape=Shape.STACKS,
            example="nap.json",
            chain=tree,
            cost=("1e-3", "#"),
        ),
    },
    errors={
        "no time": ('{"sample_count":1,"root_frame":{"function":"f"}}', "lacks its function or"),
        "half a record": ('{"start_call_stack":[],"frame_records":[[["f"]]]}', "a stack and a"),
    },
)
