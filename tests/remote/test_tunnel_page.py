"""The inbox at the public address."""

import re

import pytest

from identity import passphrase
from memory.models import Change
from review import demo
from review.models import Item
from tests.remote.conftest import PASSPHRASE


def send(server, path, **form):
    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', server.http.get(f"{server.public}/review/tunnel/").text)[1]
    address = f"{server.public}/review/tunnel/{path}"
    return server.http.post(address, data={"csrfmiddlewaretoken": token, **form}, headers={"Origin": server.public})


@pytest.mark.long
def test_every_kind_of_item_shows_and_leads_nowhere_else_until_the_passphrase_changes(server):
    demo.fill()
    assert send(server, "sign-in", passphrase="a wrong one").status_code == 403

    cookies = send(server, "sign-in", passphrase=PASSPHRASE).headers.get_list("Set-Cookie")

    assert all(cookie.startswith("__Host-") and "Secure" in cookie for cookie in cookies)
    for item in Item.objects.all():
        page = server.http.get(f"{server.public}/review/tunnel/inbox/{item.pk}/")
        links = re.findall(r'(?:href|action|hx-get|hx-post)="([^"]*)"', page.text)
        assert page.status_code == 200, item.kind
        assert [link for link in links if not link.startswith(("/review/tunnel/", "/static/", "#", "?"))] == []
    assert send(server, f"undo/{Change.objects.latest('pk').code}/").status_code == 404
    passphrase.change(*["quite another one"] * 2)
    assert server.http.get(f"{server.public}/review/tunnel/").status_code == 403
