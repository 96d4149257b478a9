"""Both cards, inside a page that speaks MCP Apps and passes their calls on to a real FlowState."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import check_accessible, on_both_screens
from tests.browser.host import Host
from tests.support import hostile


@pytest.fixture
def host(page, demo):
    return Host(page, demo.app("claude-ai", cards=True))


@on_both_screens
@pytest.mark.long
def test_both_cards_are_tapped(host, screen):
    host.show("show_conflict_card", project="Trailhead", theme="dark")
    expect(host.item(1)).to_contain_text("PERIOD = 15.minutes")
    check_accessible(host.page.frames[1])
    host.tap(1, "Keep B")
    expect(host.item(1)).to_contain_text("Kept decision #6")

    host.show("show_review_card", project="Trailhead")
    expect(host.card.locator("article")).to_have_count(5)
    check_accessible(host.page.frames[1])
    host.tap(2, "Save")
    expect(host.item(2)).to_contain_text("Saved as decision #8")
    host.tap(3, "Don't save")
    host.item(3).get_by_label("Reason").fill("Not now")
    host.tap(3, "Don't save")
    host.tap(5, "Open the review page")
    assert host.item(5).get_by_role("button").count() == 1
    assert "/sign-in/" in host.heard("ui/open-link")[0]["params"]["url"]
    assert host.heard("ui/notifications/size-changed")[-1]["params"]["height"] > 200

    host.show("show_review_card", item_id=4)  # A summary is on no list of cards.
    for label in ("Remove change:4", "Bring back change:4", "Keep all"):
        host.tap(4, label)
    expect(host.item(4)).to_contain_text("The summary was kept")

    decided = {row["item_id"]: row for row in host.app.history("list", project="Trailhead")["approvals"]}
    assert sorted(item for item, row in decided.items() if row["via"] == "card") == [1, 2, 3, 4]
    assert decided[3]["reason"] == "Not now"


@pytest.mark.long
def test_a_card_works_when_told_nothing_after_a_failed_tap_and_with_a_code_that_has_gone(host, demo):
    item = demo.app("codex").suggest("todo", hostile.TEXT, "Tile server", details=hostile.DETAILS)
    host.show("show_review_card", item_id=item)
    expect(host.item(item)).to_contain_text("alert(1)")
    check_accessible(host.page.frames[1])

    host.show("show_review_card", tells=False)
    host.failures = 1
    host.tap(2, "Save")
    expect(host.item(2).get_by_role("alert")).to_have_text("The connection was lost.")
    for _ in range(3):  # The same card, drawn again and again elsewhere in the chat.
        host.app.on_the_wire("resolve_review_card", fetch=True, item_id=2)
    host.tap(2, "Save")

    expect(host.item(2)).to_contain_text("Saved as decision #8")
    host.page.evaluate("tearDown()")
    host.page.wait_for_function("heard.some((message) => message.id === 'bye' && message.result)")


@pytest.mark.slow
def test_a_reason_over_the_limit_is_refused_and_stays_in_its_field(host):
    pasted = "Not now. " * 40
    host.show("show_review_card", project="Trailhead")
    host.tap(3, "Don't save")
    host.page.keyboard.insert_text(pasted)

    host.tap(3, "Don't save")

    expect(host.item(3).get_by_role("alert")).to_contain_text("the limit is 300")
    expect(host.item(3).get_by_label("Reason")).to_have_value(pasted)
