"""Every key does what it was pressed for, however slow the network is."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import answer_questions, go, hold_next_write, prepare_to_hold, press

pytestmark = pytest.mark.slow


DECIDING = "**/decide/**"


@pytest.fixture
def inbox(page, demo):
    """The demo's inbox, at the first of two suggestions."""
    prepare_to_hold(page)
    page.goto(demo.link)
    page.goto(f"{demo.address}/inbox/2/?project=1")
    return page


def expect_open(page, title):
    expect(page.locator("#item-title")).to_contain_text(title)
    expect(page.locator(".actions button").first).to_be_enabled()


def test_moving_on_during_a_decision_waits_for_its_answer(inbox):
    held = hold_next_write(inbox, DECIDING)

    inbox.keyboard.press("r")
    inbox.keyboard.press("j")
    held().continue_()

    expect(inbox.locator("#row-2")).to_contain_text("It was not saved")
    expect_open(inbox, "Hard rule")


def test_a_second_decision_during_the_first_decides_nothing_unseen(inbox):
    held = hold_next_write(inbox, DECIDING)

    inbox.keyboard.press("r")
    inbox.keyboard.press("r")
    held().continue_()

    expect_open(inbox, "Ask which drive")
    inbox.keyboard.press("j")  # This comes after anything that was held.
    expect_open(inbox, "Hard rule")
    expect(inbox.locator("#row-3 a")).to_be_visible()


def test_two_quick_undos_during_a_decision_take_back_that_and_the_one_before(inbox):
    inbox.keyboard.press("r")
    expect_open(inbox, "Ask which drive")
    held = hold_next_write(inbox, DECIDING)

    for key in "ruu":
        inbox.keyboard.press(key)
    held().continue_()

    expect_open(inbox, "Back up")
    expect(inbox.locator("#row-2.decided, #row-3.decided")).to_have_count(0)
    assert inbox.url.endswith("/inbox/2/?project=1")


def test_a_link_during_a_decision_is_followed_once_that_is_saved(inbox):
    held = hold_next_write(inbox, DECIDING)

    inbox.keyboard.press("r")
    inbox.keyboard.press("/")
    assert "/inbox/" in inbox.url
    held().continue_()

    expect(inbox.get_by_role("textbox", name="Search")).to_be_focused()


def test_no_way_of_leaving_loses_typed_text_without_a_question(inbox):
    questions = answer_questions(inbox, yes=False)
    inbox.keyboard.press("e")
    inbox.keyboard.type("Mine: ")
    inbox.keyboard.press("Escape")

    for key in "jru/":
        with inbox.expect_event("dialog"):
            inbox.keyboard.press(key)
    with inbox.expect_event("dialog"):
        inbox.locator("#filters a").first.click(no_wait_after=True)

    assert questions == ["confirm"] * 3 + ["beforeunload"] * 2
    assert inbox.get_by_label("Summary").input_value().startswith("Mine: ")


def test_undo_on_another_page_takes_back_the_decision_and_stays_there(inbox):
    press(inbox, "Don't save")
    go(inbox, "Projects")
    expect(inbox.get_by_role("heading", name="Projects")).to_be_visible()
    inbox.wait_for_load_state()

    inbox.keyboard.press("u")

    expect(inbox.locator("#status")).to_contain_text("Back up to the owner's own cloud drive")
    assert inbox.url.endswith("/projects/")


def test_undo_during_a_decision_that_is_lost_undoes_nothing(inbox):
    inbox.keyboard.press("r")
    expect_open(inbox, "Ask which drive")
    held = hold_next_write(inbox, DECIDING)

    inbox.keyboard.press("r")
    inbox.keyboard.press("u")
    held().abort()

    expect(inbox.locator("#status")).to_contain_text("whether your last step was saved")
    expect(inbox.locator("body")).not_to_have_class("is-writing")
    inbox.reload()
    expect(inbox.locator("#row-2")).to_contain_text("It was not saved")
    inbox.errors.clear()  # The lost request, which is the point.


def test_text_that_is_carried_to_another_kind_of_record_is_still_asked_about(inbox, demo):
    answer_questions(inbox, yes=False)
    inbox.goto(f"{demo.address}/projects/1/records/new/")
    inbox.get_by_label("Summary").fill("Half a thought")
    press(inbox, "Problem")
    expect(inbox.get_by_role("heading", name="New problem")).to_be_visible()

    with inbox.expect_event("dialog"):
        inbox.get_by_role("link", name="Projects").click(no_wait_after=True)

    expect(inbox.get_by_label("Summary")).to_have_value("Half a thought")


def test_a_button_works_again_after_the_owner_chose_to_stay(inbox, demo):
    answer_questions(inbox, yes=False)
    inbox.goto(f"{demo.address}/records/todo/4/edit/")
    inbox.get_by_label("Details").fill("Typed")
    with inbox.expect_event("dialog"):
        inbox.get_by_role("button", name="Delete").click(no_wait_after=True)
    inbox.get_by_label("Details").fill("")

    press(inbox, "Delete")

    expect(inbox.locator("#status")).to_contain_text("Deleted todo #4")
