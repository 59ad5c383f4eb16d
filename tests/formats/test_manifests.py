"""Each format has what the shared tests need."""

import pytest

from harness import FORMATS_DIR, ROOT, results, rows
from manifests import Syntax, all_fixtures, manifests, name_of, spellings


def test_each_format_has_a_folder_a_manifest_and_a_page():
    formats = {name for (name,) in rows("SELECT format FROM formats")}
    assert formats == {path.parent.name for path in FORMATS_DIR.glob("*/fixtures")}
    assert formats == set(manifests())
    assert formats == {path.parent.name for path in FORMATS_DIR.glob("*/test_*.py")}
    assert formats <= {path.stem for path in (ROOT / "docs" / "formats").glob("*.md")}


@pytest.mark.parametrize("spelling", spellings(), ids=name_of)
def test_a_spelling_is_complete(spelling):
    assert spelling.example_fixture().spelling is spelling
    if spelling.syntax is not Syntax.BINARY:
        assert spelling.cost[0] in spelling.chain(["main", "work"])


def test_each_fixture_is_read_as_its_format():
    fixtures = all_fixtures()
    found = results(*(f"SELECT DISTINCT format FROM profiles({f.arguments})" for f in fixtures))
    assert found == [[(f.spelling.format,)] for f in fixtures]
