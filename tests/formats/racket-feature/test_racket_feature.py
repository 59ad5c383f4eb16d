"""Racket's feature-specific profiler. The right answers are the report's own figures."""

from harness import fixtures, quote, rows

REPORT = (fixtures("racket-feature") / "two-features.txt").read_text()


def test_a_node_is_an_instance_of_a_feature():
    assert rows(f"SELECT module, name, file, line, self FROM nodes({quote(REPORT.encode())})") == [
        ("Output", "till.rkt:13:28", "till.rkt", 13, 300),
        ("Output", "till.rkt:9:4", "till.rkt", 9, 100.5),
        ("Contracts", "price (-> cart? real?)", None, None, 120),
    ]


def test_each_run_in_a_log_is_a_profile():
    log = f"7 samples\nloaded\n{REPORT}done\n{REPORT.replace('90 samples', '91 samples')}"
    assert rows(f"SELECT samples, total, warnings FROM profiles({quote(log.encode())})") == [
        (90, 1000, 0),
        (91, 1000, 0),
    ]
