"""A fresh session and its JSON tree, against the pstats that pyinstrument makes of it."""

import pstats

import pytest

from harness import FORMATS_DIR, each_version, quote, rows, run_in

PROGRAM = FORMATS_DIR / "austin" / "record" / "app.py"


@pytest.mark.parametrize("pyinstrument", each_version("pyinstrument"))
def test_costs_equal_pyinstruments(pyinstrument, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))  # it keeps a copy of each session there
    run_in(tmp_path, pyinstrument, "-o", "app.pyisession", PROGRAM)
    for renderer in ("json", "pstats"):
        flags = ["--show-all", "-r", renderer, "-o", f"app.{renderer}"]
        run_in(tmp_path, pyinstrument, "--load", "app.pyisession", *flags)
    stats = pstats.Stats(str(tmp_path / "app.pstats")).stats
    expected = {
        (name, line): pytest.approx((own * 1000, total * 1000), abs=0.01)
        for (file, line, name), (_, _, own, total, _) in stats.items()
        if file == str(PROGRAM)
    }
    assert {"main", "nap", "build"} <= {name for name, _ in expected}
    for name in ("app.pyisession", "app.json"):
        found = rows(
            f"SELECT name, line, self, total FROM nodes({quote(tmp_path / name)}) "
            "WHERE file LIKE '%app.py'"
        )
        assert {(name, line): (own, total) for name, line, own, total in found} == expected
