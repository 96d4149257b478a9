"""A model may be shown a tool's description by itself, and reads each line without the one before it."""

import re

import pytest

from flowstate_site.mcp.catalogue import TOOLS

POINTS_ELSEWHERE = re.compile(r"\b(?:likewise|ditto|as above|see above)\b|^(?:the same|same|as in|or|and)\b", re.I)


def stands_alone(description):
    return len(description.split()) > 1 and not POINTS_ELSEWHERE.search(description)


def descriptions():
    for tool in TOOLS.values():
        if tool.selector:
            yield tool.name, tool.about
        for action in tool.actions.values():
            yield f"{tool.name} {action.name}", action.about
            for name, parameter in action.parameters.items():
                if parameter.arg.about:
                    yield f"{tool.name} {action.name} {name}", parameter.arg.about


def test_every_description_stands_alone():
    assert [(place, text) for place, text in descriptions() if not stands_alone(text)] == []


@pytest.mark.parametrize(
    "text", ["", "Newest.", "Likewise. Its records stay.", "The same, for one.", "As in log_work.", "Or give a focus."]
)
def test_a_description_that_leans_on_another_is_caught(text):
    assert not stands_alone(text)
