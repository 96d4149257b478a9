"""No app gets out from under a project's rules or settings by renaming, deleting or untying it."""

import pytest

from memory.work import projects
from tests.review.test_owners_words import delete_project, rename_project
from tests.support import owner


@pytest.mark.both_engines
@pytest.mark.parametrize(
    "safeguard",
    [
        lambda: owner.add_rule("Never force-push"),
        lambda: owner.set_mode("everything", project="Atlas"),
        lambda: owner.set_approvals(True, "Atlas"),
    ],
    ids=["rule", "mode", "approvals"],
)
@pytest.mark.parametrize("ask", [rename_project, delete_project])
def test_an_app_cannot_shed_a_projects_safeguards_by_making_another_of_its_name(claude, cursor, safeguard, ask):
    safeguard()

    assert [ask(claude)] == owner.waiting()
    assert cursor.call("manage_projects", action="create", name="Atlas").code == "name_taken"


@pytest.mark.both_engines
def test_an_app_renames_a_project_that_holds_nothing_of_the_owners(claude):
    assert claude.ok("manage_projects", action="update", project="Atlas", name="Borealis")["name"] == "Borealis"


def test_an_app_cannot_shed_rules_by_undoing_an_earlier_rename(claude):
    renamed = claude.ok("manage_projects", action="update", project="Atlas", name="Borealis")["receipt"]["change"]
    owner.add_rule("Never force-push", "Borealis")

    assert claude.history("undo", project="Borealis", edit_id=renamed).code == "user_approved"


def test_an_app_cannot_shed_rules_by_undoing_its_folder_tie(claude, tmp_path):
    tied = claude.ok("manage_projects", action="update", project="Atlas", folder=str(tmp_path))["receipt"]["change"]
    owner.add_rule("Never force-push")

    assert claude.history("undo", edit_id=tied).code == "user_approved"
    assert "Never force-push" in claude.brief(None, folder=str(tmp_path))


@pytest.mark.both_engines
def test_an_app_cannot_shed_rules_by_untying_the_folder_from_its_shell(claude, tmp_path):
    claude.ok("manage_projects", action="update", project="Atlas", folder=str(tmp_path))
    owner.add_rule("Never force-push")

    assert owner.piped("projects", "unbind", "Atlas").status == 1
    assert projects.find("Atlas", actor=owner.OWNER).folders.count() == 1


@pytest.mark.both_engines
def test_an_app_cannot_shed_rules_by_bringing_back_an_earlier_tie(claude, tmp_path):
    (inner := tmp_path / "api").mkdir()
    claude.create_project("Borealis")
    tied = claude.ok("manage_projects", action="update", project="Borealis", folder=str(inner))["receipt"]["change"]
    untied = claude.history("undo", project="Borealis", edit_id=tied)["undo_edit_id"]
    claude.ok("manage_projects", action="update", project="Atlas", folder=str(tmp_path))
    owner.add_rule("Never force-push")

    assert claude.history("undo", project="Borealis", edit_id=untied).code == "folder_taken"
    assert "Never force-push" in claude.brief(None, folder=str(inner))
