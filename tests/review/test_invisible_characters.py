"""Characters that show as nothing cannot hide in a rule."""

import pytest

UNSEEN = ["\u034f", "\u200b", "\u2065", "\u2800", "\u3164", "\U000e0080", "\U000e0100"]


@pytest.mark.parametrize("char", UNSEEN, ids=ascii)
def test_a_rule_with_an_invisible_character_is_refused(claude, char):
    assert claude.rules("add", rule=f"Never{char} push").code == "bad_request"
