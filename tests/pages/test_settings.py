"""The settings and the apps."""

import re

import pytest

from flowstate_site.lib import config, control, options
from memory.models import Change
from tests.pages.conftest import text_of
from tests.support import owner


def save(me, query="", **typed):
    form = {"mode": "auto_only", "approvals": "off", "seen": me.hidden(f"/settings/{query}", "seen")}
    return me.send(f"/settings/review/{query}", **form | typed)


def now(claude):
    mode = claude.review("get_mode")
    return mode["mode"], mode["approvals"]


def test_tightening_is_saved_at_once(me, claude):
    assert "Saved." in save(me, mode="types", kinds=["todo"], approvals="on")

    assert now(claude) == ("types", True)


@pytest.mark.parametrize(
    "typed",
    [
        {"mode": "everything", "approvals": "off"},
        {"mode": "types", "kinds": ["todo"], "approvals": "on"},
        {"mode": "off", "approvals": "on"},
    ],
)
def test_loosening_needs_a_second_confirmation(me, claude, typed):
    save(me, mode="everything", approvals="on")

    assert "Loosen the safeguards" in save(me, **typed)
    assert now(claude) == ("everything", True)

    save(me, **typed, confirmed="yes")
    assert now(claude) == (typed["mode"], typed["approvals"] == "on")


@pytest.mark.both_engines
def test_falling_back_to_a_looser_install_needs_it_too(me, claude):
    save(me, "?project=1", mode="", approvals="on")

    assert "delete" in save(me, "?project=1", mode="", approvals="")
    assert now(claude) == ("auto_only", True)


def test_a_bad_or_stale_form_says_so_beside_the_field(me, claude):
    assert "Tick at least one kind" in save(me, mode="types")
    assert "These count only" in save(me, kinds=["todo"])
    seen = me.hidden("/settings/", "seen")
    claude.review("set_mode", project=None, mode="off")

    assert 'id="id_mode_error"' in save(me, mode="everything", seen=seen)
    assert now(claude) == ("off", False)


@pytest.mark.long
def test_trusting_an_app_needs_a_second_confirmation_and_dropping_one_does_not(me, store):
    assert "Trust zed?" in me.send("/settings/trust/popup/", **{"popup-name": "Zed"})
    assert "has no dialogs" in me.send("/settings/trust/popup/", **{"popup-name": "claude-ai", "confirmed": "yes"})
    me.send("/settings/trust/popup/", **{"popup-name": "Zed", "popup-is_sign_in": "on", "confirmed": "yes"})
    me.send("/settings/distrust/popup/", app="cursor-vscode")

    listed = owner.piped("approvals", "popup").screen
    assert ("zed (sign-in)" in listed, "cursor-vscode" in listed) == (True, False)


def test_options_are_shown_with_their_source_and_the_token_never(me, monkeypatch):
    monkeypatch.setenv("FLOWSTATE_TOKEN", "sixteen-characters-of-secret")
    monkeypatch.setenv("FLOWSTATE_STALE_DAYS", "7")

    page = me.read("/settings/")

    assert "FLOWSTATE_STALE_DAYS7 the environment" in text_of(page)
    assert "sixteen" not in page


def test_the_display_name_is_set_on_the_page_or_by_the_command(me):
    assert "· Main FlowState</title>" in me.read("/")

    me.send("/settings/name/", name="Office <laptop>")
    assert owner.piped("name").screen == "Office <laptop>\n"
    assert "· Office &lt;laptop&gt;</title>" in me.read("/")

    assert owner.piped("name", "--reset").screen == "Main FlowState\n"


@pytest.mark.both_engines
def test_the_apps_page_says_when_each_last_read_and_wrote_and_pauses_and_resumes(me, claude, cursor):
    cursor.brief()
    cursor.close()
    assert "cursor read just now no write" in text_of(me.read("/apps/"))

    assert "Resume" in me.send("/apps/pause/", app="claude-code")
    assert claude.todos("add", title="Ship").code == "paused_by_user"
    me.send("/apps/resume/", app="claude-code")
    assert not claude.todos("add", title="Ship").is_error


@pytest.mark.both_engines
def test_undoing_a_safeguard_needs_the_second_confirmation_too(me, claude):
    owner.set_approvals(True)
    undo = f"/undo/{Change.objects.last().code}/"

    assert "may loosen a safeguard" in me.send(undo)
    assert now(claude) == ("auto_only", True)
    me.send(undo, confirmed="yes")
    assert now(claude) == ("auto_only", False)


@pytest.mark.parametrize(
    ("option", "page", "address"),
    [
        (options.UPDATE_CHECK, "/settings/", "/settings/updates/update_check/"),
        (options.SELF_UPDATE, "/settings/", "/settings/updates/self_update/"),
        (options.BACKUPS, "/backups/", "/backups/switch/backups/"),
    ],
)
def test_a_switch_that_the_environment_overrides_says_so_and_writes_nothing(me, monkeypatch, option, page, address):
    monkeypatch.setenv(option.variable, "off")
    before = config.read_text(config.file())

    assert f"It cannot be turned on here, because of {option.variable}" in me.read(page)
    assert address not in me.read(page)
    assert "Nothing was saved" in me.send(address, to="on")
    assert config.read_text(config.file()) == before


def test_a_new_name_has_an_undo(me):
    page = me.send("/settings/name/", name="Work memory")

    assert "Main FlowState" in me.send(re.search(r'"(/steps/\w+/undo/)"', page)[1])


def test_a_token_for_which_no_listener_is_on_says_so(me):
    assert "No relay or tunnel is on" in me.send("/apps/keys/new/", name="tablet", kind="remote_token")


LISTENING = {"address": "https://192.0.2.7:8765", "public_url": "https://m.example", "relay_url": "https://r.example"}


@pytest.mark.parametrize(
    ("kind", "is_team", "addresses"),
    [
        ("app_key", False, ["https://192.0.2.7:8765/mcp"]),
        ("app_key", True, ["https://192.0.2.7:8765/mcp", "https://m.example/mcp"]),
        ("remote_token", False, ["https://m.example/mcp", "https://r.example/mcp"]),
    ],
)
def test_a_new_key_is_shown_with_the_addresses_that_take_its_kind(me, monkeypatch, kind, is_team, addresses):
    monkeypatch.setattr(control, "status", lambda: LISTENING | {"is_team": is_team})

    page = me.send("/apps/keys/new/", name="laptop", kind=kind)

    assert re.findall(r"The address is (\S+)\. ", text_of(page)) == addresses
