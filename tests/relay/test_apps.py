"""What an AI that comes through the relay may do, and is told."""

import json
from urllib.parse import urlsplit

import httpx2
import pytest

from identity import access, phones
from memory.models import Record
from review import policy, trust
from review.models import Item
from tests.remote.conftest import AFAR, SHARED, new_key, new_token
from tests.review.test_cards import code, tap
from tests.support import apps, owner
from tests.support.computer import eventually
from tests.support.imports import command


def pair_a_phone(address):
    link = phones.pairing_link(address, actor=owner.OWNER_HERE)
    phones.pair(phones.find_code(link.rpartition("/")[2], address), "Pixel")


@pytest.mark.long
def test_only_oauth_and_remote_tokens_get_in_and_there_is_no_health_check_or_passphrase_page(outside, server):
    secrets = {"shared": SHARED, "key": new_key("key"), "token": new_token("token"), "none": ""}
    secrets |= {"oauth": outside.sign_in()["access_token"], "the tunnel's oauth": server.sign_in()["access_token"]}

    let_in = {name for name, secret in secrets.items() if outside.knock(outside.public, secret).status_code == 200}

    assert let_in == {"token", "oauth"}
    assert server.knock(server.public, secrets["oauth"]).status_code == 401
    for path in ("health", "review/tunnel", "review/tunnel/sign-in", "admin/", "phone/"):
        assert outside.http.get(f"{outside.public}/{path}").status_code == 404, path
    assert outside.http.get(f"{outside.public}/review/", headers={"Host": "127.0.0.1"}).status_code == 421


@pytest.mark.parametrize("era", apps.ERAS)
@pytest.mark.long
def test_it_decides_nothing_in_the_chat_until_the_owner_allows_that(cloud, claude, era):
    app, first, second = cloud(era), claude.suggest("todo", "Ship"), claude.suggest("todo", "Sail")
    rule = claude.rules("add", rule="Never deploy on Fridays")["queued_for_review"]

    refused = [app.review(verb, first) for verb in ("approve", "reject")]

    assert [(each.code, each["item_id"], each["status"]) for each in refused] == [("phone_only", first, "pending")] * 2
    assert app.review("set_mode", mode="off").code == "phone_only"
    assert app.review("set_mode", mode="everything").code is None
    assert owner.waiting() == [first, second, rule]
    access.RELAY_CHAT.set(True, actor=owner.OWNER)
    assert [app.review("approve", each).code for each in (first, rule)] == [None, "user_only"]
    command("relay", "chat-approvals", "off")
    assert app.review("approve", second).code == "phone_only"


def test_only_a_y_at_a_terminal_allows_it(store):
    assert owner.piped("relay", "chat-approvals", "on").status == 1
    assert not access.RELAY_CHAT.is_on()

    assert owner.run("relay", "chat-approvals", "on", typing=["y"]).status == 0
    assert "are on" in command("relay", "chat-approvals").out


@pytest.mark.long
def test_every_answer_that_queues_something_says_where_the_user_decides(cloud, claude):
    app = cloud()
    claude.log("decision", "Use Postgres for the job queue", component="Queue")
    for title in ("Write the release notes", "Write the release notes!"):
        claude.log("todo", title)

    answers = [
        app.call("log_work", project="Atlas", kind="todo", summary="Ship", suggested=True),
        app.call(
            "log_work", project="Atlas", kind="decision", summary="Use Redis for the job queue", component="Queue"
        ),
        app.rules("add", rule="Never deploy on Fridays"),
        app.memory("set_source", "decision 1", source="user_stated"),
        app.call("manage_memory", action="import", project="Atlas", text="Likes tabs"),
        app.call("manage_memory", action="cleanup", project="Atlas"),
        app.links("flag_conflict", item_type="todo", item_id=1, target_type="decision", target_id=1, topic="notes"),
        app.review("list"),
        app.review("walk"),
    ]
    app.review("set_mode", mode="everything")
    answers += [
        app.todos("add", title="Sail"),
        app.memory("update", "todo 1", summary="Write nothing"),
        app.call("manage_handoffs", action="leave", project="Atlas", where_i_was="Halfway"),
    ]

    assert [each["how_to_decide"] for each in answers] == [policy.NOT_IN_THIS_CHAT] * len(answers)


@pytest.mark.long
def test_it_gets_no_popup_even_if_its_sign_in_is_on_the_list_and_a_trusted_card_still_counts(cloud, claude):
    item, user = claude.suggest("todo", "Ship"), apps.User({"approve": True})
    for shows in trust.Shows:
        trust.set_trust(shows, "Claude", is_sign_in=True, trusted=True, actor=owner.OWNER)
    app = cloud(name="claude-code", user=user, cards=True)

    assert (app.review("walk")["waiting"], user.asked) == (1, [])
    tap(app, item, code(app, item))
    assert Item.objects.get(pk=item).route == "card"


@pytest.mark.long
def test_the_phone_link_and_the_handle_go_only_to_an_app_on_this_computer(outside, cloud, server, claude, opened):
    handle, link = urlsplit(outside.public).hostname.partition(".")[0], f"{outside.public}/review/"
    pair_a_phone(outside.public)
    claude.log("learning", f"The phone inbox is at {link}", details=f"Our handle is {handle.upper()}")
    ways = [
        (server.public, new_token("tunnel"), None),
        (server.local, SHARED, AFAR),
        (server.local, new_key("k"), AFAR),
    ]
    elsewhere = [apps.App(apps.over_http(f"{url}/mcp", *rest, server.trust), "cursor") for url, *rest in ways]
    for app in elsewhere:
        opened.callback(app.close)

    def answers(app):
        queued = app.call("log_work", project="Atlas", kind="todo", summary=f"Task {id(app)}", suggested=True)
        reads = [app.call("search", query="phone inbox"), app.review("walk"), app.history("list")]
        return queued["phone"], "\n".join([app.brief(size="deep"), *(each.text for each in [queued, *reads])])

    assert answers(claude)[0] == link
    assert f"On their paired phone: {link}" in claude.brief()
    for app in [cloud(), *elsewhere]:
        phone, said = answers(app)
        assert ("paired phone" in phone, handle in said.lower(), "127.0.0.1" in said) == (True, False, False)
    access.PHONES.set(False, actor=owner.OWNER)
    assert "paired phone" not in claude.brief()


@pytest.mark.long
def test_a_handle_in_the_label_of_an_earlier_write_is_hidden_too(outside, cloud, claude, connect):
    hostname = urlsplit(outside.public).hostname
    codex = connect("codex", workspace=f"via {hostname}")
    codex.todos("claim", codex.log("todo", "Ship"))

    def shown_to(app):
        replies = [app.history("who"), app.history("list"), app.todos("list"), app.todos("claim", 1)]
        return [hostname.partition(".")[0] in text for text in (app.brief(), *(reply.text for reply in replies))]

    assert (shown_to(claude), shown_to(cloud())) == ([True] * 5, [False] * 5)


@pytest.mark.long
def test_a_handle_that_an_excerpt_cuts_in_two_is_hidden_too(outside, cloud, claude):
    handle = urlsplit(outside.public).hostname.partition(".")[0]
    for size in range(0, 320, 5):
        claude.log("learning", f"Note {size}", details=f"{'o' * size} {handle} {'o' * (size % 100)} zebra {'o' * 400}")
        claude.log("learning", f"Memo {size}", details=f"okapi {'o' * size} {handle} {'o' * 400}")

    def parts_shown_to(app):
        said = " ".join(
            app.call("search", query=f"{word} {size}").text for size in range(0, 320, 5) for word in ("zebra", "okapi")
        )
        return [part in said.replace(handle, "") for part in (handle[:5], handle[-5:])]

    assert (parts_shown_to(claude), parts_shown_to(cloud())) == ([True, True], [False, False])


@pytest.mark.both_engines
@pytest.mark.long
def test_an_edit_from_elsewhere_keeps_the_handle_that_it_was_not_shown(outside, cloud, claude):
    claude.log("learning", f"The inbox is at {outside.public}", details=f"Open {outside.public}/review/")
    app = cloud()
    shown = app.memory("get", "learning 1")["record"]

    app.memory("update", "learning 1", summary=shown["summary"], details=shown["details"] + " daily")

    assert [*Record.objects.values_list("summary", "details")] == [
        (f"The inbox is at {outside.public}", f"Open {outside.public}/review/ daily")
    ]


@pytest.mark.long
def test_a_write_that_is_sent_again_in_a_new_session_is_saved_once(outside, cloud):
    token, write = outside.sign_in()["access_token"], {"project": "Atlas", "kind": "change", "summary": "Moved it"}

    first, again = (cloud(token=token).call("log_work", **write) for _ in range(2))

    assert (again["already_saved"], again["receipt"], Record.objects.count()) == (True, first["receipt"], 1)
    assert "already_saved" not in cloud().call("log_work", **write).data


@pytest.mark.long
def test_a_large_request_and_answer_pass_whole(cloud):
    app, details = cloud(), "".join(f"{number}: 地図のタイル\n" for number in range(550))

    app.log("learning", "Notes", details=details)

    assert app.memory("get", "learning 1")["record"]["details"] == details


@pytest.mark.slow
def test_the_relay_learns_the_name_only_once_the_owner_has_set_one(enrolled, relay, store):
    def name():
        return relay.computer.sql("SELECT name FROM relay_device")[0][0]

    assert name() == ""
    command("name", "Office laptop")
    eventually(lambda: name() == "Office laptop", "the name")
    command("name", "--reset")
    eventually(lambda: name() == "", "the name to go")


@pytest.mark.long
def test_disabling_closes_the_way_in_and_enabling_opens_it_again(outside, claude):
    pair_a_phone(outside.public)
    claude.suggest("todo", "Ship")
    assert "paired phone" in claude.brief()

    command("relay", "disable")
    assert "paired phone" not in claude.brief()
    assert json.loads(command("relay", "status", "--json").out)["tunnel"] == "off"
    with pytest.raises(httpx2.TransportError):
        outside.knock(outside.public, "")

    assert "connected" in command("relay", "enable").out
    assert outside.knock(outside.public, "").status_code == 401
