"""`flowstate memory`."""

import json

import pytest

from flowstate_site.lib.refusal import Refusal
from memory.models import Record
from tests.pages.conftest import me, text_of  # noqa: F401
from tests.support import owner
from tests.support.imports import command
from tests.support.tables import journaled


@pytest.fixture
def filled(claude, repository):
    """With ties that reach into another project."""
    command("projects", "bind", "Atlas")
    claude.log("todo", "Ship tiles elsewhere", claude.create_project("Other"))
    claude.log("decision", "Use raster tiles")
    claude.log("decision", "Use vector ones", replaces=1)
    claude.ok(
        "manage_problems",
        action="add_attempt",
        project="Atlas",
        problem_id=claude.log("problem", "Seams"),
        description="Pad",
    )
    claude.todos("claim", claude.log("todo", "Cache tiles"))
    claude.todos("block", 1, "Other", blocked_by=[2])
    claude.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Halfway")
    claude.suggest("todo", "Maybe")
    owner.add_rule("Never deploy on Fridays")


@pytest.mark.both_engines
def test_stats_and_search_are_about_this_folders_project(filled):
    counted = json.loads(command("memory", "stats", "--json").out)

    assert counted["records"] == {"decision": 2, "change": 0, "problem": 1, "learning": 0, "todo": 1}
    assert "Atlas: 4 records, 1 waiting" in command("memory").out
    found = command("memory", "search", "tiles").out
    assert ("Cache tiles" in found, "elsewhere" in found) == (True, False)


def test_without_a_project_it_says_how_to_get_one(store, repository):
    for words in (["memory", "stats"], ["context"]):
        with pytest.raises(Refusal, match="flowstate init"):
            command(*words)


@pytest.mark.long
def test_clear_asks_first_keeps_the_rules_and_is_undone_exactly(filled, claude, me):  # noqa: F811
    before = journaled()
    assert (owner.piped("memory", "clear").status, owner.run("memory", "clear", typing=["n"]).status) == (1, 1)
    assert journaled() == before

    assert owner.run("memory", "clear", typing=["y"]).status == 0

    assert ([record.summary for record in Record.objects.all()], claude.find("tiles")) == (
        ["Ship tiles elsewhere"],
    ) * 2
    brief = claude.brief()
    assert ("Never deploy on Fridays" in brief, "Halfway" in brief, len(owner.waiting())) == (True, False, 1)
    assert "cleared the records of" in text_of(me.read("/who/"))
    assert (claude.undo("project 1").is_error, Record.objects.count()) == (True, 1)
    assert "Atlas has 4 records" in owner.run("memory", "clear", "--undo").screen
    assert (journaled(), "Cache tiles" in claude.find("tiles")) == (before, True)
    assert "has not been cleared" in owner.run("memory", "clear", "--undo").screen
