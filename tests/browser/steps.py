"""What a user does on any page."""

from tests.browser.conftest import check_accessible


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def go(page, name):
    press(page, name, "link")


def check(page):
    """In light and in dark. It is also what waits for the page to be there."""
    page.wait_for_load_state()
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        check_accessible(page)
