"""From an empty relay to a decision on a phone, with every part real."""

import json
import queue
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing

import httpx2
import pytest
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from tests.browser.steps import check, go, press
from tests.browser.test_remote import phone  # noqa: F401
from tests.relay.conftest import authority, knot, lasting, names_of_loopback, opened, pebble  # noqa: F401
from tests.relay.test_dns import by_updates
from tests.remote.conftest import PASSPHRASE
from tests.support import apps, environment, owner
from tests.support.computer import PATIENCE
from tests.support.relays import Relay

pytestmark = pytest.mark.slow

SUMMARY = "Keep the zanzibar tiles offline"
RECORDING = [sys.executable, "-P", environment.ROOT / "tests/support/recording_relay.py"]


def test_enrol_sign_in_log_and_approve_on_a_phone_and_the_relay_sees_none_of_it(
    computer,
    page,
    phone,  # noqa: F811
    tmp_path,
    opened,  # noqa: F811
    authority,  # noqa: F811
    knot,  # noqa: F811
    pebble,  # noqa: F811
):
    recorded, to_open, tokens = tmp_path / "recorded", queue.Queue(), set()
    relay = Relay(
        tmp_path / "relay",
        opened,
        authority,
        *by_updates(knot),
        pebble=pebble,
        command=RECORDING,
        RECORDING=str(recorded),
    )
    invitation = relay.run("invite").stdout.splitlines()[-1].split()[1:]
    computer.run("projects", "create", "Atlas")
    owner.run("remote", "passphrase", typing=[PASSPHRASE] * 2, computer=computer)

    said = computer.run(*invitation, **relay.variables).stdout

    assert re.search(r"Tunnel: +connected\nCertificate: +valid until", said), said
    url = re.search(r"https://\S+/mcp", said)[0]

    async def note(request):
        tokens.update(request.headers.get("Authorization", "").split()[1:])

    async def open_url(address):
        to_open.put(address)

    def client(**more):
        return httpx2.AsyncClient(verify=authority.trust(), timeout=PATIENCE, event_hooks={"request": [note]}, **more)

    @asynccontextmanager
    async def transport():
        auth = BrowserAuth("Claude", open_url=open_url, http_client_factory=client)
        async with client(auth=auth) as http, streamable_http_client(url, http_client=http) as streams:
            yield streams

    with ThreadPoolExecutor() as pool:
        connecting = pool.submit(apps.App, transport(), "claude-ai", apps.STATELESS)
        suggesting = pool.submit(lambda: connecting.result().suggest("decision", SUMMARY))
        phone.goto(to_open.get(timeout=PATIENCE))
        phone.get_by_label("Your passphrase").fill(PASSPHRASE)
        press(phone, "Let it read and write")
        item = suggesting.result(PATIENCE)
    app = opened.enter_context(closing(connecting.result()))
    assert app.review("approve", item).code == "phone_only"

    page.goto(re.search(r"http\S+", owner.run("review-page", "--no-browser", computer=computer).screen)[0])
    go(page, "Phone")
    check(page)
    press(page, "Pair a phone")
    check(page)
    phone.goto(link := page.locator("code").inner_text())
    check(phone)
    press(phone, "Pair it")
    expect(phone.locator("main")).to_contain_text(SUMMARY)
    check(phone)
    press(phone, "Save")
    expect(phone.locator("main")).to_contain_text("Nothing waits")

    assert (SUMMARY in app.brief(), app.review("list", item)["item"]["decided_via"]) == (True, "phone")
    go(page, "Done")
    press(page, "Revoke My phone")
    phone.reload()
    expect(phone.get_by_role("heading", level=1)).to_have_text("This phone is not paired")

    seen, key = recorded.read_bytes(), (computer.folder / "relay/tls-key.pem").read_text().splitlines()[2]
    hostname = json.loads(computer.run("relay", "status", "--json").stdout)["hostname"]
    assert (hostname.encode() in seen, len(seen) > 100_000, len(tokens)) == (True, True, 1)
    secrets = [SUMMARY, "zanzibar", PASSPHRASE, PASSPHRASE.replace(" ", "+"), *tokens, link.rpartition("/")[2], key]
    stored = b"".join(path.read_bytes() for path in relay.computer.home.rglob("*") if path.is_file())
    assert [word for word in secrets if word.encode() in seen + stored] == []
    assert [word for word in (b"HTTP/1.1", b"jsonrpc", b"Atlas", b"<html", b"Bearer") if word in seen] == []
