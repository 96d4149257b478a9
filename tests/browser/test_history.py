"""Undo in the history, and Back to a form, which both depend on what a real browser does."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import check_accessible
from tests.browser.steps import press

pytestmark = pytest.mark.slow


def test_undo_far_down_the_list_keeps_its_line_in_place_with_the_focus(page, demo):
    page.goto(demo.link)
    page.goto(f"{demo.address}/who/")
    button = page.locator(".line", has_text="created learning").last.get_by_role("button", name="Undo")
    button.focus()
    line = page.locator("#" + button.get_attribute("id").replace("undo", "change"))
    top = line.bounding_box()["y"]

    page.keyboard.press("Enter")

    expect(line.locator(".tag")).to_have_text("undone")
    expect(line.locator(":focus")).to_have_count(1)
    assert line.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_ticked_changes_are_undone_by_keyboard(page, demo):
    page.goto(demo.link)
    page.goto(f"{demo.address}/who/")
    page.locator(".line", has_text="created learning").first.get_by_role("checkbox").focus()
    page.keyboard.press("Space")
    check_accessible(page)

    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Undo this change?")).to_be_focused()
    check_accessible(page)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")

    expect(page.locator("#status")).to_contain_text("Undone: 1 of 1 change.")


def test_back_and_save_leads_to_the_todo_that_was_made(page, demo):
    page.goto(demo.link)
    page.goto(f"{demo.address}/projects/1/records/new/?kind=todo")
    page.get_by_label("Summary").fill("Ship it")
    page.get_by_label("Component").fill("Tiles")
    press(page, "Save todo")
    expect(page.get_by_role("heading", name="Ship it")).to_be_visible()
    made = page.url

    page.go_back()
    expect(page.get_by_label("Summary")).to_have_value("Ship it")
    page.locator("button.primary").click()

    expect(page).to_have_url(made)
