"""The reshaping options and `tree`, against the same operations on Python lists."""

import itertools
import json
import marshal
import random
import re
from collections import Counter

import pytest

from harness import PRELOAD, error, fixtures, quote, results, rows, value

RACKET = fixtures("racket") / "recursion.txt"
FUNCTIONS = [(name, f"{path}.py") for name in "abcd" for path in ("app/x", "app/y", "lib/x")]


def random_samples(seed):
    """Stacks of (name, file, line) with a count."""
    chance = random.Random(seed)
    frames = [(*function, line) for function in FUNCTIONS for line in (1, 2)]
    return [
        (chance.choices(frames, k=chance.randint(1, 7)), chance.randint(1, 9)) for _ in range(150)
    ]


def as_folded(samples):
    return "".join(
        ";".join(f"{name} ({file}:{line})" for name, file, line in stack) + f" {count}\n"
        for stack, count in samples
    )


def as_tree(samples):
    """A heap profile, whose stacks are stored as a tree. It has no running lines."""
    ids = itertools.count(1)

    def node(name, file):
        frame = {"functionName": name, "url": file, "lineNumber": -1, "columnNumber": -1}
        return {"callFrame": frame, "selfSize": 0, "id": next(ids), "children": []}

    root = node("(root)", "")
    nodes = {(): root}
    for stack, count in samples:
        path = ()
        for name, file, _ in stack:
            parent, path = nodes[path], (*path, (name, file))
            if path not in nodes:
                nodes[path] = node(name, file)
                parent["children"].append(nodes[path])
        nodes[path]["selfSize"] += count
    return json.dumps({"head": root})


def matches(pattern, frame):
    return re.search(pattern, frame[0]) or re.search(pattern, frame[1])


def filtered(stack, options):
    if "focus" in options and not any(matches(options["focus"], frame) for frame in stack):
        return []
    if "ignore" in options and any(matches(options["ignore"], frame) for frame in stack):
        return []
    stack = [frame for frame in stack if not matches(options.get("hide", "^$"), frame)]
    stack = [frame for frame in stack if matches(options.get("show", ""), frame)]
    start = options.get("show_from", "")
    return list(itertools.dropwhile(lambda frame: not matches(start, frame), stack))


GROUPS = {
    "function": ("name || '|' || file", lambda name, file, line: f"{name}|{file}"),
    "name": ("name", lambda name, file, line: name),
    "key": ("key", lambda name, file, line: f"{name}@{file.split('/')[-1]}"),
    "file": ("file", lambda name, file, line: file),
    "line": ("name || file || line", lambda name, file, line: f"{name}{file}{line}"),
}


def reshaped(samples, options):
    group = GROUPS[options.get("by", "function")][1]
    for stack, count in samples:
        nodes = [group(*frame) for frame in filtered(stack, options)]
        if "recursion" in options:
            nodes = [node for node, _ in itertools.groupby(nodes)]
        if nodes:
            yield tuple(reversed(nodes) if "invert" in options else nodes), count


def random_options(chance, groupings):
    patterns = ["^a$", "b|c", "^lib/", "y[.]py$", "^(a|d)+$", "nothing"]
    choices = {key: patterns for key in ("focus", "ignore", "hide", "show", "show_from")}
    choices |= {"by": groupings, "recursion": ["collapse"], "invert": ["1"]}
    keys = chance.sample(sorted(choices), chance.randint(1, 3))
    return {key: chance.choice(choices[key]) for key in keys}


def check_against_lists(samples, options):
    call = f"('p', {quote(' '.join(f'{key}={text}' for key, text in options.items()))})"
    label = GROUPS[options.get("by", "function")][0]
    named = f"WITH n AS (SELECT id, {label} AS label FROM nodes{call})"
    nodes, edges, tree, [(total,)] = results(
        f"SELECT {label}, self, total, total_pct FROM nodes{call}",
        f"""{named} SELECT a.label, b.label, total FROM edges{call}
              JOIN n a ON a.id = caller_id JOIN n b ON b.id = callee_id""",
        f"""{named} SELECT t.id, parent_id, depth, label, self, total
              FROM tree{call} t JOIN n ON n.id = node_id ORDER BY t.id""",
        f"SELECT total FROM profiles{call}",
    )
    selfs, totals, calls, ending, under = (Counter() for _ in range(5))
    for stack, count in reshaped(samples, options):
        selfs[stack[-1]] += count
        ending[stack] += count
        totals.update(dict.fromkeys(stack, count))
        calls.update(dict.fromkeys(itertools.pairwise(stack), count))
        under.update({stack[: depth + 1]: count for depth in range(len(stack))})

    assert total == sum(count for _, count in samples)
    assert sorted(nodes) == sorted(
        (node, selfs[node], cost, pytest.approx(100 * cost / total))
        for node, cost in totals.items()
    )
    assert sorted(edges) == sorted((*call, cost) for call, cost in calls.items())
    paths = {None: ()}
    for branch, parent, depth, node, self, cost in tree:
        path = paths[branch] = (*paths[parent], node)
        assert (depth, self, cost) == (len(path) - 1, ending[path], under[path])
    assert sorted(paths.values()) == sorted([(), *under])


@pytest.mark.parametrize("seed", range(1 if PRELOAD else 3))
@pytest.mark.parametrize(
    ("form", "groupings"), [(as_folded, list(GROUPS)), (as_tree, ["name", "key", "file"])]
)
def test_random_options(form, groupings, seed, write):
    samples = random_samples(seed)
    write("p", form(samples))
    chance = random.Random(seed)
    for _ in range(15):
        check_against_lists(samples, random_options(chance, groupings))


def test_filters_keep_the_ids_of_nodes_and_samples(write):
    write("p", "main;a 1\nmain;b 2\nmain;c;b 4\n")
    assert rows("SELECT id, name FROM nodes('p', 'focus=b hide=c')") == [(1, "main"), (3, "b")]
    assert rows("SELECT id, stack, count FROM samples('p', 'focus=b hide=c')") == [
        (2, "main;b", 2),
        (3, "main;b", 4),
    ]


def test_an_empty_expression_lifts_the_filter_of_the_open_set(write):
    write("p", "main;a 1\nmain;b 2\n")
    assert results(
        "SELECT prof_open('p', 'focus=b')",
        "SELECT sum(self) FROM nodes",
        "SELECT sum(self) FROM nodes WHERE options = 'focus='",
    )[1:] == [[(2,)], [(3,)]]


def test_many_shapes_of_one_file_in_one_query(write):
    write("p", "".join(f"main;f{number} {number}\n" for number in range(1, 21)))
    assert rows(
        """SELECT g.value, sum(a.self), sum(b.self)
             FROM generate_series(1, 20) g, nodes('p', 'focus=^f' || g.value || '$') a
             JOIN nodes('p', 'ignore=^f' || g.value || '0$') b ON b.id = a.id GROUP BY 1"""
    ) == [(number, number, number) for number in range(1, 21)]


def test_threads_and_times_stay_with_their_samples():
    path = quote(next(iter(sorted(fixtures("cpuprofile").iterdir()))))
    query = f"SELECT id, time, tid, value, count, depth FROM samples({path}, '{{}}')"
    plain, inverted = results(query.format(""), query.format("invert=1 by=name"))
    assert plain == inverted
    assert len(plain) > 1


def test_full_names(write):
    write("p", "main (m.py:3);work (dir/w.py:17);bare 2\n")
    assert value("SELECT stack FROM samples('p')") == "main;work;bare"
    assert value("SELECT stack FROM samples('p', 'names=full')") == (
        "main (m.py:3);work (dir/w.py:17);bare"
    )


def test_what_has_no_file_or_module_is_one_node(write):
    write("p", "main (m.py:3);x 2\nmain (m.py:3);y 3\n")
    assert rows("SELECT name, file, self FROM nodes('p', 'by=file')") == [
        ("m.py", "m.py", 0),
        ("(unknown)", None, 5),
    ]
    assert rows("SELECT name, module, total FROM nodes('p', 'by=module')") == [
        ("(unknown)", None, 5)
    ]


@pytest.mark.parametrize("by", ["name", "key", "file"])
def test_on_a_summary_self_is_exact_and_a_merged_total_is_null(by):
    grouped, expected = results(
        f"SELECT {by}, self, total FROM nodes({quote(RACKET)}, 'by={by}') ORDER BY 1",
        f"""SELECT {by}, sum(self), iif(count(*) = 1, total, NULL)
              FROM nodes({quote(RACKET)}) GROUP BY 1 ORDER BY 1""",
    )
    assert grouped == expected


def test_on_a_summary_merged_edges_have_no_total():
    grouped, expected = results(
        f"SELECT caller, callee, total FROM edges({quote(RACKET)}, 'by=name') ORDER BY 1, 2",
        f"""SELECT caller, callee, iif(count(*) = 1, total, NULL)
              FROM edges({quote(RACKET)}) GROUP BY 1, 2 ORDER BY 1, 2""",
    )
    assert grouped == expected


@pytest.mark.parametrize(
    "options",
    ["focus=a", "ignore=a", "hide=a", "show=a", "show_from=a", "recursion=collapse", "invert=1"],
)
def test_what_needs_stacks_names_the_estimate(options):
    assert "stacks=estimate" in error(f"SELECT * FROM nodes({quote(RACKET)}, '{options}')")
    assert value(
        f"SELECT meta ->> 'estimated' FROM profiles({quote(RACKET)}, '{options} stacks=estimate')"
    )


def test_a_summary_has_no_tree():
    assert "stacks=estimate" in error(f"SELECT * FROM tree({quote(RACKET)})")
    assert rows(f"SELECT * FROM tree({quote(RACKET)}, 'on_error=skip')") == []


def test_recorded_stacks_are_never_replaced(write):
    write("p", "main;a 1\n")
    assert rows("SELECT stack FROM samples('p', 'stacks=estimate')") == [("main;a",)]
    assert value("SELECT meta ->> 'estimated' FROM profiles('p', 'stacks=estimate')") is None


@pytest.mark.parametrize(
    ("expression", "names"),
    [
        (r"(?i)syscall\d", ["Syscall6"]),
        (r"\bcall\b", ["do.call"]),
        ("^[[:alpha:]]+$", ["syscalld"]),
        ("^..$", ["é"]),
        ("(*UTF)(?i)^É$", ["é"]),
        (r"(l)\1\d", ["Syscall6"]),
    ],
)
def test_expressions(expression, names, write):
    write("p", "Syscall6;syscalld;do.call;é 1\n")
    assert rows(f"SELECT name FROM nodes('p', 'show={expression}')") == [(n,) for n in names]


@pytest.mark.parametrize(
    ("length", "expression", "limit"),
    [(40, "^(a+)+$", "match limit"), (900_000, "^(a|b)*$", "heap limit")],
)
def test_a_match_that_passes_a_limit_is_an_error(length, expression, limit, write):
    write("p", f"main;b 1\nmain;{'a' * length}! 1\n")
    message = error(f"SELECT * FROM nodes('p', 'show={expression}')")
    assert limit in message
    assert "simplify it" in message


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ("by=colour", "name, key, file, module, line"),
        ("recursion=1", "collapse"),
        ("names=long", "full"),
        ("focus=(a", "missing closing parenthesis"),
        ("hide=((a{200}){200}){200}", "too large"),
        ("show=" + "(" * 50000, "nested"),
        (r"focus=\<main", r"write \b"),
        ("focus=a{,3}", "{0,N}"),
        (r"focus=src[\/]a", "both slashes"),
        (r"focus=\p{Greek}", "(*UTF)"),
        ("focus=(?i)É", "(*UTF)"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_values(options, hint, write):
    write("p", "main;a 1\n")
    assert hint in error(f"SELECT * FROM nodes('p', {quote(options)})")


def test_a_deep_stack(write):
    write("p", ";".join(f"f{number % 7}" for number in range(100_000)) + " 3\n")
    assert rows("SELECT count(*), max(depth), sum(self) FROM tree('p', 'invert=1')") == [
        (100_000, 99_999, 3)
    ]


def test_the_default_metric_stays_the_files(write):
    write("p", "# callgrind format\nevents: Ir Dr\nfn=f\n1 5 3\n")
    assert rows("SELECT metric, is_default FROM metrics('p', 'metric=Dr by=name')") == [
        ("Ir", 1),
        ("Dr", 0),
    ]


def test_a_merged_node_does_not_keep_one_members_counts(write):
    write("p", marshal.dumps({("app.py", 1, name): (1, 3, 1.0, 1.0, {}) for name in "fg"}))
    assert rows("SELECT calls, extra FROM nodes('p', 'by=file')") == [(6, None)]
