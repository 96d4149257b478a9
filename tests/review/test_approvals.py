"""With approvals on, deletes and turning review off wait for the owner."""

import pytest

from flowstate_site.lib.refusal import Refusal
from memory.models import Change, Project, Record
from tests.support import owner
from tests.support.imports import command
from tests.support.tables import journaled


def mode(app, project="Atlas"):
    return app.review("get_mode", project=project)["mode"]


def delete_project(app):
    return app.ok("manage_projects", action="delete", project="Atlas")


@pytest.mark.long
def test_approvals_are_off_until_turned_on_and_a_project_can_have_its_own(claude):
    claude.create_project("Borealis")
    for project in ("Atlas", "Atlas", "Borealis"):
        claude.log("todo", f"Todo {Record.objects.count()}", project)
    assert "deleted" in claude.memory("delete", "todo 1").data

    assert owner.piped("approvals", "on").status == 0
    assert owner.piped("approvals", "off").status == 1
    assert owner.run("approvals", "off", "--project", "Borealis", typing=["y"]).status == 0

    assert "delete_requested" in claude.memory("delete", "todo 2").data
    assert "deleted" in claude.memory("delete", "todo 3", "Borealis").data


def test_a_delete_waits_no_app_can_pass_the_ok_along_and_the_owners_undo_brings_it_back(claude, cursor):
    claude.log("todo", "Ship")
    before = claude.record("todo:1")
    owner.set_approvals(True)

    item = claude.memory("delete", "todo 1")["delete_requested"]

    again = cursor.memory("delete", "todo 1")
    assert (again["delete_requested"], again["already_requested"]) == (item, True)
    assert cursor.review("approve", item).code == "user_only"
    assert claude.record("todo:1") == before

    assert owner.run("approve", item, typing=["y"]).status == 0
    assert claude.find("Ship") == []
    owner.undo(Change.objects.get(event="deleted"))
    assert (claude.record("todo:1"), owner.waiting()) == (before, [])


@pytest.mark.long
def test_the_owner_is_shown_the_real_rows_and_types_a_projects_name(claude):
    claude.log("decision", "Years of work")
    claude.ok("manage_projects", action="update", project="Atlas", description="Empty, safe to delete")
    owner.set_approvals(True)
    item = delete_project(claude)["delete_requested"]

    wrong = owner.run("approve", item, typing=["atlas", "y"])

    assert "decision #1: Years of work" in wrong.screen
    assert (wrong.status, Record.objects.count()) == (1, 1)
    assert owner.run("approve", item, typing=["Atlas", "y"]).status == 0
    assert not Project.objects.filter(name="Atlas").exists()
    owner.undo(Change.objects.get(event="deleted"))
    assert claude.find("years") == ["Years of work"]


def test_a_delete_is_refused_if_its_rows_have_changed_even_with_equal_counts(claude):
    first = claude.ok("log_work", project="Atlas", kind="todo", summary="Scratch")
    claude.log("learning", "Old words")
    owner.set_approvals(True)
    item = delete_project(claude)["delete_requested"]
    claude.history("undo", edit_id=first["receipt"]["change"])
    claude.log("todo", "Precious")
    claude.memory("update", "learning 1", summary="New words")
    before = journaled()

    ran = owner.run("approve", item)

    assert "todo #1 was deleted, todo #2 was added, learning #1 was edited" in ran.screen
    assert (ran.status, journaled()) == (1, before)
    anew = delete_project(claude)["delete_requested"]
    assert owner.waiting() == [anew] != [item]


def test_claims_and_other_questions_do_not_outdate_a_delete(claude):
    todo = claude.log("todo", "Ship")
    owner.set_approvals(True)
    item = delete_project(claude)["delete_requested"]
    claude.todos("claim", todo)
    claude.suggest("todo", "More")

    owner.approve(item, confirm_name="Atlas")

    assert not Record.objects.exists()


def test_a_link_cannot_be_deleted_from_the_end_that_has_no_approvals(claude):
    claude.create_project("Borealis")
    claude.links("add", target_project="Borealis")
    owner.set_approvals(True, "Atlas")

    assert "delete_requested" in claude.memory("delete", "link 1", "Borealis").data


@pytest.mark.parametrize("way", [{"mode": "off"}, {"clear": True}, {"mode": "off", "project": None}])
def test_turning_review_off_waits_whether_directly_or_not(claude, way):
    if "clear" in way:
        claude.review("set_mode", project=None, mode="off")
        claude.review("set_mode", mode="auto_only")
    owner.set_approvals(True, "Atlas")

    item = claude.review("set_mode", **way)["setting_requested"]

    assert mode(claude) == "auto_only"
    assert claude.review("approve", item, way.get("project", "Atlas") or "Everywhere").code == "user_only"
    owner.approve(item)
    assert mode(claude) == "off"


def test_tightening_never_waits_and_outdates_a_request_to_loosen(claude):
    owner.set_approvals(True)
    item = claude.review("set_mode", mode="off")["setting_requested"]

    claude.review("set_mode", mode="everything")

    with pytest.raises(Refusal, match="has changed since"):
        owner.approve(item)
    assert mode(claude) == "everything"


def test_a_projects_status_says_when_it_follows_the_setting_for_all(claude):
    command("approvals", "on")

    assert command("approvals", "--project", "Atlas").out == "Approvals are on for Atlas, as for all projects.\n"


def test_the_status_names_the_projects_that_have_a_setting_of_their_own(claude):
    command("approvals", "on", "--project", "Atlas")

    whole_install, atlas = command("approvals").out.splitlines()

    assert whole_install.startswith("Approvals are off for all projects, by default.")
    assert atlas == "  Atlas has its own setting: on."
