"""What a page may leave out or vary, and what it may not."""

import pytest

from tests.manual.matching import Matcher


@pytest.mark.parametrize(
    ("shown", "output"),
    [
        ("Saved as ... today.", "Saved as D12 today."),
        ("First\n...\nLast", "First\nSecond\nThird\nLast"),
        ("On 2026-03-01 at 09:30", "On 2027-11-24 at 23:59"),
        ("http://127.0.0.1:8765/mcp", "http://127.0.0.1:40001/mcp"),
        ("A long\n  line", "A long line"),
        ("<key> and <key>", "k1 and k1"),
        ("", ""),
    ],
)
def test_these_match(shown, output):
    assert Matcher().matches(shown.splitlines(), output)


@pytest.mark.parametrize(
    ("shown", "output"),
    [
        ("3 records", "4 records"),
        ("Saved.", "Saved.\nBut not on disk."),
        ("Saved as ...", "Saved as D12\nBut not on disk."),
        ("...\n3 records", "First\n13 records"),
        ("Saved\n...", "Saved nothing\nLast"),
        ("...", "Anything"),
        ("", "A warning"),
        ("A record", ""),
        ("On 2026-03-01", "On Monday"),
        ("<key> and <key>", "k1 and k2"),
    ],
)
def test_these_do_not(shown, output):
    assert not Matcher().matches(shown.splitlines(), output)
