"""Random Racket programs, and edits to them, in which every function keeps a known identity."""

import copy
import itertools
from dataclasses import dataclass, field

FILES = ("util.rkt", "core/main.rkt", "core/rewrite-rules.rkt", "search.rkt", "main.rkt")
VERBS = ("find", "merge", "update", "check", "eval", "split", "sample", "prune", "build", "rank")
NOUNS = ("node", "table", "points", "rule", "expr", "range", "leader", "cache", "term", "errors")
DEFINITIONS_PER_FILE = 7
DEEPEST = 2

# The first line of each construct, the text at which Racket places its function, and its end.
# The loops are not tail-recursive, since Racket CS gives no frame to those that are.
CONSTRUCTS = {
    "for": ("(for/foldr ([n 0]) ([i (in-range (twice))])", "(for", " (+ n 1))"),
    "loop": ("(let loop ([i (twice)])", "(let", " (when (> i 1) (loop (- i 1)) (tick)))"),
    "lambda": ("(call (lambda ()", "(lambda", " (tick)))"),
    "each": ("(each (twice) (lambda (i)", "(lambda", " (tick)))"),
    "when": ("(when (twice)", None, ")"),
}

# The helpers are assigned to, so that the compiler cannot inline them.
SUPPORT = """\
#lang racket/base
(provide (all-defined-out))
(define ticks 0)
(define (tick) (set! ticks (+ ticks 1)))
(define (twice) 2)
(define (call f) (f) (tick))
(define (each n f) (f 0) (when (> n 1) (f 1)) (tick))
(define (spin n) (when (> n 0) (spin (- n 1))))
(set!-values (tick twice call each) (values tick twice call each))
"""


@dataclass
class Form:
    kind: str  # a construct, "define", "work", "call" or "comment"
    identity: int = 0
    name: str = ""  # of a definition, or of the one that is called
    work: int = 0
    body: list = field(default_factory=list)
    ends_in_tail_call: bool = False  # then the definition itself is seldom on the stack


def walk(form):
    yield form
    for inner in form.body:
        yield from walk(inner)


class Author:
    def __init__(self, random):
        self.random = random
        self.identities = itertools.count(1)
        self.names = [f"{verb}-{noun}" for verb in VERBS for noun in NOUNS]
        random.shuffle(self.names)

    def work(self):
        """So uneven that some functions are sampled in only one of two runs."""
        return Form("work", work=int(10 ** self.random.uniform(2.5, 4.5)))

    def construct(self, depth):
        kind = self.random.choice(["for", "for", "loop", "lambda", "each"])
        return Form(kind, next(self.identities), body=self.body(depth + 1))

    def body(self, depth):
        counts = [1, 2, 2, 3] if depth == 0 else [0, 0, 1] if depth < DEEPEST else [0]
        forms = [self.construct(depth) for _ in range(self.random.choice(counts))]
        forms += [self.work()] + self.comments(0, 2)
        self.random.shuffle(forms)
        return forms

    def comments(self, least, most):
        return [Form("comment") for _ in range(self.random.randint(least, most))]

    def insert(self, forms, *new):
        at = self.random.randint(0, len(forms))
        forms[at:at] = new

    def block(self, definition):
        return self.random.choice([form for form in walk(definition) if form.body])

    def definition(self, leaves):
        form = Form("define", next(self.identities), self.names.pop(), body=self.body(0))
        form.ends_in_tail_call = self.random.random() < 0.3
        if leaves and self.random.random() < 0.5:
            self.insert(self.block(form).body, Form("call", name=self.random.choice(leaves).name))
        return form

    def program(self):
        """The definitions of each file. Those of the first call no others."""
        files = {}
        for path in FILES:
            leaves = files.get(FILES[0], [])
            files[path] = [self.definition(leaves) for _ in range(DEFINITIONS_PER_FILE)]
        return files

    def edit_inside(self, definition):
        block = self.block(definition).body
        constructs = [form for form in block if form.kind in CONSTRUCTS]
        edit = self.random.choice(["lines", "lines", "lines", "add", "remove", "indent"])
        if edit == "lines":
            self.insert(block, *self.comments(1, 6))
        elif edit == "add":
            self.insert(block, self.construct(1))
        elif constructs:
            at = block.index(self.random.choice(constructs))
            block[at : at + 1] = [Form("when", body=[block[at]])] if edit == "indent" else []

    def edited(self, files):
        files = copy.deepcopy(files)
        chance = self.random.random
        for path, definitions in files.items():
            for definition in definitions:
                if chance() < 0.3:
                    self.edit_inside(definition)
            if chance() < 0.6:
                self.insert(definitions, definitions.pop(self.random.randrange(len(definitions))))
            if path != FILES[0] and chance() < 0.5:
                definitions.pop(self.random.randrange(len(definitions)))
            if chance() < 0.5:
                self.insert(definitions, self.definition([]))
        source, target = self.random.sample(FILES[1:], 2)
        self.insert(files[target], files[source].pop(self.random.randrange(len(files[source]))))
        for definitions in files.values():
            for _ in range(self.random.randint(0, 2)):
                self.insert(definitions, *self.comments(1, 12))
        return files


def write_form(form, indent, lines, places):
    """Adds the form's lines, and its functions' identities by line and column."""
    simple = {"work": f"(spin {form.work})", "call": f"({form.name})", "comment": "#;note (tick)"}
    if form.kind in simple:
        lines.append(" " * indent + (simple[form.kind] if indent else ";; note"))
        return
    if form.kind == "define":
        start, mark = f"(define ({form.name})", "(define"
        end = ")" if form.ends_in_tail_call else " (tick))"
    else:
        start, mark, end = CONSTRUCTS[form.kind]
    lines.append(" " * indent + start)
    if mark:
        places[len(lines), indent + start.index(mark)] = form.identity
    for inner in form.body:
        write_form(inner, indent + 2, lines, places)
    lines[-1] += end


def write_program(files, directory):
    """Writes the program; returns the identity of the function at each (file, line, column)."""
    (directory / "core").mkdir(parents=True, exist_ok=True)
    (directory / "support.rkt").write_text(SUPPORT)
    truth = {}
    for path, forms in files.items():
        up = "../" * path.count("/")
        needs = ["support.rkt"] + ([] if path == FILES[0] else [FILES[0]])
        required = " ".join(f'"{up}{need}"' for need in needs)
        lines = ["#lang racket/base", f"(require {required})", "(provide (all-defined-out))"]
        places = {}
        for form in forms:
            write_form(form, 0, lines, places)
        names = " ".join(form.name for form in forms if form.kind == "define")
        lines.append(f"(define all-of-{FILES.index(path)} (list {names}))")
        (directory / path).write_text("\n".join(lines) + "\n")
        truth.update({(path, *place): identity for place, identity in places.items()})
    return truth
