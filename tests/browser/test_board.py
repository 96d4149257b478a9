"""The board by keys, mouse and touch. In the demo, todos 5, 6, 7 and 4 are ready, in that order, and 2 is claimed."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import check, hold_next_write, prepare_to_hold, press

pytestmark = pytest.mark.slow


@pytest.fixture
def board(page, demo):
    prepare_to_hold(page)
    page.clock.install()
    page.goto(demo.link)
    page.goto(f"{demo.address}/projects/1/board/")
    return page


def card(page, number, column=""):
    return page.locator(f"{f'#column-{column} ' if column else ''}#todo-{number}")


def title(page, number):
    return page.locator(f"#todo-{number}-title")


def type_keys(page, keys):
    for key in keys:
        page.keyboard.press(key)


def test_quick_keys_on_a_slow_network_each_land_on_the_card_that_was_meant(board):
    held = hold_next_write(board, "**/todos/*/change/")
    type_keys(board, "jj++jdc")
    held().continue_()

    expect(card(board, 4, "closed")).to_contain_text("cancelled")
    expect(card(board, 7, "closed")).to_contain_text("done")
    expect(card(board, 6, "ready")).to_contain_text("critical")
    expect(title(board, 6)).to_be_focused()

    type_keys(board, "s")
    expect(card(board, 6, "under_way").locator(".title")).to_be_focused()
    type_keys(board, "uu")
    expect(card(board, 4, "ready").locator(".title")).to_be_focused()


def test_a_blocker_is_added_and_removed_by_keys_while_answers_and_polls_arrive(board, demo):
    held = hold_next_write(board, "**/todos/*/change/")
    type_keys(board, "j-b")
    board.keyboard.type("deep")
    held().continue_()
    expect(board.locator("#status")).to_contain_text("normal priority now")
    demo.app("zed").todos("claim", 7, "Trailhead")
    board.clock.fast_forward(11_000)
    expect(card(board, 7)).to_contain_text("zed")

    expect(board.locator("#blocker-search")).to_have_value("deep")
    expect(board.locator("#blocker-search")).to_be_focused()
    check(board)
    board.get_by_role("button", name="Add problem #2").press("Enter")
    expect(card(board, 5, "blocked").locator(".title")).to_be_focused()

    type_keys(board, "b")
    board.get_by_role("button", name="Remove problem #2").press("Enter")
    expect(card(board, 5, "ready").locator(".title")).to_be_focused()


def test_a_poll_keeps_the_focus_an_open_menu_and_typed_text(board, demo):
    board.get_by_label("Find todos").fill("half a wor")
    board.locator("#todo-6-summary").click()
    board.locator("#todo-6-low").focus()
    demo.app("zed").todos("claim", 5, "Trailhead")

    board.clock.fast_forward(11_000)

    expect(card(board, 5)).to_contain_text("zed")
    expect(board.locator("#todo-6-low")).to_be_focused()
    board.keyboard.press("Enter")
    expect(card(board, 6).locator(".facts")).to_contain_text("low")
    expect(board.get_by_label("Find todos")).to_have_value("half a wor")


def test_a_card_is_dragged_to_another_column(board):
    card(board, 2).drag_to(board.locator("#column-ready"), source_position={"x": 4, "y": 4})

    expect(card(board, 2, "ready")).not_to_contain_text("Claimed")


@pytest.mark.parametrize("screen", ["phone"])
def test_on_a_phone_every_control_is_large_enough_and_works(board, screen):
    board.locator("#todo-5-summary").click()
    check(board)
    boxes = [
        control.bounding_box() for control in board.locator(".card-controls :is(button, a, summary):visible").all()
    ]
    assert min(min(box["width"], box["height"]) for box in boxes) >= 44

    press(board, "Blocked todo #5")
    expect(card(board, 5, "blocked")).to_be_visible()
    press(board, "Release todo #2")
    expect(card(board, 2, "ready")).to_be_visible()


def test_a_card_that_sinks_out_of_its_columns_first_five_keeps_the_focus(board, demo):
    app = demo.app("zed")
    for number in range(4):
        app.todos("add", project="Trailhead", title=f"Task {number}")
    board.goto(f"{demo.address}/projects/1/")

    type_keys(board, "jj-")
    expect(board.locator("#status")).to_contain_text("Todo #6 has low priority")
    type_keys(board, "+")

    expect(board.locator("#status")).to_contain_text("Todo #6 has normal priority")
    type_keys(board, "u")
    expect(card(board, 6).locator(".facts")).to_contain_text("low")
    expect(title(board, 6)).to_be_focused()


def test_a_key_just_after_a_poll_does_not_act_on_what_the_owner_has_not_seen(board, demo):
    type_keys(board, "j")
    demo.app("zed").todos("claim", 5, "Trailhead")
    board.clock.pause_at(board.evaluate("Date.now()") / 1000 + 11)
    expect(card(board, 5, "under_way")).to_be_visible()

    type_keys(board, "c")

    expect(board.locator("#status")).to_contain_text("zed claimed todo #5 meanwhile, so nothing was done")
