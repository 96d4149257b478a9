import pytest
from playwright.sync_api import expect

from tests.browser.conftest import on_both_screens
from tests.browser.steps import check, go, press
from tests.support import hostile
from tests.support.computer import eventually
from tests.support.git import repository
from tests.support.transcripts import Chat

pytestmark = pytest.mark.slow


@on_both_screens
def test_chats_are_switched_on_found_and_made_into_a_record(page, computer, screen):
    folder = repository(computer.home / "atlas")
    Chat(computer.home, folder).asks(hostile.DETAILS).edits("src/tiles.py").answers("The key lacked the build hash.")
    served = computer.serve()
    window = computer.window()
    window.create_project("Atlas", folder=str(folder))
    page.goto(computer.owners_link(served))

    go(page, "Settings")
    press(page, "Turn on chats")
    press(page, "Read them")
    check(page)
    eventually(lambda: window.find("hash"), "the chat to be read")
    page.goto(f"{served.pages}/search/?q=hash")
    check(page)
    go(page, "The key lacked the build hash.")
    check(page)
    go(page, "Make a record of chat #2")
    press(page, "Learning")
    press(page, "Save learning")

    expect(page.locator("main")).to_contain_text("src/tiles.py")
    assert window.record("learning:1")["summary"] == "The key lacked the build hash."
