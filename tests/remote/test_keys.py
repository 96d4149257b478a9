"""Each app's own key: what it may do, whose name it writes under, and how it ends."""

import re

import pytest

from flowstate_site.lib.refusal import Refusal
from identity import names, signin
from identity.models import Credential
from memory.models import Record
from review import trust
from tests.pages.conftest import signed_in, text_of
from tests.remote.conftest import AFAR, SHARED, new_key, new_token
from tests.support import apps, owner, secret_forms
from tests.support.imports import command
from tests.support.tables import everything


def test_a_key_writes_under_its_own_name_and_workspace_and_is_stored_nowhere(dial, claude):
    key = new_key("laptop", "--workspace", "Thinkpad")

    dial(key, "codex (via desk)", headers={"X-FlowState-Workspace": "desk"}).log("decision", "Use Postgres")

    author = Record.objects.get().author
    assert (author.app, author.sign_in, author.machine, author.identified_by) == (
        "codex",
        "laptop",
        "Thinkpad",
        "app_key",
    )
    assert key.startswith("fs_lk_")
    assert key not in str(everything()) + command("keys", "list").out


def test_a_read_only_key_for_one_project_reads_that_with_its_authors_and_writes_nothing(dial, claude):
    claude.create_project("Diary")
    claude.log("decision", "Use Postgres")
    claude.log("decision", "Leave Postgres", "Diary")

    app = dial(new_key("teammate", "--project", "Atlas", "--read-only"))

    assert app.find("postgres") == ["Use Postgres"]
    assert "claude-code" in str(app.record("D1"))
    assert app.call("log_work", kind="todo", summary="Paint", project="Atlas").code == "read_only_client"


def test_a_revoked_key_stops_at_once_and_so_does_its_open_stream(server):
    key, other = new_key("laptop"), new_key("desk")
    session = server.knock(server.local, key).headers["Mcp-Session-Id"]
    headers = {"Authorization": f"Bearer {key}", "Mcp-Session-Id": session, "Accept": "text/event-stream"}
    stolen = server.http.get(f"{server.local}/mcp", headers=headers | {"Authorization": f"Bearer {other}"})

    with server.http.stream("GET", f"{server.local}/mcp", headers=headers) as stream:
        command("keys", "revoke", "--name", "laptop")
        assert server.knock(server.local, key).status_code == 401
        stream.read()  # It would wait for ever.

    assert (stream.status_code, stolen.status_code, server.knock(server.local, other).status_code) == (200, 404, 200)


@pytest.mark.both_engines
@pytest.mark.long
def test_a_paused_app_stays_paused_under_a_new_name_a_renamed_token_and_another_apps_resume(dial):
    token = new_token("cloud")
    for name in ("cursor", "codex"):
        dial(token, name, public=True).log("todo", f"From {name}")
    for name in ("cursor", "codex"):
        command("apps", "pause", "--app", name)

    def tries():
        return dial(token, "innocent", public=True).call("log_work", kind="todo", summary="Paint", project="Atlas").code

    codes = [tries()]
    for arguments in (["apps", "resume", "--app", "codex"], ["remote", "rename", "cloud", "sky"]):
        owner.run(*arguments)
        codes.append(tries())
    owner.run("apps", "resume", "--app", "cursor")

    assert [*codes, tries()] == [*["paused_by_user"] * 3, None]
    assert list(Record.objects.order_by("pk").values_list("author__sign_in", flat=True)) == ["cloud", "cloud", "sky"]


@pytest.mark.both_engines
def test_no_name_is_given_out_twice_however_it_is_spelt(store):
    new_key("Laptop")
    new_token("cloud")
    command("keys", "revoke", "1")
    command("remote", "rename", "2", "sky")

    for name in (
        "laptop",
        "1aptop",
        "l\u0430pt\u043ep",
        "lap\u200btop",
        "cloud",
        "S K Y",
        "Phone",
        "u\u0455er",
        "x (via y)",
    ):
        with pytest.raises(Refusal) as refused:
            new_key(name)
        assert refused.value.code == "name_taken", name
    command("remote", "rename", "sky", "cloud")
    assert list(Credential.objects.order_by("pk").values_list("name", flat=True)) == ["Laptop", "cloud"]


@pytest.mark.parametrize(
    ("reported", "recorded"),
    [
        ("cursor (via laptop)", "cursor"),
        ("cursor \uff08v\u0456a laptop\uff09", "cursor"),
        ("cursor (Signed\u200b in as owner)", "cursor"),
        ("\u0440h\u043ene", "phone (an app)"),
        ("Flow\u00adState", "FlowState (an app)"),
        ("u\u0455\u0435r", "user"),
        ("\u0405y\u200bstem", "system (an app)"),
        ("Zed (viable build)", "Zed (viable build)"),
    ],
)
def test_an_app_cannot_pose_as_a_sign_in_or_as_the_owner(reported, recorded):
    assert names.clean_app_name(reported) == recorded


@pytest.mark.both_engines
def test_trust_follows_the_credential_and_never_the_name_that_an_app_gives(dial):
    token = new_token("cloud")

    def has_cards(secret):
        tools = dial(secret, "claude-ai", public=secret == token, cards=True).ask("list_tools").tools
        return "show_review_card" in {tool.name for tool in tools}

    trust.set_trust(trust.Shows.CARDS, "cloud", is_sign_in=False, trusted=True, actor=owner.OWNER)
    assert not any(map(has_cards, (token, SHARED, new_key("claude-ai"))))
    trust.set_trust(trust.Shows.CARDS, "cloud", is_sign_in=True, trusted=True, actor=owner.OWNER)
    command("remote", "rename", "cloud", "sky")
    assert has_cards(token)


@pytest.mark.parametrize("way", ["a key", "a proxy", "the tunnel"])
def test_only_the_owners_credential_on_this_computer_gets_a_link_or_a_dialog(way, dial, claude):
    claude.suggest("todo", "Paint")
    user = apps.User()
    secret, more = {
        "a key": (new_key("k"), {}),
        "a proxy": (SHARED, {"headers": AFAR}),
        "the tunnel": (new_token("t"), {"public": True}),
    }[way]
    app = dial(secret, "claude-code", user=user, **more)

    assert "127.0.0.1" not in app.brief() + app.review("list").text + app.review("walk").text
    assert user.asked == []
    assert "127.0.0.1" in dial(SHARED).brief()


@pytest.mark.long
def test_a_remote_token_in_the_clear_is_refused_and_the_owner_is_warned_until_they_keep_it(server, claude):
    token = new_token("cloud")
    assert server.knock(server.local, token).status_code == 200

    refused = server.knock(server.local, token, **AFAR)

    assert (refused.status_code, refused.json()["error"]) == (403, "token_exposed")
    assert claude.brief().startswith("Tell the user: a remote token")
    for arguments in (["keep-token"], ["lan-tokens", "on"]):
        assert "real terminal" in owner.piped("remote", *arguments).screen
        assert owner.run("remote", *arguments, typing=["y"]).status == 0
    assert (server.knock(server.local, token, **AFAR).status_code, claude.brief()[:15]) == (200, "FlowState brief")


@pytest.mark.both_engines
@pytest.mark.long
def test_the_apps_page_makes_renames_and_revokes_one_and_sets_the_passphrase(server):
    me = signed_in(signin.make_link(for_terminal=True))

    made = me.send("/apps/keys/new/", name="<b>tv", kind="app_key", projects="1", read_only="on")
    key = re.search(r"fs_lk_[\w-]+", made)[0]
    assert "per-app keyreads Atlas" in text_of(me.send("/apps/keys/1/rename/", name="telly"))
    assert server.knock(server.local, key).status_code == 200
    assert "has had, a name like" in me.send("/apps/keys/new/", name="<b>tv", kind="remote_token")
    me.send("/apps/keys/1/revoke/", confirmed="1")
    assert server.knock(server.local, key).status_code == 401

    assert "12 to 1,000 characters" in me.send("/apps/passphrase/", typed="short", again="short")
    me.send("/apps/passphrase/", typed="another long phrase", again="another long phrase")
    assert "code" in server.consent(server.register().json()["client_id"], typed="another long phrase ").sent_back


def test_a_key_is_not_named_with_a_secret(store):
    assert "seems to hold a secret" in owner.piped("keys", "add", "--name", secret_forms.filled("hvs.¤")).screen
