"""Through a TLS proxy, with the SDK's own client and a real browser."""

import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from datetime import timedelta

import httpx2
import pytest
from django.utils import timezone
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from oauth2_provider.models import AccessToken, RefreshToken
from playwright.sync_api import expect

from memory.models import Record
from review.models import Item
from tests.browser.conftest import SCREENS, axe
from tests.browser.steps import check, press
from tests.remote.conftest import PASSPHRASE, hashed_passphrase, running, server  # noqa: F401
from tests.support import apps
from tests.support.computer import PATIENCE

pytestmark = pytest.mark.slow


@pytest.fixture
def phone(chromium, monkeypatch):
    context = chromium.new_context(viewport=SCREENS["phone"], reduced_motion="reduce", ignore_https_errors=True)
    page, errors = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and errors.append((message.text, message.location)))
    yield page
    context.close()
    # A wrong passphrase is answered with 403, and the SDK's own page for the way back has no icon.
    assert [text for text, where in errors if "403" not in text and not where["url"].endswith("/favicon.ico")] == []


@pytest.fixture(autouse=True)
def beside_the_browser(monkeypatch):
    """Playwright keeps an event loop in this thread, which Django takes for a reason not to query."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")


def test_the_sdk_discovers_registers_gets_consent_calls_refreshes_and_revokes(server, phone):  # noqa: F811
    axe()  # If the test skipped for it only later, the SDK would wait five minutes for the consent.
    to_open, seen = queue.Queue(), []

    async def note(response):
        await response.aread()
        seen.append((response.request.url.path, response))

    def client(**more):
        return httpx2.AsyncClient(verify=server.trust, timeout=PATIENCE, **more)

    async def open_url(url):
        to_open.put(url)

    auth = BrowserAuth(
        "Claude", open_url=open_url, http_client_factory=lambda: client(event_hooks={"response": [note]})
    )

    @asynccontextmanager
    async def transport():
        async with (
            client(auth=auth) as http,
            streamable_http_client(f"{server.public}/mcp", http_client=http) as streams,
        ):
            yield streams

    with ThreadPoolExecutor() as pool:
        connecting = pool.submit(apps.App, transport(), "claude-ai", apps.STATELESS)
        logging = pool.submit(lambda: connecting.result().log("decision", "Use Postgres"))
        phone.goto(to_open.get(timeout=PATIENCE))
        check(phone)
        phone.get_by_label("Your passphrase").fill("not quite the one")
        press(phone, "Let it read and write")
        expect(phone.get_by_role("alert")).to_contain_text("not the passphrase")
        phone.get_by_label("Your passphrase").fill(PASSPHRASE)
        press(phone, "Let it read and write")
        logging.result(PATIENCE)

    with closing(connecting.result()) as app:
        AccessToken.objects.update(expires=timezone.now() - timedelta(seconds=1))
        assert app.find("postgres") == ["Use Postgres"]

    assert [path for path, _ in seen if not path.startswith("/.well-known")] == ["/register", "/token", "/token"]
    assert (str(Record.objects.get().author), RefreshToken.objects.count()) == ("claude-ai (via Claude)", 2)
    tokens = [reply.json() for path, reply in seen if path in ("/register", "/token")]
    server.http.post(
        f"{server.public}/revoke", data={"token": tokens[-1]["refresh_token"], "client_id": tokens[0]["client_id"]}
    )
    assert server.knock(server.public, tokens[-1]["access_token"]).status_code == 401


def test_the_tunnel_page_decides_what_is_the_owners_alone_on_a_phone(server, phone, claude):  # noqa: F811
    claude.rules("add", rule="Never deploy on Fridays")
    phone.goto(f"{server.public}/review/tunnel")
    check(phone)
    phone.get_by_label("Your passphrase").fill(PASSPHRASE)
    press(phone, "Open the inbox")
    check(phone)

    press(phone, "Approve")

    expect(phone.locator("main")).to_contain_text("Nothing waits")
    assert (Item.objects.get().route, "Never deploy on Fridays" in claude.brief()) == ("tunnel", True)
    press(phone, "Undo")
    expect(phone.locator("#status")).to_contain_text("Undone")
    press(phone, "Sign out")
    expect(phone.get_by_label("Your passphrase")).to_be_visible()
