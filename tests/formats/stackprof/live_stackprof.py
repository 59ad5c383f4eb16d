"""Fresh recordings, against what Ruby reads in them."""

import json

from harness import FORMATS_DIR, quote, rows, run_in

CONVERT = "File.write('report.json', JSON.generate(Marshal.load(File.binread(ARGV[0]))))"


def test_equals_stackprofs_own_counts(tmp_path):
    run_in(tmp_path, "ruby", FORMATS_DIR / "stackprof" / "record" / "app.rb")
    for name in ("raw.dump", "summary.dump"):
        run_in(tmp_path, "ruby", "-rjson", "-e", CONVERT, name)
        frames = json.loads((tmp_path / "report.json").read_text())["frames"].values()
        expected = {(each["name"], each["samples"], each["total_samples"]) for each in frames}
        assert (
            set(rows(f"SELECT name, self, total FROM nodes({quote(tmp_path / name)})")) == expected
        )
