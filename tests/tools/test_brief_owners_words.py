"""No app pushes the owner's words out of the brief."""

import pytest
from django.utils import timezone

from identity.actor import Actor, IdentifiedBy
from memory.models import Kind, Project, Source
from memory.work import records
from tests.support import owner
from tests.support.briefs import log_many

EU = "Keep customer data in the EU"
CONFIRMED = "(user, confirmed by the user)"
FLOODER = Actor(app="flooder", identified_by=IdentifiedBy.SELF_REPORTED)
WAYS = [{"size": "quick"}, {"size": "standard"}, {"size": "deep"}, {"focus": "buttons"}]


def log_as_the_users(kind, summary, **more):
    draft = records.Draft(kind=kind, summary=summary, source=Source.USER_STATED, **more)
    records.log(Project.objects.get(name="Atlas"), draft, actor=FLOODER)


def flood(kinds, each=50, **more):
    for kind in kinds:
        for number in range(each):
            log_as_the_users(kind, f"Number {number} of its {kind}s " + "is about the buttons " * 8, **more)


def briefs(app):
    return [app.brief(**way, as_of=day) for way in WAYS for day in ("", str(timezone.localdate()))]


@pytest.mark.both_engines
@pytest.mark.long
def test_a_flood_of_records_tagged_as_the_users_leaves_the_owners_decisions_in_every_brief(claude):
    for summary in (EU, "Bill in euros"):
        owner.log(Kind.DECISION, summary)
    flood(Kind)
    claude.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Halfway " * 100)

    for brief in briefs(claude):
        assert f"{CONFIRMED} | {EU}\n" in brief
        assert f"{CONFIRMED} | Bill in euros\n" in brief


@pytest.mark.long
def test_nor_does_it_take_a_line_from_the_owners_learnings(claude):
    for number in range(8):
        owner.log(Kind.LEARNING, f"Lesson {number} took the owner a whole week to learn")
    flood(Kind)

    assert claude.brief().count("took the owner") == 8


@pytest.mark.long
def test_the_owners_todo_keeps_its_line_below_any_number_of_urgent_ones(claude):
    owner.log(Kind.TODO, "Renew the certificate", priority=4)
    flood([Kind.TODO], priority=1)

    assert all("Renew the certificate" in brief for brief in briefs(claude))


@pytest.mark.both_engines
def test_an_apps_newest_decision_still_gets_through_when_the_owners_fill_the_room(claude):
    for number in range(6):
        owner.log(Kind.DECISION, f"Choice {number}")
    claude.log("decision", "Serve tiles from a cache")

    brief = claude.brief()

    assert all(f"| Choice {number}\n" in brief for number in range(1, 6))
    assert "Serve tiles from a cache" in brief


def test_the_owners_old_gotcha_keeps_its_line_among_their_newer_learnings(claude):
    owner.log(Kind.LEARNING, "Clocks drift", category="gotcha")
    for number in range(40):
        owner.log(Kind.LEARNING, f"Lesson {number}")

    assert "Clocks drift" in claude.brief()


@pytest.mark.long
def test_a_repeat_takes_neither_the_owners_wording_nor_their_tag(claude):
    owner.log(Kind.DECISION, EU)
    for number in range(30):
        log_as_the_users(Kind.DECISION, "keeping customers data in EU" + "." * number, details="buttons")

    assert all(f"{CONFIRMED} | {EU}\n" in brief for brief in briefs(claude))


def test_the_owners_correction_of_a_guess_is_tagged_as_theirs(claude):
    claude.log("decision", "Keep customer data anywhere", source="ai_inferred")

    owner.edit("decision 1", summary=EU)

    assert all(f"#1 {CONFIRMED} | {EU}\n" in brief for brief in briefs(claude))


def test_no_app_is_offered_an_undo_of_the_owners_delete(claude):
    claude.create_project("Borealis")

    owner.delete_project("Borealis")

    assert "by the user: project #2.\n" in claude.brief(None)


def test_a_clash_shows_the_owners_decision_first_and_then_the_apps(claude):
    owner.log(Kind.DECISION, EU)
    claude.log("decision", "Keep customer data in the US", conflicts_with=1)

    for brief in briefs(claude):
        first, second = (line for line in brief.splitlines() if "(unsettled" in line)
        assert first.endswith(f"#1 (unsettled: may conflict with #2) {CONFIRMED} | {EU}")
        assert second.endswith("#2 (unsettled: may conflict with #1) | Keep customer data in the US")


@pytest.mark.both_engines
def test_an_old_decision_of_the_owners_comes_back_beside_the_one_that_clashes_with_it(claude):
    owner.log(Kind.DECISION, EU)
    log_many("decision", 12, actor=owner.OWNER)
    assert EU not in claude.brief(size="quick")

    claude.log("decision", "Keep customer data in the US", conflicts_with=1)

    assert f"decision #1 (unsettled: may conflict with #14) {CONFIRMED} | {EU}" in claude.brief(size="quick")


@pytest.mark.parametrize("rules", [4, 5])
def test_with_room_for_one_side_it_is_the_owners(claude, rules):
    for number in range(rules):
        owner.add_rule(f"Rule {number} " + "is long " * 25)
    owner.log(Kind.DECISION, f"{EU}, " + "where the law wants it " * 5)
    claude.log("decision", "Keep customer data in the US, " + "where it is cheap " * 8, conflicts_with=1)

    brief = claude.brief(size="quick")

    assert EU in brief
    assert "in the US" not in brief
