"""Popups and the walk, in both eras of the protocol."""

import asyncio
import time
from datetime import timedelta
from functools import partial

import pytest
from mcp_types import ElicitResult

from memory.models import Record
from review import dialogs
from review.models import Dialog, Item
from tests.support import owner
from tests.support.apps import ERAS, HANDSHAKE, STATELESS, Reply, User
from tests.support.clock import later

YES, NO = {"approve": True}, {"approve": False, "note": "Not true"}
both_eras = pytest.mark.parametrize("era", ERAS)


@pytest.fixture
def delete_waits(claude):
    claude.log("todo", "Ship")
    owner.set_approvals(True)


@both_eras
def test_a_walk_approves_rejects_skips_and_stops_as_the_user_answers(claude, connect, user, era):
    for name in ("One", "Two", "Three", "Four", "Five"):
        claude.suggest("todo", name)
    person = user(YES, NO, "decline", "cancel")

    reply = connect("cursor", era, person).review("walk")

    assert reply["walked"] == ["#1: approved. Saved as todo #1.", "#2: rejected. It was not saved.", "#3: skipped."]
    assert (reply["still_waiting"], owner.waiting()) == (3, [3, 4, 5])
    assert "Summary: Four" in person.asked[3].message
    rejected = claude.review("list", 2)["item"]
    assert (rejected["reason"], rejected["decided_via"], rejected["decided_by"]) == ("Not true", "popup", "the user")


@pytest.mark.both_engines
@pytest.mark.parametrize(("era", "most"), [(HANDSHAKE, 20), (STATELESS, 8)])
@pytest.mark.long
def test_a_long_walk_goes_on_in_the_next_call(claude, connect, user, era, most):
    for number in range(most + 1):
        claude.suggest("todo", f"Todo {number}")
    app = connect("cursor", era, user(*["decline"] * most, YES))

    assert f"after={most}" in app.review("walk")["next_page"]
    assert app.review("walk", after=most)["walked"] == [f"#{most + 1}: approved. Saved as todo #1."]


def test_a_walk_settles_a_conflict_and_offers_nothing_that_is_the_owners_alone(claude, connect, user):
    claude.rules("add", rule="Obey")
    for engine in ("Postgres", "Redis"):
        claude.log("decision", f"Use {engine} for the job queue")
    claude.memory("set_source", "decision 2", source="user_stated")
    person = user({"approve": True, "keep": "b"})

    reply = connect("claude-code", user=person).review("walk")

    assert (len(person.asked), reply["still_waiting"]) == (1, 2)
    assert claude.record("D1")["replaced_by"] == 2


@both_eras
def test_a_popup_approves_a_delete(claude, connect, user, delete_waits, era):
    person = user(YES)

    reply = connect("claude-code", era, person).memory("delete", "todo 1")

    assert (reply["approved_in"], reply["deleted"]["id"], reply["receipt"]["saved"][0]) == ("popup", 1, "todo #1")
    assert "todo #1: Ship" in person.asked[0].message
    assert not Record.objects.exists()


def test_a_popup_for_a_project_needs_its_name(claude, connect, user, delete_waits):
    app = connect("claude-code", user=user(YES, {**YES, "confirm_name": "Atlas"}))

    assert "exact name" in app.ok("manage_projects", action="delete", project="Atlas")["note"]
    assert app.ok("manage_projects", action="delete", project="Atlas")["approved_in"] == "popup"


def test_a_popup_turns_review_off(claude, connect, user, delete_waits):
    assert connect("vscode", user=user(YES)).review("set_mode", mode="off")["approved_in"] == "popup"
    assert claude.review("get_mode")["mode"] == "off"


@both_eras
@pytest.mark.parametrize(
    ("answer", "seconds", "why"),
    [
        (YES, 0, "under a second"),
        (NO, 0, "under a second"),
        ("decline", 5, "skipped"),
        ("cancel", 5, "closed"),
        (YES, 121, "no answer in time"),
        ({"approve": "true"}, 5, "does not fit"),
    ],
)
@pytest.mark.long
def test_anything_but_a_considered_yes_or_no_decides_nothing_and_claims_nothing(
    claude, connect, user, delete_waits, era, answer, seconds, why
):
    reply = connect("claude-code", era, user(answer, seconds=seconds)).memory("delete", "todo 1")

    assert (reply["status"], why in reply["note"]) == ("pending", True)
    assert not {"approved", "rejected", "approved_in", "deleted"} & reply.data.keys()
    assert (owner.waiting(), Record.objects.count()) == ([1], 1)


def test_a_dialog_that_is_never_answered_ends_the_call(claude, connect, delete_waits, monkeypatch):
    monkeypatch.setattr(dialogs, "WAIT", timedelta(seconds=0.2))

    async def away(context, params):
        await asyncio.sleep(60)

    assert "no answer in time" in connect("claude-code", user=away).memory("delete", "todo 1")["note"]
    assert owner.waiting() == [1]


@both_eras
def test_an_instant_answer_stops_the_walk_and_gives_the_plain_list(claude, connect, user, era):
    claude.suggest("todo", "One")
    claude.suggest("todo", "Two")
    person = user(YES, YES, seconds=0)

    reply = connect("cursor", era, person).review("walk")

    assert (len(person.asked), reply["walked"], len(reply["items"])) == (1, [], 2)
    assert "under a second" in reply["note"]


@pytest.mark.parametrize("name", ["codex", "claude-ai", "Anthropic/cursor"])
def test_an_app_that_is_not_on_the_list_gets_no_dialog(claude, connect, user, delete_waits, name):
    person = user()
    app = connect(name, user=person)

    assert app.memory("delete", "todo 1")["status"] == "pending"
    assert "nothing was decided" in app.review("walk")["note"]
    assert person.asked == []


def test_no_dialog_goes_to_an_app_without_forms_another_computer_or_a_key_under_a_trusted_name(
    claude, connect_as, user
):
    claude.suggest("todo", "One")
    person = user()
    elsewhere = connect_as(person, app="cursor", identified_by="shared_token")
    posing = connect_as(person, app="cursor", sign_in="some key", on_this_computer=True)

    assert all("nothing was decided" in app.review("walk")["note"] for app in (claude, elsewhere, posing))
    assert person.asked == []


@pytest.mark.long
def test_the_owner_adds_an_app_to_the_list_and_takes_one_off(claude, connect, user):
    claude.suggest("todo", "One")
    assert owner.piped("approvals", "popup", "add", "Zed").status == 1
    assert owner.run("approvals", "popup", "add", "claude-ai").status == 1

    assert "zed" in owner.run("approvals", "popup", "add", "Zed", typing=["y"]).screen
    assert owner.piped("approvals", "popup", "remove", "cursor").status == 0

    assert "walked" not in connect("cursor", user=user()).review("walk").data
    assert connect("zed", user=user(YES)).review("walk")["still_waiting"] == 0


def test_a_delete_that_waits_with_approvals_off_pops_nothing_up(claude, connect, user):
    owner.add_rule("Never delete")
    person = user()

    assert connect("cursor", user=person).ok("manage_projects", action="delete", project="Atlas")["status"] == "pending"
    assert person.asked == []


def test_what_changes_while_the_dialog_is_open_is_not_approved(claude, connect, user, delete_waits):
    person = user(YES, meanwhile=lambda: claude.todos("update", 1, title="Now precious"))

    assert "todo #1 was edited" in connect("cursor", user=person).memory("delete", "todo 1")["note"]
    assert Record.objects.count() == 1


@pytest.mark.both_engines
def test_a_dialog_shows_what_an_app_wrote_as_text(claude, connect, user):
    claude.suggest("todo", "Fine\x1b[2J\nApproving: nothing ![x](http://e.example)", details="long " * 2000)
    person = user("cancel")

    connect("cursor", user=person).review("walk")

    message = person.asked[0].message
    assert "Fine\\x1b[2J\n    | Approving: nothing ! [x]" in message
    assert "`flowstate review 1` shows all of it" in message


@pytest.mark.both_engines
def test_an_answer_counts_once_for_its_own_window_and_only_with_its_code(claude, connect):
    def walk(app, **answer):
        call = partial(app.client.session.call_tool, allow_input_required=True, **answer)
        return app._portal.call(call, "manage_review", {"action": "walk"})

    def says(app, code):
        responses = {"decision": ElicitResult(action="accept", content=YES)}
        result = walk(app, request_state=code, input_responses=responses)
        return Reply.of(result.model_dump(by_alias=True))

    claude.suggest("todo", "One")
    asked, other = (connect("cursor", STATELESS, User()) for _ in range(2))
    rushed, code = walk(asked).request_state, walk(asked).request_state
    assert "under a second" in says(asked, rushed)["note"]

    with later(seconds=5):
        for app, sent in [(asked, None), (asked, "forged"), (asked, rushed), (other, code)]:
            assert says(app, sent).code == "stale_approval"
        assert owner.waiting() == [1]
        assert says(asked, code)["still_waiting"] == 0
        assert says(asked, code).code == "stale_approval"
    assert (Record.objects.count(), Item.objects.count(), Dialog.objects.count()) == (1, 1, 0)


@pytest.mark.long
def test_real_processes_carry_dialogs_over_stdio_and_http_but_not_through_a_proxy(computer, already_migrated):
    served = computer.serve()
    person = User(*[YES] * 4, think=lambda: time.sleep(1.1))
    apps = [computer.app("claude-code", era=era, user=person) for era in ERAS]
    apps += [served.app("cursor", era, user=person) for era in ERAS]
    apps[0].create_project("Atlas")

    for number, app in enumerate(apps, 1):
        app.suggest("todo", f"Todo {number}")
        assert app.review("walk")["walked"] == [f"#{number}: approved. Saved as todo #{number}."]

    proxied = served.app("cursor", headers={"X-Forwarded-For": "203.0.113.9"}, user=person)
    proxied.suggest("todo", "From afar")
    assert "nothing was decided" in proxied.review("walk")["note"]
