import json
import re
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import Demo, check_layout, on_both_screens
from tests.browser.steps import check, go, press
from tests.support import hostile
from tests.support.computer import PATIENCE, kill

pytestmark = pytest.mark.slow


def opened(page):
    return page.locator("#item-title")


@on_both_screens
def test_the_inbox_is_emptied_by_its_buttons(page, demo, screen):
    page.goto(demo.link)
    check(page)
    box = page.get_by_role("button", name="Keep older").bounding_box()
    press(page, "Keep newer")
    expect(opened(page)).to_contain_text("Back up")
    expect(page.locator(".actions button").first).to_be_enabled()
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    page.mouse.down(click_count=2)  # The late second half of a double click, on what is now Save.
    page.mouse.up(click_count=2)
    expect(page.locator("#row-1")).to_contain_text("Kept decision #6")
    expect(page).to_have_title(re.compile(r"^\(9\) Inbox"))

    page.get_by_role("link", name="Together: session").click()
    check(page)
    press(page, "Approve all 2")

    expect(opened(page)).to_contain_text("Hard rule with a guard")
    page.get_by_text("Edit it first").click()
    page.get_by_label("Summary").fill("Never log \u202ecoordinates")
    press(page, "Approve with these edits")
    expect(page.get_by_role("alert")).to_contain_text("invisible character")
    check(page)
    page.get_by_label("Summary").fill("Never log coordinates")
    press(page, "Approve with these edits")

    for title, button in [("Did you say", "Yes, I said it"), ("Cancel todo", "Approve"), ("Delete decision", "Keep")]:
        expect(opened(page)).to_contain_text(title)
        press(page, button)
    expect(page.locator("#item ins").first).to_be_visible()
    check(page)
    press(page, "Approve")
    for title, button in [("Import 3", "Don't import"), ("raster cache", "Reject")]:
        expect(opened(page)).to_contain_text(title)
        press(page, button)
    expect(page.locator("#item")).to_contain_text("Nothing waits for you")
    check(page)
    assert "Never log coordinates (set by the user)" in demo.app("codex").brief("Trailhead")

    go(page, "Inbox")
    page.get_by_role("link", name="Trailhead: 1 session summary").click()
    expect(opened(page)).to_contain_text("logged “")
    page.get_by_text("Edit it first").click()
    page.get_by_label("Summary").fill("Cached the shading")
    press(page, "Remove change #4")
    press(page, "Bring back change #4")
    press(page, "Keep learning #5")
    expect(page.locator("#item")).to_contain_text("kept")
    expect(page.get_by_label("Summary")).to_have_value("Cached the shading")
    check(page)
    press(page, "Keep all")
    expect(page.locator("#status")).to_contain_text("The summary was kept")


def test_the_inbox_works_by_keys_and_announces_arrivals_without_moving_anything(page, demo):
    page.goto(demo.link)
    for key, title in [("j", "Back up"), ("j", "Ask which drive"), ("k", "Back up")]:
        page.keyboard.press(key)
        expect(opened(page)).to_contain_text(title)
        expect(page.locator("#item")).to_be_focused()

    page.keyboard.press("e")
    page.keyboard.type("jar: ")  # All of them keys, and here only letters.
    place = page.locator("#row-2").bounding_box()
    demo.app("codex").suggest("todo", "Just in", "Trailhead")
    expect(page.get_by_role("link", name="1 new")).to_be_visible()
    assert page.locator("#row-2").bounding_box() == place
    expect(page.get_by_label("Summary")).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.press("a")
    expect(page.locator("#row-2")).to_contain_text("Saved as decision #8")
    expect(page.locator("#row-3 a")).to_have_attribute("aria-current", "true")
    assert len(demo.app("cursor").find("jar")) == 1

    expect(page.locator(".actions button").first).to_be_enabled()
    page.keyboard.press("r")
    expect(page.locator("#row-3")).to_contain_text("It was not saved")
    page.keyboard.press("u")
    expect(page.locator("#status")).to_contain_text("Undone")
    expect(opened(page)).to_contain_text("Ask which drive")


@on_both_screens
def test_a_project_is_read_searched_and_edited(page, demo, screen):
    page.goto(demo.link)
    go(page, "Projects")
    check(page)
    go(page, "Trailhead")
    for shown in (
        "Never force-push",
        "claude-code on desk",
        "Replaced Ship raster tiles",
        "Ask more often",
        "The share sheet",
    ):
        expect(page.locator("main")).to_contain_text(shown)
    expect(page.locator(".neighbours a", has_text="Tile server this uses it")).to_be_visible()
    expect(page.get_by_role("img", name=re.compile("changes over 14 days"))).to_have_count(4)
    check(page)

    go(page, "Add a rule")
    page.get_by_label("Rule").fill("Never ship on Friday")
    press(page, "Add rule")
    go(page, "Brief")
    expect(page.locator("pre")).to_contain_text("R4 Never ship on Friday")
    check(page)

    go(page, "Add a record")
    page.get_by_label("Details").fill("It is **smaller**.")
    press(page, "Save decision")
    expect(page.get_by_label("Summary")).to_be_focused()
    check(page)
    page.get_by_label("Summary").fill("Compress with zstd")
    press(page, "Save decision")
    expect(page.locator(".prose strong")).to_have_text("smaller")
    go(page, "Edit")
    page.get_by_label("Summary").fill("Compress with brotli")
    press(page, "Save")
    expect(page.locator("ins")).to_have_text("brotli")
    check(page)
    go(page, "Edit")
    press(page, "Delete")
    press(page, "Undo")

    go(page, "Search")
    page.get_by_role("textbox", name="Search").fill("brotli")
    press(page, "Search")
    expect(page.locator(".record")).to_have_count(1)
    check(page)


@on_both_screens
def test_history_apps_settings_and_the_admin(page, demo, screen):
    # Another server on this host has left cookies, which browsers do not keep apart by port.
    stale = {"sessionid": "stale", "csrftoken": "stale", "other": '{"a": "b c"}'}
    page.context.add_cookies([{"name": name, "value": value, "url": demo.address} for name, value in stale.items()])
    page.goto(demo.link)
    page.goto(f"{demo.address}/projects/1/history/")
    check(page)
    page.get_by_label("Words").fill("battery")
    page.get_by_label("App").select_option("cursor")
    press(page, "Filter")
    go(page, "problem #1")
    expect(page.locator("main")).to_contain_text("What was tried")
    page.goto(f"{demo.address}/projects/1/todos/?state=done")
    expect(page.locator("main .rows > li")).to_have_count(1)
    check(page)

    go(page, "Who did what")
    press(page, "Undo handoff #1")
    expect(page.locator("#status")).to_contain_text("Undone: cursor left handoff #1")
    check(page)

    go(page, "Apps")
    press(page, "Pause cursor")
    check(page)
    press(page, "Resume cursor")
    expect(page.locator("#status")).to_contain_text("can write again")

    go(page, "Backups")
    press(page, "Back up now")
    expect(page.locator("#status")).to_contain_text("Backed up to")
    check(page)

    go(page, "Settings")
    check(page)
    page.get_by_label("Nothing: suggestions").check()
    press(page, "Save for all projects")
    check(page)
    press(page, "Loosen them")
    expect(page.get_by_label("Nothing: suggestions")).to_be_checked()

    go(page, "Open the admin")
    check(page)
    go(page, "Projects")
    check(page)
    go(page, "Tile server")
    page.get_by_label("Description").fill("Cuts regions.")
    check(page)
    press(page, "Save")
    expect(page.locator(".messagelist")).to_contain_text("was changed")


@on_both_screens
@pytest.mark.slow
def test_no_text_runs_or_breaks_a_layout(page, computer, already_migrated, screen):
    served = computer.serve()
    paths = hostile.fill(computer.app(hostile.NAME, FLOWSTATE_MODEL=hostile.NAME, FLOWSTATE_WORKSPACE=hostile.NAME))
    computer.run("name", hostile.NAME)
    page.goto(computer.owners_link(served))

    for path in paths:
        page.goto(served.pages + path)
        check_layout(page)


def test_the_board_follows_claims_and_a_page_says_when_flowstate_has_gone(page, demo):
    page.clock.install()
    page.goto(demo.link)
    page.goto(f"{demo.address}/projects/1/")
    demo.app("zed").todos("claim", 5, "Trailhead")

    page.clock.fast_forward(11_000)
    expect(page.locator("#todo-5")).to_contain_text("zed")

    kill(demo.process.pid)
    page.clock.fast_forward(11_000)
    expect(page.locator("#status")).to_contain_text("FlowState is not running")
    page.close()
    page.errors.clear()  # The refused connections, which are the point.


@on_both_screens
def test_a_record_is_called_not_useful_from_the_usage_page(page, demo, screen):
    page.goto(demo.link)
    page.goto(f"{demo.address}/projects/1/usage/?every_week=1")
    check(page)

    page.get_by_role("button", name=re.compile(r"Not useful here ?: decision #3\b")).click()

    expect(page.locator("#muted")).to_contain_text("Download vector tiles")
    page.locator("#muted").get_by_role("link", name="Barometric").click()
    expect(page.locator("#usage")).to_contain_text("no longer comes with this file")
    check(page)


def test_a_record_is_pinned_and_unpinned_without_leaving_its_page(page, demo):
    page.goto(demo.link)
    page.goto(f"{demo.address}/records/learning/1/")
    page.evaluate("window.stayed = true")

    press(page, "Pin to the brief")
    expect(page.locator("#status")).to_contain_text("Pinned learning #1")
    expect(page.get_by_role("button", name="Unpin")).to_be_focused()
    check_layout(page)
    page.keyboard.press("p")

    expect(page.locator("#status")).to_contain_text("Unpinned learning #1")
    assert page.evaluate("window.stayed")


def test_the_demo_never_touches_the_real_memory_and_leaves_nothing(computer):
    computer.environment["FLOWSTATE_DB"] = str(computer.database)
    before = sorted(computer.home.rglob("*"))
    demo = Demo(computer)

    demo.process.send_signal(signal.SIGINT)

    assert demo.process.wait(PATIENCE) == 0
    assert sorted(computer.home.rglob("*")) == before


def test_the_admin_refuses_a_pasted_text_over_the_limit_and_keeps_it(page, demo):
    pasted = "word " * 2_000 + "end"
    page.goto(demo.link)
    page.goto(f"{demo.address}/admin/memory/record/1/change/")
    page.get_by_label("Details").clear()
    page.keyboard.insert_text(pasted)

    press(page, "Save")

    expect(page.locator(".errorlist")).to_contain_text("at most 10000 characters")
    expect(page.get_by_label("Details")).to_have_value(pasted)


def test_the_demo_reads_its_own_chat_and_none_of_the_users(computer):
    computer.environment["CLAUDE_CONFIG_DIR"] = str(computer.home / "elsewhere")

    demo = Demo(computer)

    with closing(sqlite3.connect(next(demo.folder.rglob("chats*.sqlite3")))) as chats:
        homes = json.loads(chats.execute("SELECT homes FROM consent").fetchone()[0])
    assert {Path(home).is_relative_to(demo.folder) for each in homes.values() for home in each} == {True}
    assert "median of five" in demo.app("codex").ok("search", query="jagged elevation profile median").text


def test_no_app_can_be_connected_to_the_demos_folder(demo, computer):
    done = computer.run("--home", demo.folder, "setup", "--yes", "--clients", "cursor", check=False)

    assert "the demo's data folder" in done.stderr
    assert not (computer.home / ".cursor").exists()
