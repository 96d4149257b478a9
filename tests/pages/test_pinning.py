"""Pinning a record on its page and in the admin."""

import pytest

from memory.models import Record
from tests.pages.conftest import text_of
from tests.support import owner

PAGE = "/records/decision/1/"


@pytest.fixture(autouse=True)
def decision(claude):
    claude.log("decision", "Use WireGuard")


def test_the_owner_pins_a_record_on_its_page_and_its_history_says_so(me, claude):
    page = text_of(me.send(f"{PAGE}pin/", do=me.hidden(PAGE, "do"), seen=me.hidden(PAGE, "seen")))

    assert "(pinned by the user) | Use WireGuard" in claude.brief()
    assert "pinned decision #1" in page


def test_the_same_button_then_unpins_it(me):
    owner.pin("decision 1")

    me.send(f"{PAGE}pin/", do=me.hidden(PAGE, "do"))

    assert not Record.objects.pinned().exists()


def test_words_that_an_app_changed_since_the_page_was_shown_are_not_pinned(me, claude):
    seen = me.hidden(PAGE, "seen")
    claude.memory("update", "decision 1", summary="Use telnet")

    assert "have changed since you read them" in me.send(f"{PAGE}pin/", do="pin", seen=seen)
    assert not Record.objects.pinned().exists()


def test_a_replaced_record_cannot_be_pinned(me, claude):
    seen = me.hidden(PAGE, "seen")
    claude.log("decision", "Use IPsec", replaces=1)

    page = me.send(f"{PAGE}pin/", do="pin", seen=seen)

    assert ("Pin the newer one" in page, "Pin to the brief" in page) == (True, False)


def test_the_link_that_an_ai_can_read_neither_offers_a_pin_nor_makes_one(me, visitor):
    visitor.send(f"{PAGE}pin/", do="pin", seen=me.hidden(PAGE, "seen"))

    assert "Pin to the brief" not in visitor.read(PAGE)
    assert not Record.objects.pinned().exists()


def test_the_admin_pins_and_unpins(me):
    chosen = {"_selected_action": Record.objects.get().pk}

    me.send("/admin/memory/record/", action="pin", **chosen)
    assert Record.objects.pinned().exists()

    me.send("/admin/memory/record/", action="unpin", **chosen)
    assert not Record.objects.pinned().exists()
