"""spelling= and names=distinct."""

import json

import pytest

from harness import error, fixture, quote, results, rows, value

REPORT = quote(fixture("racket/recursion.txt"))

# A symbol, what c++filt makes of it, and its simple name.
SYMBOLS = [
    ("_ZN4shop4Cart3addIiEEvT_", "void shop::Cart::add<int>(int)", "shop::Cart::add"),
    ("__ZN4shop5priceEv", "shop::price()", "shop::price"),
    ("_Z4workv@plt", "work()@plt", "work@plt"),
    ("_Z4workv_[k]", "work()_[k]", "work_[k]"),
    ("_Z4worki.isra.0.cold", "work(int) [clone .isra.0] [clone .cold]", "work"),
    ("_ZN12_GLOBAL__N_14stepEv", "(anonymous namespace)::step()", "(anonymous namespace)::step"),
    ("_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()(int) const",
     "main::{lambda#1}::operator()"),
    ("_ZlsIiEvR1AT_", "void operator<< <int>(A&, int)", "operator<<"),
    ("_ZltIiEb1AT_", "bool operator< <int>(A, int)", "operator<"),
    ("_ZN1AIiEptEv", "A<int>::operator->()", "A::operator->"),
    ("_ZNK1AcvPKcEv", "A::operator char const*() const", "A::operator char const*"),
    ("_Znam", "operator new[](unsigned long)", "operator new[]"),
    ("_Znwm", "operator new(unsigned long)", "operator new"),
    ("_ZN1AIiED2Ev", "A<int>::~A()", "A::~A"),
    ("_ZNO1A4nameB5cxx11Ev", "A::name[abi:cxx11]() &&", "A::name"),
    ("_ZThn8_N1A3runEv", "non-virtual thunk to A::run()", "non-virtual thunk to A::run"),
    ("_Z4pickIiEPFviET_", "void (*pick<int>(int))(int)", "pick"),
    ("_Z3addIiEDTplfp_fp_ET_", "decltype ({parm#1}+{parm#1}) add<int>(int)", "add"),
    ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write::h0123456789abcdef",
     "core::fmt::write"),
    ("_RNvCs1234_4shop5price", "shop::price", "shop::price"),
]  # fmt: skip

DEMANGLED = {
    "<alloc::vec::Vec<T,A> as core::ops::Drop>::drop": "<alloc::vec::Vec as core::ops::Drop>::drop",
    "<&T as Show<U>>::show::{{closure}}::h0123456789abcdef": "<&T as Show>::show::{{closure}}",
    "core::ptr::drop_in_place::<fn(u8) -> u8>": "core::ptr::drop_in_place",
    "core::slice::<impl [T]>::sort": "core::slice::<impl [T]>::sort",
    "std::map<int, int>::iterator const& find<(1>2)>(int)": "find",
    "InstantiateClass std::vector<int>": "InstantiateClass std::vector",
    "shop::price.cold": "shop::price",
    "inflate.part.0.constprop.1": "inflate",
}

OTHER_LANGUAGES = [
    "<module>", "f.<locals>.<lambda>", "<built-in method builtins.len>", "string->list", "char<=?",
    "main.(*Cart).Add", "main.cold", "(garbage collector)", "java/lang/String.<init>", "Shop::<init>",
    "block (2 levels) in Shop::Cart#add", "Shop::Cart#<<", "-[Cart add:]", "get total", "[unknown]",
    "Run task(5)", "wait for lock", "operator", "???", "_Zebra", "_Run",
]  # fmt: skip


def spelled(write, names, spelling):
    frames = [{"name": name} for name in names]
    samples = [[index] for index in range(len(names))]
    profile = {"type": "sampled", "unit": "none", "samples": samples, "weights": [1] * len(names)}
    schema = "https://www.speedscope.app/file-format-schema.json"
    write("p", json.dumps({"$schema": schema, "shared": {"frames": frames}, "profiles": [profile]}))
    return [name for (name,) in rows(f"SELECT name FROM samples('p', 'spelling={spelling}')")]


def test_symbols_are_demangled_and_simple_either_way(write):
    symbols, demangled, simple = map(list, zip(*SYMBOLS, strict=True))
    assert spelled(write, symbols, "recorded") == symbols
    assert spelled(write, symbols, "demangled") == demangled
    assert spelled(write, symbols, "simple") == simple
    assert spelled(write, demangled, "simple") == simple
    assert spelled(write, list(DEMANGLED), "simple") == list(DEMANGLED.values())


def test_other_languages_keep_their_names(write):
    assert spelled(write, OTHER_LANGUAGES, "simple") == OTHER_LANGUAGES


def test_a_symbol_that_stands_for_terabytes_stays_mangled(write):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    symbol = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    assert spelled(write, [symbol, symbol[:20]], "demangled") == [
        symbol,
        "f(A<int, int>, A<A<int, int>, A<int, int> >)",
    ]


def test_so_does_one_that_hides_them_in_a_pack_expansion(write):
    digits = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    symbol = "_Z1fDp1BI1AIiiE" + "".join(f"S0_IS{digit}_S{digit}_E" for digit in digits) + "E"
    assert spelled(write, [symbol], "demangled") == [symbol]


def test_equal_nodes_merge_and_filters_see_the_new_names(write):
    write("a/1", "main;_ZN1A1fIiEEvT_;_ZN1A1fIdEEvT_ 5\nmain;g 1\n")
    write("a/2", "main;A::f 3\n")
    options = "merge=sum spelling=simple focus=^A::f$"
    query = f"SELECT name, self, total FROM nodes('a', '{options}') ORDER BY name"
    assert rows(query) == [("A::f", 8, 8), ("main", 0, 8)]


@pytest.mark.parametrize("table", ["nodes", "edges"])
def test_a_report_without_such_names_is_unchanged(table):
    plain, simple = results(
        *(f"SELECT * FROM {table}({REPORT}, 'spelling={s}')" for s in ("recorded", "simple"))
    )
    assert plain and plain == simple


def test_namesakes_get_as_much_of_their_place_as_it_takes(write):
    places = [("main", "a.js", 1, 1), ("f", "b.js", 1, 1), ("f", "a.js", 2, 1), ("f", "a.js", 3, 1)]
    places += [("f", "a.js", 3, 9), ("f", "", 0, 0), ("x;y", "", 0, 0), ("x:y", "", 0, 0)]
    nodes = [
        {
            "id": id,
            "callFrame": {
                "functionName": name,
                "url": url,
                "lineNumber": line - 1,
                "columnNumber": col - 1,
            },
            "children": [id + 1] if id <= len(places) else [],
        }
        for id, (name, url, line, col) in enumerate([("(root)", "", 0, 0), *places], 1)
    ]
    timing = {"startTime": 0, "endTime": 2, "samples": [len(nodes)], "timeDeltas": [1]}
    write("p", json.dumps({"nodes": nodes, **timing}))
    ids = [id for (id,) in rows("SELECT id FROM nodes('p') WHERE file IS NULL ORDER BY id")][-3:]
    assert value("SELECT stack FROM samples('p', 'names=distinct')").split(";") == [
        *("main", "f (b.js)", "f (a.js:2)", "f (a.js:3:1)", "f (a.js:3:9)"),
        *(f"{name} #{id}" for name, id in zip(("f", "x:y", "x:y"), ids, strict=True)),
    ]
    dot = value("SELECT prof_dot(caller, callee, total) FROM edges('p', 'names=distinct')")
    assert r'"f\na.js:3:9"' in dot


def test_each_naming_has_its_own_index(write):
    write("p", "".join(f"f (a.c);f (b.c);g{i} (c.c) 1\n" for i in range(100)))
    stacks = {
        "short": "f;f;g1",
        "full": "f (a.c);f (b.c);g1 (c.c)",
        "distinct": "f (a.c);f (b.c);g1",
    }
    queries = [
        f"SELECT count(*) FROM samples('p', 'names={naming}') WHERE stack = '{stack}'"
        for naming, stack in stacks.items()
    ]
    assert results(*queries * 3) == [[(1,)]] * 9


def test_a_bad_spelling_names_the_good_ones(write):
    write("p", "a;b 1\n")
    assert "demangled" in error("SELECT * FROM nodes('p', 'spelling=short')")
