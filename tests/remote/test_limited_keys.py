"""A key for Atlas, while Atlas is linked with a project that the key is not for."""

import re

import pytest

from memory.models import Link, Record
from tests.remote.conftest import new_key
from tests.support import owner


@pytest.fixture
def teammate(dial, claude):
    claude.create_project("Zebra")
    claude.log("decision", "Use Postgres", project="Zebra")
    claude.log("decision", "Use vector tiles", component="Tiler")
    claude.links("add", project="Zebra", link_type="uses", target_project="Atlas", target_component="Tiler")
    return dial(new_key("teammate", "--project", "Atlas"))


def test_an_alert_from_there_does_not_name_that_project(teammate, claude):
    claude.log("change", "Moved the cache", project="Zebra", component="Tiler")

    whole = teammate.ok("search", query="todo:1").text

    assert "to the shared Tiler" in whole
    assert "Zebra" not in whole + teammate.brief(size="deep")


def test_its_change_alerts_that_project_and_neither_receipt_nor_undo_tells_of_it(teammate):
    logged = teammate.ok("log_work", project="Atlas", kind="change", summary="Moved the cache", component="Tiler")
    assert Record.objects.get(kind="todo").project.name == "Zebra"

    assert logged["receipt"]["saved"] == ["change #1"]
    assert (
        "todo"
        not in teammate.ok("manage_history", action="undo", project="Atlas", edit_id=logged["receipt"]["change"]).text
    )


@pytest.mark.both_engines
def test_a_link_to_there_is_not_in_its_history_and_cannot_be_put_back(teammate, claude):
    claude.links("add", link_type="depends_on", target_project="Zebra", note="zqxprivate")
    link = Link.objects.get(note="zqxprivate").pk
    change = claude.links("remove", link_id=link)["receipt"]["change"]

    def ask(app, action, **more):
        return app.call("manage_history", action=action, project="Atlas", **more)

    for action in ("list", "who"):
        assert (change in ask(claude, action).text, change in ask(teammate, action).text) == (True, False)
    for action in ("list", "undo"):
        assert ask(teammate, action, record_type="link", record_id=link).code == "record_not_found"
    assert ask(teammate, "undo", edit_id=change).code == "not_allowed_remotely"
    assert Link.objects.get(pk=link).removed_at


@pytest.mark.parametrize("action", ["list", "undo"])
def test_a_record_there_has_the_history_of_one_that_never_was(action, teammate):
    there, nowhere = (
        teammate.call("manage_history", action=action, project="Atlas", record_type="decision", record_id=number).text
        for number in (1, 9)
    )

    assert there.replace("#1", "#9") == nowhere


def test_its_brief_has_no_learning_from_everywhere(teammate, claude):
    owner.run("log", "learning", "Prefers tabs to spaces", "--project", "Everywhere")

    assert ("Prefers tabs" in claude.brief(), "Prefers tabs" in teammate.brief()) == (True, False)


def test_an_update_todo_names_neither_a_component_nor_a_record_of_that_project(teammate, claude):
    claude.log("decision", "Bill monthly", project="Zebra", component="Invoicing")
    claude.links("add", link_type="uses", target_project="Zebra", target_component="Invoicing")

    claude.log("change", "Rounded the totals", project="Zebra", component="Invoicing")

    (todo,) = teammate.todos("list")["items"]
    assert todo["summary"] == "Check what a change to a shared component means for this project"
    assert "change:" not in todo["details"]


def test_its_brief_numbers_only_those_blockers_that_it_may_see(teammate, claude):
    there, here = claude.log("todo", "Sign the lease", project="Zebra"), claude.log("todo", "Draw the map")
    claude.todos("add", title="Move in", blocked_by=[there])
    claude.todos("add", title="Print it", blocked_by=[here])

    waits = re.findall(r"waits for [\w #]+", teammate.brief(size="deep"))

    assert sorted(waits) == ["waits for other work", f"waits for todo #{here}"]
