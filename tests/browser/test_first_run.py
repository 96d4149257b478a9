"""An empty install, from the first step to a restore."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import on_both_screens
from tests.browser.steps import check, go, press
from tests.support import apps, git

pytestmark = pytest.mark.slow


@pytest.fixture
def served(computer, page):
    served = computer.serve()
    page.goto(computer.owners_link(served))
    return served


@on_both_screens
def test_the_steps_are_ticked_as_they_happen_and_keep_what_is_being_typed(page, computer, served, screen):
    folder = git.empty_repository(computer.home / "atlas")
    git.add_history(folder, ["Add the cache"])
    check(page)
    page.get_by_label("Its folder").fill("~/atl")

    app = computer.app("cursor")
    app.ok("start_here")
    expect(page.get_by_text("1 of 3 done")).to_be_visible()
    page.keyboard.type("as")
    page.keyboard.press("Enter")
    press(page, "Preview")
    press(page, "Save them")
    expect(page.get_by_text("2 of 3 done")).to_be_visible()
    app.ok("start_here", project="atlas")

    expect(page.get_by_text("3 of 3 done")).to_be_visible()
    check(page)


@on_both_screens
def test_an_imports_preview_comes_into_view_and_what_was_imported_is_not_unsaved(page, served, screen):
    page.goto(f"{served.pages}/import/")
    page.get_by_label("A new project for it").fill("Notes")
    page.get_by_label("Or paste the memories").fill("- Likes tabs\n- Has a cat")

    press(page, "Preview")
    expect(page.get_by_role("heading", name="Preview")).to_be_focused()
    expect(page.get_by_role("button", name="Import this")).to_be_in_viewport()
    press(page, "Import this")
    expect(page.get_by_role("heading", name="Done")).to_be_focused()

    go(page, "Projects")  # A question about unsaved text would be noted as an error.
    expect(page.get_by_role("link", name="Notes")).to_be_visible()


def test_a_backup_that_is_given_to_import_is_restored_under_an_open_app(page, computer, served):
    app = computer.app("cursor")
    app.create_project("Atlas")
    computer.run("backup")
    app.log("decision", "Ship on Fridays", 1)
    page.goto(f"{served.pages}/import/")
    page.get_by_label("Files").set_input_files(next(computer.folder.glob("backups/*manual*")))

    press(page, "Preview")
    expect(page.get_by_role("region", name="What would be lost")).to_contain_text("Ship on Fridays")
    check(page)
    press(page, "Replace the memory")

    expect(page.get_by_role("link", name="Go back to how it was before")).to_be_visible()
    check(page)
    assert app.ok("search", query="Fridays")["total"] == 0


def test_the_config_that_comes_with_a_new_key_connects(page, computer, served):
    page.goto(f"{served.pages}/apps/keys/new/")
    page.get_by_label("Name").fill("laptop")
    press(page, "Make it")

    entry = json.loads(page.locator("pre").inner_text())["mcpServers"]["flowstate"]

    secret = entry["headers"]["Authorization"].removeprefix("Bearer ")
    assert computer.connect(apps.over_http(entry["url"], secret, None), "cursor", apps.HANDSHAKE).ok("start_here")
