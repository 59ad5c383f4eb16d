"""DHAT, against the sizes in massif's record/hoard.c."""

from harness import fixture, quote, results


def test_metrics_equal_the_programs_sizes():
    source = quote(fixture("dhat/hoard.json"))
    expected = {"bytes": 50000, "blocks": 1, "peak": 50000}
    query = "SELECT total FROM nodes({}, 'metric={}') WHERE name = 'churn'"
    found = results(*(query.format(source, metric) for metric in expected))
    assert found == [[(total,)] for total in expected.values()]
