"""Pairing a phone, and what it then opens, through the relay and through the tunnel."""

import re
from datetime import timedelta

import httpx2
import pytest
import segno
from django.utils import timezone

from identity import passphrase, phones, signin
from identity.models import PairingCode, PassphraseMiss, Phone
from memory.models import Change
from review.models import Item
from tests.pages.conftest import value_of
from tests.remote.conftest import PASSPHRASE
from tests.support import owner
from tests.support.computer import PATIENCE
from tests.support.imports import command

VARIABLES = {"FLOWSTATE_RATE_LIMIT_ANON": "8"}


class Handset(httpx2.Client):
    def __init__(self, trust, source="127.0.0.1"):
        transport = httpx2.HTTPTransport(verify=trust, local_address=source)
        super().__init__(transport=transport, timeout=PATIENCE, trust_env=False, follow_redirects=True)

    def send_form(self, page, path=None, **fields):
        fields["csrfmiddlewaretoken"] = value_of(page.text, "csrfmiddlewaretoken")
        origin = str(page.url.join("/")).rstrip("/")
        return self.post(page.url.join(path) if path else page.url, data=fields, headers={"Origin": origin})

    def pair(self, link, name="Pixel"):
        return self.send_form(self.get(link), name=name)

    def approve(self, inbox, item):
        return self.send_form(inbox, f"inbox/{item}/decide/", do="approve", seen=value_of(inbox.text, "seen"))


@pytest.fixture
def handset(outside, opened):
    return lambda **more: opened.enter_context(Handset(outside.trust, **more))


@pytest.fixture(params=["relay", "tunnel"])
def address(request, outside, server):
    return outside.public if request.param == "relay" else server.public


def link_to(address):
    return phones.pairing_link(address, actor=owner.OWNER_HERE)


@pytest.mark.long
def test_a_paired_phone_decides_what_is_the_owners_alone_and_can_undo_only_that(address, handset, claude):
    rule, phone = claude.rules("add", rule="Never deploy on Fridays")["queued_for_review"], handset()
    others = owner.approve(claude.suggest("todo", "Ship")).receipt.change.code
    assert phone.get(f"{address}/review").status_code == 403

    page = phone.approve(inbox := phone.pair(link_to(address), "<b>Pixel</b>"), rule)

    item = Item.objects.get(pk=rule)
    assert (item.route, item.decided_by.app, item.decided_by.machine) == ("phone", "phone", "<b>Pixel</b>")
    assert "Never deploy on Fridays" in claude.brief()
    assert phone.send_form(page, f"{inbox.url}undo/{others}/").status_code == 404
    phone.send_form(page, f"{inbox.url}undo/{Change.objects.filter(author__app='phone').get().code}/")
    assert owner.waiting() == [rule]


@pytest.mark.both_engines
@pytest.mark.long
def test_a_code_works_once_for_a_quarter_of_an_hour_and_looking_does_not_use_it(outside, server, handset):
    link, old, first, second = link_to(outside.public), link_to(outside.public), handset(), handset()
    PairingCode.objects.filter(pk=PairingCode.objects.last().pk).update(expires_at=timezone.now())
    pages = [each.get(link) for each in (first, second)]
    assert second.get(link.replace(outside.public, server.public)).status_code == 403

    paired = first.send_form(pages[0], name="First")

    cookie = paired.history[0].headers["Set-Cookie"]
    assert all(part in cookie for part in ("__Host-", "Secure", "HttpOnly"))
    assert [reply.status_code for reply in (paired, second.send_form(pages[1]), second.get(old))] == [200, 403, 403]
    assert first.get(link).url.path == "/review/"
    assert [phone.name for phone in Phone.objects.all()] == ["First"]
    secret = first.cookies[phones.COOKIE]
    assert second.get(f"{server.public}/review/", headers={"Cookie": f"{phones.COOKIE}={secret}"}).status_code == 403
    assert secret not in str([*Phone.objects.values()])


def test_a_stranger_who_keeps_asking_uses_up_nothing_of_the_owners(outside, handset):
    link, stranger = link_to(outside.public), handset()
    for number in range(30):
        assert stranger.get(f"{outside.public}/review/pair/{'x' * 41}{number:02}").status_code == 403
        assert stranger.get(f"{outside.public}/review/").status_code == 403

    assert (PairingCode.objects.count(), PassphraseMiss.objects.count()) == (1, 0)
    assert handset().pair(link).status_code == 200


def test_strangers_are_counted_by_the_address_that_the_relay_saw_and_not_by_what_they_claim(outside, handset):
    def knock(client, claimed):
        return client.post(f"{outside.public}/token", headers={"X-Forwarded-For": claimed}).status_code

    stranger, other = handset(source="127.0.0.66"), handset(source="127.0.0.67")

    assert [knock(stranger, f"192.0.2.{number}") for number in range(9)] == [400] * 8 + [429]
    assert knock(other, "192.0.2.1") == 400


@pytest.mark.both_engines
@pytest.mark.parametrize(
    "stop", [("approvals", "phone", "off"), ("phone", "revoke", "pixel")], ids=lambda each: each[0]
)
def test_switching_off_or_revoking_stops_a_page_that_is_open(address, handset, claude, stop):
    item, phone, unused = claude.suggest("todo", "Ship the secret plan"), handset(), link_to(address)
    inbox = phone.pair(link_to(address))

    command(*stop)

    replies = [phone.approve(inbox, item), phone.get(inbox.url), phone.get(f"{inbox.url}inbox/count/")]
    assert [(each.status_code, "secret plan" in each.text) for each in replies] == [(403, False)] * 3
    assert owner.waiting() == [item]
    assert handset().get(unused).status_code == (403 if "off" in stop else 200)


def test_only_a_y_at_a_terminal_switches_it_on_again_and_the_phone_is_then_still_paired(outside, handset):
    inbox = (phone := handset()).pair(link_to(outside.public))
    command("approvals", "phone", "off")
    assert owner.piped("approvals", "phone", "on").status == 1
    assert "Phone review is off" in phone.get(inbox.url).text

    owner.run("approvals", "phone", "on", typing=["y"])

    assert phone.get(inbox.url).status_code == 200


@pytest.mark.both_engines
def test_a_phone_unpairs_itself_and_a_pairing_ends_after_a_year(outside, handset):
    leaving, old = handset(), handset()
    pages = leaving.pair(link_to(outside.public), "Leaving"), old.pair(link_to(outside.public), "Old")
    assert re.findall("Leaving|Old", command("phone", "list").out) == ["Leaving", "Old"]

    leaving.send_form(pages[0], "sign-out")
    Phone.objects.update(paired_at=timezone.now() - timedelta(days=366))

    assert [each.get(pages[0].url).status_code for each in (leaving, old)] == [403, 403]
    assert [phone.name for phone in Phone.objects.all()] == ["Old"]


def test_the_passphrase_opens_no_page_through_the_relay(outside, server, handset):
    page = (phone := handset()).get(f"{server.public}/review/tunnel/")
    assert phone.send_form(page, "sign-in", passphrase=PASSPHRASE).status_code == 200
    cookie = {"Cookie": f"__Host-flowstate={phone.cookies['__Host-flowstate']}"}

    assert passphrase.is_set()
    assert handset().get(f"{outside.public}/review/", headers=cookie).status_code == 403


@pytest.mark.long
def test_the_terminal_draws_the_code_of_its_link_and_a_pipe_gets_none(outside, server, handset):
    assert (owner.piped("phone", "pair").status, PairingCode.objects.count()) == (1, 0)

    screen = owner.run("phone", "pair").screen

    link, rows = re.search(r"https://\S+", screen)[0], re.findall("\x1b\\[97;40m(.*)\x1b", screen)
    halves = [[int(char not in lit) for char in row] for row in rows for lit in ("█▀", "█▄")]
    assert halves[:-1] == [list(row) for row in segno.make_qr(link).matrix_iter()]
    assert (link.startswith(outside.public), handset().pair(link).status_code) == (True, 200)
    assert f"{server.public}/review/pair/" in owner.run("phone", "pair", "--through", "tunnel").screen


@pytest.mark.both_engines
def test_the_owners_page_pairs_lists_revokes_and_switches_and_a_visitors_only_looks(outside, server, handset):
    me, visitor, phone = handset(), handset(), handset()
    me.get(server.pages + signin.make_link(for_terminal=True))
    visitor.get(server.pages + signin.link_for_chat())
    page = me.get(f"{server.pages}/phone/")
    shown = me.send_form(page, "pair/", through="relay").text
    inbox = phone.pair(re.search(r"https://[^<]+/pair/[\w-]+", shown)[0], "<i>Pixel")
    assert ("<svg viewBox" in shown, "&lt;i&gt;Pixel" in me.get(page.url).text) == (True, True)
    revoking, with_a_token = f"/phone/{Phone.objects.get().pk}/revoke/", visitor.get(f"{server.pages}/settings/")

    for path in ("/phone/pair/", revoking, "/phone/switch/relay_chat_approvals/", "/phone/acknowledge/"):
        assert visitor.send_form(with_a_token, path, to="on", confirmed="yes").status_code == 403
    assert "could make that up" in me.send_form(page, "switch/relay_chat_approvals/", to="on").text
    assert "are off" in command("relay", "chat-approvals").out
    me.send_form(page, "switch/relay_chat_approvals/", to="on", confirmed="yes")
    assert "are on" in command("relay", "chat-approvals").out
    me.send_form(page, revoking)
    assert phone.get(inbox.url).status_code == 403


@pytest.mark.long
def test_a_name_over_the_limit_is_refused_and_can_be_shortened(server, handset):
    phone, name = handset(), "The old phone in the left drawer of the kitchen"

    page = phone.pair(link_to(server.public), name)

    assert "the limit is 40" in page.text
    assert value_of(page.text, "name") == name
    phone.send_form(page, name="Old phone")
    assert Phone.objects.get().name == "Old phone"
