"""Everywhere's hard rules, and the notices, reach a model for which no project is found."""

import io

import pytest
from django.core.management import call_command

from flowstate_site.lib.refusal import Refusal
from flowstate_site.service import hook_answers as hook
from memory.db import job_results
from memory.models import Project
from memory.text.neutral import FENCE_OPEN
from tests.support import owner

RULE = "HARD RULES, never to be broken:\n- R1 Never commit secrets (set by the user, in Everywhere)"


@pytest.fixture
def rules(claude):
    owner.add_rule("Never commit secrets", "Everywhere")
    owner.add_rule("Never redraw a coastline")


@pytest.fixture
def trouble(claude):
    job_results.record(job_results.HEALTH, "The database is damaged.", is_ok=False)
    yield "PROBLEM, tell the user now: The database is damaged."
    job_results.record(job_results.HEALTH, "The database is whole.", is_ok=True)


def printed_before_the_refusal():
    printed = io.StringIO()
    with pytest.raises(Refusal, match="No project was named"):
        call_command("brief", stdout=printed)
    return printed.getvalue()


@pytest.mark.parametrize("arguments", [{}, {"project": "Borealis"}, {"folder": "/code/other"}, {"size": "quick"}])
def test_start_here_has_everywheres_rules_above_the_list_and_no_projects_own(claude, rules, arguments):
    answer = claude.ok("start_here", **arguments).text

    assert RULE in answer.partition(FENCE_OPEN)[0]
    assert "coastline" not in answer


def test_they_bind_a_key_that_is_limited_to_some_projects_too(rules, connect_as):
    guest = connect_as(projects=frozenset({Project.objects.get(name="Atlas").uuid}))

    assert RULE in guest.brief("Borealis")


def test_long_rules_stay_whole_and_leave_room_for_the_names(claude):
    texts = [f"{number}" + "禁止" * 140 for number in range(7)]
    for text in texts:
        owner.add_rule(text, "Everywhere")

    answer = claude.brief(None, size="quick")

    assert all(text in answer for text in [*texts, "- | Atlas"])


def test_the_command_prints_them_and_still_refuses(rules, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    assert RULE in printed_before_the_refusal()


def test_a_notice_comes_by_every_way(claude, trouble, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    assert hook.brief("codex", [str(tmp_path)]).text == trouble
    assert printed_before_the_refusal() == f"{trouble}\n"
    assert claude.brief(None).startswith(trouble)
    assert claude.brief(as_of="2020-01-01").startswith(trouble)
