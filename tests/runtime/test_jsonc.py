import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowstate_site.lib import jsonc

VALUES = st.recursive(
    st.booleans() | st.integers() | st.text('a/*",}\\\n', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('b/"', max_size=2), inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from("abc"), VALUES), st.sampled_from("abcd"), VALUES, st.sampled_from([None, 0, 3]))
@pytest.mark.long
def test_editing_any_commented_json_changes_one_value_and_keeps_the_comments_round_it(content, key, value, indent):
    text = "/* first, */{ // second }\n" + json.dumps(content, indent=indent)[1:-1] + " // third,\n} // fourth"

    edited = jsonc.put(text, [key], value)
    removed = jsonc.remove(edited, [key])

    assert jsonc.loads(edited) == content | {key: value}
    assert jsonc.loads(removed) == {name: each for name, each in content.items() if name != key}
    assert all(comment in removed for comment in ("/* first, */", "// second }\n", "// third,\n", "// fourth"))
