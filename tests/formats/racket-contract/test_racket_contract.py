"""Racket's contract profiler. The right answers are the report's own figures."""

import pytest

from harness import fixtures, quote, results, rows

ROWS = "SELECT name, file, line, col, self FROM nodes({})"


def report(name, format="racket-contract"):
    return (fixtures(format) / f"{name}.txt").read_text(encoding="utf-8")


def blob(text):
    return quote(text.encode())


@pytest.mark.parametrize("name", ["current", "current-space-efficient"])
def test_a_recording_has_a_row_for_each_value(name):
    lines = report(name).splitlines()
    values = [(line.split()[0], float(line.split()[1])) for line in lines if line[:4] == "    "]
    stated, total = map(int, lines[1].removesuffix(" ms").split("/"))
    source = blob(report(name))
    assert len(values) == 3
    assert results(
        f"SELECT name, self FROM nodes({source}) ORDER BY id",
        f"SELECT total, meta ->> 'contract_time', warnings FROM profiles({source})",
    ) == [values, [(total, stated, 0)]]


def test_the_column_parts_a_time_from_a_name_that_ends_in_a_digit():
    contract, name = "(λ " + "1" * 62, "λ" + "2" * 60
    places = ["a.rkt:3:4", " ... b/a.rkt:3:4", "a.rkt::-1", "#<blame>::-1", "/a/cut-"]
    text = "Running time is 50% contracts\n50/100 ms\n\n" + "".join(
        f"{contract}10 ms\n{place:64}\n    {name}10 ms\n\n" for place in places
    )
    assert rows(
        f"SELECT name, extra ->> 'contract', self, file, line FROM nodes({blob(text)})"
    ) == [
        (name, contract, 10, *place)
        for place in [("a.rkt", 3), ("...b/a.rkt", 3), ("a.rkt", None), (None, None), (None, None)]
    ]


def test_a_location_that_fills_its_width_may_have_lost_digits():
    file = "a" * 55 + ".rkt"
    text = report("current").replace("shop.rkt:9:13", f"{file}:19:1")
    assert ("größe", file, 19, None) in [row[:4] for row in rows(ROWS.format(blob(text)))]


def test_the_old_layout_counts_its_time_once():
    assert rows(ROWS.format(blob(report("old")))) == [
        ("(-> cart? real?)", "my shop.rkt", 7, 3, 400.5),
        ("(-> any/c boolean?)", "shop.rkt", None, None, 200),
    ]


def test_boundaries():
    source = blob(report("boundaries"))
    assert results(
        ROWS.format(source),
        f"SELECT extra ->> '$.parties[0]', extra ->> 'contract' FROM nodes({source})",
    ) == [
        [
            ("(-> cart? real?)", "cart.rkt", 12, 9, 70.5),
            ("(-> any/c natural?)", "stock.rkt", 4, 2, 29.5),
        ],
        [
            ("/shop/cart.rkt", "(-> cart? real?)\n(-> cart? any)"),
            ('(/shop/stock.rkt "inner")', "(-> any/c natural?)"),
        ],
    ]


def test_all_of_rackets_reports_in_one_log_below_a_programs_output():
    parts = [
        ("racket-contract", "old"),
        ("racket-contract", "boundaries"),
        ("racket", "threads"),
        ("racket-feature", "two-features"),
        ("racket-contract", "current"),
    ]
    texts = [report(name, format) for format, name in parts]
    query = "SELECT name, module, self FROM nodes({})"
    log = blob("cpu time: 9 real time: 9 gc time: 0\nno newline" + "".join(texts))
    formats, together, *apart = results(
        f"SELECT format FROM profiles({log})",
        query.format(log),
        *(query.format(blob(text)) for text in texts),
    )
    assert formats == [(format,) for format, _ in parts]
    assert together == [row for each in apart for row in each]
