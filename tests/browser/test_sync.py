import pytest
from playwright.sync_api import expect

from tests.browser.conftest import on_both_screens
from tests.browser.steps import check, go, press

pytestmark = [pytest.mark.slow, pytest.mark.sqlite]


@on_both_screens
def test_the_sync_page_can_be_used_before_and_after_sync_is_set_up(page, computer, screen, tmp_path):
    served = computer.serve()
    computer.window().create_project("Atlas")
    page.goto(computer.owners_link(served))
    go(page, "Sync")
    check(page)

    computer.run("sync", "setup", tmp_path / "Dropbox")
    page.reload()
    press(page, "Sync now")

    expect(page.locator("main")).to_contain_text("this computer")
    check(page)
