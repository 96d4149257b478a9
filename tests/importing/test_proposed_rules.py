"""A line that gives an order is proposed as a hard rule, and no other line is."""

import pytest

from review.models import Item
from tests.support.imports import summaries


def proposed_rules():
    return list(Item.objects.filter(kind="rule").order_by("pk").values_list("summary", flat=True))


def test_a_list_of_todos_proposes_no_rule(bring):
    bring({"TODO.md": "#Maps TODO\n\nDon't show empty tiles\n"})

    assert (summaries(), proposed_rules()) == (["Todo > Maps: Don't show empty tiles"], [])


@pytest.mark.parametrize("text", ["- <s>Never use tabs</s>", "## <del>Style</del>\n- Never use tabs"])
def test_an_order_that_is_struck_out_is_not_proposed(text, bring):
    bring({"AGENTS.md": text})

    assert proposed_rules() == []


@pytest.mark.parametrize(
    "line",
    [
        "Do not edit the lock file",
        "FORBIDDEN: `pip install`",
        "**Never** force a push",
        "IMPORTANT: don't skip reviews",
        "Use uv, NEVER pip",
        "Do **not** add dependencies",
        "Public functions must have types",
    ],
)
def test_an_order_is_proposed_as_a_hard_rule(line, bring):
    bring({"AGENTS.md": f"- {line}\n"})

    assert proposed_rules() == [line]


@pytest.mark.parametrize(
    "line",
    [
        "`no cover`: the line is *never* executed",
        "Never uses tabs",
        "Show both DO and DON'T examples",
        "Must we use Java?",
        "Bad example: Always commit secrets",
        "Don't hesitate to ask",
        "The type `never` is empty",
    ],
)
def test_a_line_that_only_describes_is_not(line, bring):
    bring({"AGENTS.md": f"- {line}\n"})

    assert proposed_rules() == []


def test_a_line_under_a_ban_is_proposed_with_that_ban(bring):
    bring({"AGENTS.md": "## Do\n### Tests\n- Mock the clock\n## Don't\n### Tests\n- Mock the clock\n"})

    assert proposed_rules() == ["Don't > Tests: Mock the clock"]


def test_where_there_are_too_many_rules_bans_come_first_and_the_rest_is_mentioned(bring):
    duties = "".join(f"- Part {number} must have a test\n" for number in range(30))

    said = bring({"CLAUDE.md": f"{duties}- Never force a push\n"})

    assert proposed_rules()[0] == "Never force a push"
    assert "too many, to be proposed as hard rules" in said.out
