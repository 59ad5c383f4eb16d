from cuts import is_between_lines, is_in_brackets, loses_whole_lines
from harness import fixture
from manifests import Manifest, Shape, Spelling, Syntax, without_line


def chain(names):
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


def is_before_graph(cut):
    return is_between_lines(cut) and "Call graph" not in cut.kept


def is_in_flat_name(cut):
    return "granularity" not in cut.kept and not is_in_brackets(cut) and "." in cut.kept_of_line


def is_before_index(cut):
    return loses_whole_lines(cut) and cut.lost.lstrip().startswith("Index by")


def is_in_last_names_of_index(cut):
    if cut.changes_a_row or "Index by" not in cut.kept or is_in_brackets(cut):
        return False
    return "\n" not in cut.lost.rstrip() or "   (" in cut.kept


MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.EDGES,
            example="shelf.txt",
            chain=chain,
            cost=("[2] 100.0 0.01", "[2] 100.0 #.01"),
            decimal_point=r"(?<![\w.-])(\d+)\.(\d+)(?![\w.])",
        )
    },
    losses={"row": without_line(fixture("gprof/orchard-flat.txt").read_text(), " 19.26")},
    half_records=[
        ("orchard-files.txt", "press (pre"),
        ("orchard.txt", "Call gr"),
        ("orchard.txt", "Call graph\n"),
        ("orchard.txt", "[4] <cycle 1>\n"),
        ("orchard-below-shake.txt", "-" * 20),
        ("orchard-lines.txt", "[9]\n" + "-" * 47 + "\n"),
    ],
    silent_cuts={
        "above last flat rows with next to no time, or between the tables": is_before_graph,
        "in the name of such a row": is_in_flat_name,
        "above the index": is_before_index,
        "in the last name of the index, or where -qNAME has hidden entries": is_in_last_names_of_index,
    },
)
