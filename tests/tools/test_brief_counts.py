"""The brief says how much it leaves out, and how to get that."""

import ast
import re

import pytest
import time_machine

from memory.models import Project
from review import briefing
from tests.support import owner
from tests.support.briefs import FILLER, LONG, log_many

AS_OF = ["", "2999-01-01"]


def follow_calls(app, brief):
    """Make each call that the brief offers for the rest, to its last page, and return all that was answered."""
    answered = []
    for offer in re.search(r"^For the rest: (.*)\.$", brief, re.M)[1].split("; "):
        written, _, others = offer.partition(", likewise ")
        kind = re.search(r'content_types=\[(".*?")\]', written)
        for text in [written, *(written.replace(kind[1], other) for other in others.split(", ") if other)]:
            call = ast.parse(text.replace("=true", "=True"), mode="eval").body
            arguments = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
            while True:
                reply = app.ok(call.func.id, **arguments)
                assert "ignored_arguments" not in reply.data
                answered.append(reply.text)
                if "next_page" not in reply.data:
                    break
                arguments["offset"] = arguments.get("offset", 0) + reply["count"]
    return "\n".join(answered)


@pytest.mark.both_engines
@pytest.mark.parametrize("as_of", AS_OF)
def test_a_heading_counts_its_lines_against_the_current_records(claude, as_of):
    log_many("decision", 20)
    claude.log("decision", "Use WireGuard", replaces=1)
    claude.memory("delete", "decision 2")

    brief = claude.brief(size="quick", as_of=as_of)

    assert f"Recent decisions ({len(re.findall('^- ', brief, re.M))} of 19):" in brief


@pytest.mark.parametrize("as_of", AS_OF)
def test_a_section_that_is_dropped_whole_is_counted(claude, as_of):
    log_many("decision", 14)
    log_many("change", 3)

    assert "\nNot shown here: 3 changes.\n" in claude.brief(size="quick", as_of=as_of)


def test_the_past_counts_what_there_was_then(claude):
    with time_machine.travel("2020-05-04 12:00 +0000"):
        log_many("decision", 20)
    claude.log("decision", "Use WireGuard", replaces=1)
    claude.memory("delete", "decision 2")

    assert " of 20):" in claude.brief(size="quick", as_of="2020-05-05")


@pytest.mark.parametrize("as_of", AS_OF)
def test_repeats_that_share_a_line_are_not_said_to_be_left_out(claude, as_of):
    for summary in ("Tests need TZ=UTC", "The tests need TZ=UTC.", "test needs tz=utc"):
        claude.log("learning", summary)

    brief = claude.brief(as_of=as_of)

    assert "\nKey learnings:\n" in brief
    assert "For the rest" not in brief


@pytest.mark.parametrize("as_of", AS_OF)
def test_records_that_stand_in_other_sections_are_counted_apart(claude, as_of):
    claude.log("decision", "Zebras cross first")
    log_many("decision", 19)
    owner.pin("decision 2")

    brief = claude.brief(size="quick", focus="zebras", as_of=as_of)

    assert f"Recent decisions ({len(re.findall('^- ', brief, re.M)) - 2} of 20, and 2 in other sections):" in brief


def test_a_solved_problem_in_the_focus_does_not_count_as_an_open_one(claude):
    claude.log("problem", "Zebras stall")
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Restart them")
    log_many("problem", 7)

    assert "Open problems (6 of 7):" in claude.brief(focus="zebras")


@pytest.mark.parametrize("as_of", AS_OF)
@pytest.mark.long
def test_the_calls_that_it_offers_list_every_record_and_handoff(claude, as_of):
    kinds = ("decision", "learning", "change", "todo", "problem")
    for kind in kinds:
        log_many(kind, 21, words=LONG)
    for number in range(3):
        claude.ok("manage_handoffs", action="leave", project="Atlas", where_i_was=f"Stopped at {number}")
    brief = claude.brief(as_of=as_of)

    answered = follow_calls(claude, brief)

    assert "manage_handoffs (2 of 3):" in brief
    assert all(f"{kind.capitalize()} {number} " in answered for kind in kinds for number in range(1, 22))
    assert "Stopped at 0" in answered


def test_everywheres_learnings_are_counted_and_can_be_listed(claude):
    owner.add_rule("Never force-push", "Everywhere")
    log_many("learning", 7, project="Everywhere", actor=owner.OWNER)
    brief = claude.brief()

    assert "shared by all projects (5 of 7):" in brief
    assert "Learning 1 " in follow_calls(claude, brief)


@pytest.mark.both_engines
@pytest.mark.parametrize(
    ("size", "said"), [("quick", "here: 6 links to other projects."), ("deep", "projects (5 of 6):")]
)
def test_linked_projects_are_counted_and_can_be_listed(claude, size, said):
    for number in range(6):
        claude.links("add", target_project=claude.create_project(f"Neighbour {number}"), link_type="depends_on")
    brief = claude.brief(size=size)

    assert said in brief
    assert "Neighbour 0" in follow_calls(claude, brief)


@pytest.mark.both_engines
def test_changes_to_shared_components_are_counted_and_can_be_listed(claude):
    claude.create_project("Borealis")
    claude.ok("manage_projects", action="add_component", project="Borealis", name="Tiles")
    claude.links("add", target_project="Borealis", target_component="Tiles")
    for number in range(4):
        claude.log("change", f"Tiles change {number}", "Borealis", component="Tiles")
    brief = claude.brief()

    assert "since you last looked (3 of 4):" in brief
    assert "Tiles change 0" in follow_calls(claude, brief)


def said_whole(focus="", size="standard"):
    project = Project.objects.get(name="Atlas")
    whole = briefing.render(project, size, actor=FILLER, focus=focus).whole
    return {record.reference for record in project.records.filter(pk__in=whole)}


def test_the_caller_learns_which_records_were_said_whole(claude):
    claude.log("decision", "Use WireGuard")
    claude.log("decision", "Queue jobs in Postgres", details="One service less")
    claude.log("decision", "Very " * 40 + "long")
    claude.log("change", "Raised the MTU", details="Fewer fragments")

    assert said_whole() == {"decision #1", "change #1"}
    assert said_whole(focus="postgres") == {"decision #1", "decision #2", "change #1"}


def test_a_record_that_found_no_room_was_not_said(claude):
    log_many("decision", 20)

    whole = said_whole(size="quick")

    assert ("decision #20" in whole, "decision #1" in whole) == (True, False)


@pytest.mark.parametrize(
    ("attempts", "solution", "is_whole"),
    [(2, {}, True), (3, {}, False), (0, {"key_insight": "It buffers"}, False), (0, {"summary": "Drop " * 50}, False)],
)
def test_a_problem_was_said_whole_only_with_all_its_attempts_and_its_solution(claude, attempts, solution, is_whole):
    about = {"project": "Atlas", "problem_id": claude.log("problem", "Uploads stall")}
    for number in range(attempts):
        claude.ok("manage_problems", action="add_attempt", description=f"Try {number}", outcome="failure", **about)
    claude.ok("manage_problems", action="solve", **{"summary": "Drop the header"} | solution, **about)

    assert ("problem #1" in said_whole(focus="uploads")) == is_whole
