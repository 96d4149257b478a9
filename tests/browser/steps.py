"""What a user does on any page."""

from tests.browser.conftest import SCREENS, check_accessible
from tests.support.computer import eventually


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def go(page, name):
    press(page, name, "link")


def prepare_to_hold(page):
    """Turn interception on before the page loads. On a page that is there, Chromium may let the next request by."""
    page.route("**/nothing-is-here", lambda route: route.abort())
    page.can_hold = True


def hold_next_write(page, address):
    """Keep the next request to the address from FlowState. Return a function that waits for its route."""
    assert page.can_hold
    held = []
    page.route(address, lambda route: held.append(route), times=1)
    # Playwright hands a request over only while it is being called.
    return lambda: eventually(lambda: page.evaluate("0") or held, "the write to be sent")[0]


def answer_questions(page, *, yes):
    """Answer the browser's dialogs, which otherwise fail the test, and return a list that fills with their types."""
    asked = []
    page.remove_listener("dialog", page.refuse_dialog)
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept() if yes else dialog.dismiss()))
    return asked


def check(page):
    """Check the page's accessibility. This is also what waits for the page to be there."""
    page.wait_for_load_state()
    if page.viewport_size == SCREENS["desktop"]:  # Dark changes only the colours, which are the same on a phone.
        page.emulate_media(color_scheme="dark")
        check_accessible(page, runOnly=["color-contrast", "link-in-text-block"])
    page.emulate_media(color_scheme="light")
    check_accessible(page)
