"""Generated queries must give the same rows on our tables as on plain copies of them.

Each query is written twice. Where ours has a call with constant arguments, the plain one has a
copy of that call's rows. Where the arguments come from another table, the plain one joins a copy
of every call that they could make. PROFVTAB_PLANNER_SEEDS asks for more batches.
"""

import os
import random
import re
from dataclasses import dataclass

import pytest

from harness import PRELOAD, error, quote, results, run_python, shell, value
from reports import RACKET_LOG, TWO_METRICS

SEEDS = range(int(os.environ.get("PROFVTAB_PLANNER_SEEDS", "4" if PRELOAD else "8")))
QUERIES_PER_SEED = 500

# Names that differ only in case or trailing space, and names that look like numbers.
FILES = {
    "a.txt": "main;42;042 3\nmain;Main 2\nmain;3;3 1\n",
    "b.txt": "main;3.0 4\nMAIN;42;work 3\nmain ;work 1\n",
    "A.TXT": "work;1 2\nwork;2;main 42\n",
    "two.txt": TWO_METRICS,
    "log.txt": RACKET_LOG,
    "odd.txt": "main;work 1\nno count\nmain;3 2\nnor here\nmain 1\n",
}
PROFILES = ["a.txt", "b.txt", "A.TXT", "two.txt", "odd.txt", "log.txt#1", "log.txt#2"]
NEAR_PROFILES = ["log.txt", "./a.txt", "B.txt", "gone.txt", "LOG.txt#2", "log.txt#1 ", "a.txt "]
OPEN_SET = '["b.txt", "two.txt", "log.txt", "odd.txt"]'
NULL = "NULL"
UNBOUND = ":unbound"  # also NULL, but the planner cannot know
CALLS = [
    ("a.txt", None),
    ("b.txt", None),
    ("b.txt", NULL),
    ("log.txt", UNBOUND),
    ('["a.txt", "A.TXT"]', None),
    ("log.txt", None),
    ("log.txt#2", "strict=1"),
    ("two.txt", "metric=before"),
    ("[ab].txt", "format=folded"),
    ('["odd.txt", "gone.txt", "b.txt", "log.txt#3"]', "on_error=skip"),
    (None, None),
    (None, None),
    (None, "format=folded on_error=skip"),
]
# Only these have running lines, so `lines` has calls of its own.
FILES_WITH_LINES = {
    "1.lines": "main (3.c:1);42 (3.c:3) 3\nmain (3.c:2);Main 2\nmain (3.c:1);work (w.c:42) 1\n",
    "2.lines": "MAIN (3.c:3);work (w.c:3) 3\nmain (3.c:3);work (w.c:2) 1\n",
}
CALLS_FOR_LINES = [
    ("1.lines", None),
    ("2.lines", NULL),
    ("*.lines", "by=name"),
    ('["a.txt", "2.lines"]', "on_error=skip"),
]

COLUMNS = {
    "profiles": {"text": ["profile", "path", "metric"], "number": ["total"]},
    "metrics": {"text": ["profile", "metric"], "number": ["total", "is_default"]},
    "nodes": {"text": ["profile", "name", "key", "file"], "number": ["id", "self", "line"]},
    "edges": {"text": ["profile", "caller", "callee"], "number": ["caller_id", "callee_id"]},
    "samples": {"text": ["profile", "name", "stack"], "number": ["id", "node_id", "value"]},
    "frames": {"text": ["profile", "name"], "number": ["sample_id", "node_id", "depth"]},
    "lines": {"text": ["profile", "name", "file"], "number": ["node_id", "line", "self"]},
    "problems": {"text": ["profile", "path", "severity"], "number": ["line"]},
}
TABLE_CHOICES = [*COLUMNS, "nodes", "nodes", "nodes", "edges", "edges"]

TEXTS = ["main", "MAIN", "main ", "work", "42", "042", "3", "3.0", "1", " 2", "", "work@work.rkt"]
NUMBERS = ["0", "1", "2", "3", "42", "3.0", "2.5", "-1", "4294967297", "1e300"]
ODD_VALUES = ["NULL", "x'6d61696e'", "CAST(3 AS TEXT)", "CAST('42' AS INTEGER)"]
LITERALS = {
    "profile": [quote(text) for text in [*PROFILES, *NEAR_PROFILES]],
    "text": [quote(text) for text in TEXTS],
    "number": NUMBERS,
}
MIXED_VALUES = ["'main'", "'MAIN'", "'042'", "42", "3.0", "'3'", "1", "'a.txt'", "NULL"]
MIXED_COLUMNS = {
    "as_text": "TEXT",
    "as_nocase": "TEXT COLLATE NOCASE",
    "as_integer": "INTEGER",
    "as_real": "REAL",
    "as_numeric": "NUMERIC",
    "as_given": "",
}
COLLATIONS = ["", " COLLATE NOCASE", " COLLATE NOCASE", " COLLATE RTRIM"]
JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "CROSS JOIN", "RIGHT JOIN", "FULL JOIN"]
LEFT_TO_RIGHT_JOINS = ["JOIN", "LEFT JOIN", "CROSS JOIN"]


def call_of(table, source, options):
    """A call for the FROM clause. Options for the open set are left to a condition."""
    if source is None:
        return table
    if options in (NULL, UNBOUND):
        return f"{table}({quote(source)}, {options})"
    return f"{table}({quote(source)}{f', {quote(options)}' if options else ''})"


def calls_for(table):
    return CALLS_FOR_LINES if table == "lines" else CALLS


def copy_statements(table):
    for index, (source, options) in enumerate(calls_for(table)):
        where = f"WHERE options = {quote(options)}" if options and not source else ""
        call = call_of(table, source, options)
        yield f"CREATE TABLE {table}_{index} AS SELECT * FROM {call} {where}"
    if table == "lines":
        return
    yield (
        f"CREATE TABLE every_{table} AS "
        f"SELECT '' AS given_source, '' AS given_options, * FROM {table}('a.txt') LIMIT 0"
    )
    for source in sorted({*FILES, *PROFILES}):
        call = call_of(table, source, None)
        yield f"INSERT INTO every_{table} SELECT {quote(source)}, '', * FROM {call}"
    call = call_of(table, "two.txt", "metric=before")
    yield f"INSERT INTO every_{table} SELECT 'two.txt', 'metric=before', * FROM {call}"


def setup_script():
    declared = ", ".join(f"{name} {kind}" for name, kind in MIXED_COLUMNS.items())
    statements = [
        "PRAGMA automatic_index = OFF",  # on 3.40 such an index loses rows under RTRIM
        f"SELECT 1 WHERE prof_open({quote(OPEN_SET)}) < 0",
        "CREATE TABLE files(k INTEGER PRIMARY KEY, path TEXT)",
        "INSERT INTO files(path) VALUES ('a.txt'), ('log.txt'), (NULL), ('a.txt'), ('log.txt#2')",
        f"CREATE TABLE mixed(k INTEGER PRIMARY KEY, {declared})",
    ]
    for mixed in MIXED_VALUES:
        statements.append(f"INSERT INTO mixed VALUES (NULL{f', {mixed}' * len(MIXED_COLUMNS)})")
    for table in COLUMNS:
        statements.extend(copy_statements(table))
    return [f"{statement};" for statement in statements]


def either(ours, plain):
    """A piece of SQL that differs between the two forms of a query."""
    return f"«{ours}¦{plain}»"


def both_forms(query):
    return [re.sub("«(.*?)¦(.*?)»", side, query) for side in (r"\1", r"\2")]


@dataclass
class Relation:
    table: str
    alias: str
    sql: str
    condition: str = "1"  # what makes the two forms of `sql` equal
    has_options_condition: bool = False

    def columns(self, kind):
        if self.table == "mixed":
            names = list(MIXED_COLUMNS)
        elif self.table == "files":
            names = ["path"] if kind == "text" else ["k"]
        else:
            names = COLUMNS[self.table][kind]
        return [f"{self.alias}.{name}" for name in names]

    def shown(self):
        if self.table not in COLUMNS:
            return [f"{self.alias}.k"]  # DISTINCT may keep either of 3 and 3.0
        return self.columns("text") + self.columns("number")


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.aliases = 0

    def chance(self, probability):
        return self.random.random() < probability

    def relation(self, earlier, may_correlate):
        self.aliases += 1
        alias = f"t{self.aliases}"
        table = self.pick(TABLE_CHOICES)
        givers = [r for r in earlier if r.table in ("files", "profiles")]
        if givers and may_correlate and table != "lines" and self.chance(0.7):
            return self.correlated_call(table, alias, self.pick(givers))
        if self.chance(0.3):
            table = self.pick(["mixed", "mixed", "files", "profiles"])
        if table not in COLUMNS:
            return Relation(table, alias, f"{table} {alias}")
        return self.constant_call(table, alias)

    def constant_call(self, table, alias):
        index = self.random.randrange(len(calls_for(table)))
        source, options = calls_for(table)[index]
        sql = either(call_of(table, source, options), f"{table}_{index}")
        relation = Relation(table, alias, f"{sql} {alias}")
        if options and not source:
            relation.condition = either(f"{alias}.options = {quote(options)}", "1")
            relation.has_options_condition = True
        return relation

    def correlated_call(self, table, alias, giver):
        source = f"{giver.alias}.{'path' if giver.table == 'files' else 'profile'}"
        arguments, options = source, "''"
        if giver.table == "profiles" and self.chance(0.6):
            arguments += f", {giver.alias}.read_options"
            options = f"iif({giver.alias}.read_options LIKE '%metric=before%', 'metric=before', '')"
        sql = either(f"{table}({arguments})", f"every_{table}")
        link = f"{alias}.given_source = {source} AND {alias}.given_options = {options}"
        return Relation(table, alias, f"{sql} {alias}", either("1", link))

    def value_for(self, column, kind):
        if self.chance(0.3):
            return self.pick(LITERALS["text"] + NUMBERS + ODD_VALUES)
        return self.pick(LITERALS["profile" if column.endswith(("profile", "path")) else kind])

    def compare(self, left, right):
        if self.chance(0.15):
            left += self.pick([" COLLATE NOCASE", " COLLATE NOCASE", " COLLATE RTRIM"])
        if self.chance(0.3):
            left, right = right, left
        return f"{left} {self.pick(['='] * 9 + ['IS', 'IS', '<', '>=', '<>'])} {right}"

    def mixed_column(self):
        return self.pick(list(MIXED_COLUMNS)) + self.pick(COLLATIONS)

    def filter(self, relation):
        kind = self.pick(["text", "number"])
        column = self.pick(relation.columns(kind))
        if self.chance(0.25):
            values = ", ".join(self.value_for(column, kind) for _ in range(3))
            collation = " COLLATE NOCASE" if self.chance(0.2) else ""
            return f"{column}{collation} {self.pick(['IN', 'IN', 'NOT IN'])} ({values})"
        if self.chance(0.15):
            return f"{column} IN (SELECT {self.mixed_column()} FROM mixed)"
        if self.chance(0.08):
            collation = self.pick(COLLATIONS)
            terms = [f"{column} = {self.value_for(column, kind)}{collation}" for _ in range(2)]
            return f"({' OR '.join(terms)})"
        if self.chance(0.07):
            return f"{column} IS {self.pick(['NULL', 'NOT NULL'])}"
        return self.compare(column, self.value_for(column, kind))

    def link(self, left, right):
        kind = self.pick(["text", "number"])
        other_kind = self.pick(["text", "number"]) if self.chance(0.2) else kind
        one, other = self.pick(left.columns(kind)), self.pick(right.columns(other_kind))
        link = self.compare(one, other)
        if left.table in COLUMNS and right.table in COLUMNS and self.chance(0.3):
            return f"({left.alias}.profile = {right.alias}.profile AND {link})"
        return link

    def combined(self, term):
        if self.chance(0.55):
            return term()
        operator = self.pick([" OR ", " OR ", " AND "])
        return "(" + operator.join(term() for _ in range(self.pick([2, 2, 3]))) + ")"

    def join_condition(self, earlier, relation):
        def term():
            if self.chance(0.2):
                return self.filter(self.pick([*earlier, relation]))
            return self.link(self.pick(earlier), relation)

        return f"{relation.condition} AND {self.combined(term)}"

    def subquery(self, outer):
        inner = self.relation(outer, may_correlate=True)
        body = f"FROM {inner.sql} WHERE {self.join_condition(outer, inner)}"
        column = self.pick(self.pick(outer).columns("number"))
        return self.pick(
            [
                f"EXISTS (SELECT 1 {body})",
                f"NOT EXISTS (SELECT 1 {body})",
                f"(SELECT count(*) {body}) % 2 = 1",
                f"{column} IN (SELECT {self.pick(inner.columns('number'))} {body})",
            ]
        )

    def joined_tables(self):
        """The relations, the FROM clause, and the conditions that WHERE must have."""
        joins = [self.pick(JOINS) for _ in range(self.pick([0, 1, 1, 1, 2, 2]))]
        # A call's arguments, and a condition on `options`, mean nothing for a row that is kept
        # without its partner, so these appear only where all joins run from left to right.
        is_one_way = all(join in LEFT_TO_RIGHT_JOINS for join in joins)
        relations = []
        while len(relations) <= len(joins):
            relation = self.relation(relations, may_correlate=is_one_way)
            if is_one_way or not relation.has_options_condition:
                relations.append(relation)
        clause = relations[0].sql
        for count, join in enumerate(joins, start=1):
            condition = self.join_condition(relations[:count], relations[count])
            clause += f" {join} {relations[count].sql} ON {condition}"
        return relations, clause, [relations[0].condition]

    def query(self):
        self.aliases = 0
        relations, clause, conditions = self.joined_tables()
        if len(relations) == 1 or self.chance(0.35):
            conditions.append(self.combined(lambda: self.filter(self.pick(relations))))
        if self.chance(0.2):
            conditions.append(self.subquery(relations))
        shown = [column for relation in relations for column in relation.shown()]
        shown = self.random.sample(shown, self.random.randint(1, min(len(shown), 5)))
        query = (
            f"SELECT {'DISTINCT ' if self.chance(0.15) else ''}{', '.join(shown)} "
            f"FROM {clause} WHERE {' AND '.join(conditions)}"
        )
        if self.chance(0.25):
            order = ", ".join(column + self.pick(["", " DESC"]) for column in shown)
            query += f" ORDER BY {order} LIMIT {self.pick([1, 3, 10])} OFFSET {self.pick([0, 2])}"
        return query


def run_queries(queries, cache_mb):
    """For each query its lines of output, or the message of its error."""
    marker = "-- next --"
    lines = [f"SELECT 1 WHERE prof_config('cache_mb', {cache_mb}) < 0;", *setup_script()]
    index_of_line = {}
    for index, query in enumerate(queries):
        lines += [f".print {marker}", f"{query};"]
        index_of_line[len(lines)] = index
    process = shell("\n".join(lines) + "\n", flags=("-quote",))
    outcomes = [output.splitlines() for output in process.stdout.split(f"{marker}\n")[1:]]
    assert len(outcomes) == len(queries), process.stderr
    for line, message in re.findall(r"near line (\d+): (.*)", process.stderr):
        assert int(line) in index_of_line, f"{lines[int(line) - 1]}: {message}"
        outcomes[index_of_line[int(line)]] = message
    return outcomes


def agree(query, ours, plain):
    if isinstance(ours, str) or isinstance(plain, str):
        return False
    return ours == plain if "ORDER BY" in query else sorted(ours) == sorted(plain)


def has_call_after_right_join(query):
    """SQLite 3.40 keeps the arguments of such a call from the table."""
    return re.search(r"RIGHT JOIN \w+\(", query) is not None


@pytest.mark.parametrize("seed", SEEDS)
def test_same_rows_as_on_plain_tables(seed, write):
    for name, content in (FILES | FILES_WITH_LINES).items():
        write(name, content)
    generator = Generator(seed)
    pairs = [both_forms(generator.query()) for _ in range(QUERIES_PER_SEED)]
    cache_mb = 0 if seed % 4 == 3 else 64
    outcomes = run_queries([query for pair in pairs for query in pair], cache_mb)

    is_oldest = value("SELECT sqlite_version()").startswith("3.40.")
    faults = []
    for (query, _), ours, plain in zip(pairs, outcomes[::2], outcomes[1::2], strict=True):
        if is_oldest and "no query solution" in ours and has_call_after_right_join(query):
            continue
        if not agree(query, ours, plain):
            faults.append(f"{query}\n  ours:  {str(ours)[:300]}\n  plain: {str(plain)[:300]}")

    shortest = "\n".join(sorted(faults, key=len)[:5])
    assert len(faults) == 0, f"the shortest of those that differ:\n{shortest}"
    assert sum(bool(plain) for plain in outcomes[1::2]) > len(pairs) / 3, "too few have rows"


def assert_same_rows(write, *queries):
    for name, content in (FILES | FILES_WITH_LINES).items():
        write(name, content)
    forms = [form for query in queries for form in both_forms(query)]
    outcomes = run_queries(forms, cache_mb=64)
    for query, ours, plain in zip(queries, outcomes[::2], outcomes[1::2], strict=True):
        assert isinstance(plain, list) and plain, query
        assert agree(query, ours, plain), f"{query}\n  ours:  {ours}\n  plain: {plain}"


def over_call(table, source):
    return either(call_of(table, source, None), f"{table}_{CALLS.index((source, None))}")


TWO_CASES = over_call("nodes", '["a.txt", "A.TXT"]')
TWO_PARTS = over_call("nodes", "log.txt")


def test_collations_that_the_table_is_not_told(write):
    conditions = [
        "name IN (SELECT 'MAIN' COLLATE NOCASE)",
        "name IN (SELECT 'main  ' COLLATE RTRIM)",
        "name IN ('main', 'Main', 'main ')",
        "name = 'MAIN' COLLATE NOCASE OR name = 'WORK' COLLATE NOCASE",
        "profile IN (SELECT 'a.TXT' COLLATE NOCASE)",
        "profile IN ('a.txt', 'A.TXT')",
        "profile = 'A.txt' COLLATE NOCASE OR profile = 'B.txt' COLLATE NOCASE",
        "(id, name COLLATE NOCASE) IN (SELECT k, 'MAIN' FROM mixed)",
    ]
    assert_same_rows(
        write,
        *(f"SELECT profile, name FROM {TWO_CASES} WHERE {where}" for where in conditions),
        f"SELECT name FROM {TWO_PARTS} WHERE profile IN (SELECT 'LOG.TXT#2' COLLATE NOCASE)",
        f"SELECT name FROM {TWO_PARTS} WHERE profile IN (SELECT 'log.txt#2 ' COLLATE RTRIM)",
    )


@pytest.mark.parametrize(
    "condition",
    [
        "b.file IS a.file",
        "b.line IS a.line",
        "b.profile IS a.profile",
        "b.name = upper(a.name) COLLATE NOCASE",
        "b.name IS (a.name || ' ') COLLATE RTRIM",
        "b.profile = upper(a.profile) COLLATE NOCASE",
    ],
)
def test_joins_that_are_look_ups(condition, write):
    query = f"SELECT a.key, b.key FROM {TWO_CASES} a LEFT JOIN {TWO_CASES} b ON {condition}"
    assert_same_rows(write, query)
    plan = shell(f"EXPLAIN QUERY PLAN {both_forms(query)[0]};").stdout
    scan, join = re.findall(r"VIRTUAL TABLE INDEX (\d+)", plan)
    assert join != scan


@pytest.mark.parametrize("table", ["prof_diff", "prof_diff_stacks", "prof_gate"])
def test_comparisons_give_the_rows_of_a_plain_copy(table, write):
    write("old", "main;a 1000\nmain;A 1000\nmain;42 1000\nmain;rest 9000\n")
    write("new", "main;a 2000\nmain;A 3000\nmain;42 4000\nmain;rest 9000\n")
    call = f"{table}('old', 'new')"
    if table == "prof_diff_stacks":
        call = f"(SELECT stack AS name FROM {table}('old', 'new', 'hide=main'))"
    for query in (
        "SELECT name FROM {0} WHERE name = 'a' COLLATE NOCASE OR name = 42",
        "SELECT name FROM {0} WHERE name IN (SELECT 'a' COLLATE NOCASE)",
        "SELECT name FROM {0} ORDER BY name DESC LIMIT 2 OFFSET 1",
        "SELECT x.name, y.name FROM {0} x LEFT JOIN {0} y ON x.name < y.name",
    ):
        copy = f"CREATE TABLE copy AS SELECT * FROM {call}"
        *_, ours, plain = results(copy, query.format(call), query.format("copy"))
        assert plain and sorted(ours, key=str) == sorted(plain, key=str), query


def test_row_values(write):
    conditions = [
        "(name, id) IN (SELECT 'MAIN' COLLATE NOCASE, k FROM mixed)",
        "(id, name) IN (SELECT k, 'main  ' COLLATE RTRIM FROM mixed)",
        "((profile, name)) /* ( */ in (SELECT 'A.txt' collate nocase, 'main')",
        "(name, profile) IN (VALUES ('MAIN' COLLATE NOCASE, 'a.txt'))",
        "(name, ')') IN (SELECT as_integer, ')' FROM mixed)",
        *(
            f"{row} IN (SELECT {values} FROM mixed)"
            for column in MIXED_COLUMNS
            for row, values in [
                ("(name, profile)", f"{column}, 'a.txt'"),
                ("(profile, name)", f"'a.txt', {column}"),
            ]
        ),
    ]
    assert_same_rows(
        write, *(f"SELECT profile, name FROM {TWO_CASES} WHERE {where}" for where in conditions)
    )


COLLATED_ROW_VALUE = (
    "SELECT name FROM nodes('a.txt') WHERE ({}, 1) IN (SELECT 'MAIN' COLLATE NOCASE, 1)"
)


@pytest.mark.parametrize("start", ["SELECT 'a row' UNION ALL", "CREATE TABLE t AS"])
def test_a_row_value_in_a_statement_that_cannot_start_again(start, write):
    write("a.txt", FILES["a.txt"])
    assert "write +name" in error(f"{start} {COLLATED_ROW_VALUE.format('name')}")
    assert (
        value(f"CREATE TABLE t AS {COLLATED_ROW_VALUE.format('+name')}", "SELECT count(*) FROM t")
        == 2
    )


def test_a_row_value_does_not_trouble_other_statements(write):
    write("a.txt", FILES["a.txt"])
    inner = "SELECT self FROM nodes('a.txt') WHERE name = ?"
    assert run_python(
        f"outer = db.execute({COLLATED_ROW_VALUE.format('name')!r})\n"
        f"print(json.dumps([db.execute({inner!r}, row).fetchall() for row in outer]))"
    ) == [[[0]], [[2]]]
