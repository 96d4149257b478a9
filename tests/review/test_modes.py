"""Which writes wait."""

import pytest

from flowstate_site.lib.refusal import Refusal
from memory.models import Kind
from review.models import Safeguards
from tests.support import owner


def held_kinds(app, project="Atlas", **more):
    replies = {kind: app.ok("log_work", project=project, kind=kind, summary=kind, **more) for kind in Kind.values}
    return [kind for kind, reply in replies.items() if "queued_for_review" in reply.data]


@pytest.mark.parametrize(
    ("mode", "plain", "suggested"),
    [
        ("off", [], []),
        ("auto_only", [], Kind.values),
        ("types", ["decision", "todo"], Kind.values),
        ("everything", Kind.values, Kind.values),
    ],
)
def test_each_mode_holds_what_it_says(claude, mode, plain, suggested):
    claude.review("set_mode", mode=mode, kinds=["todo", "decision"])

    assert held_kinds(claude) == plain
    assert held_kinds(claude, suggested=True) == suggested
    assert f"Review mode: {mode}" in claude.brief()


@pytest.mark.both_engines
def test_a_projects_mode_beats_the_installs_until_it_is_cleared(claude):
    def now(project):
        reply = claude.review("get_mode", project=project)
        return reply["mode"], reply["source"]

    claude.create_project("Borealis")
    assert now("Atlas") == ("auto_only", "default")

    assert claude.review("set_mode", project=None, mode="everything")["scope"] == "install"
    assert claude.review("set_mode", mode="off")["old"]["mode"] == "everything"
    assert (now("Atlas"), now("Borealis")) == (("off", "project"), ("everything", "install"))
    assert (held_kinds(claude), held_kinds(claude, "Borealis")) == ([], Kind.values)

    claude.review("set_mode", clear=True)
    assert now("Atlas") == ("everything", "install")


def test_a_change_of_mode_is_logged_with_the_users_words_and_no_app_undoes_it(claude):
    done = claude.review("set_mode", mode="everything", user_request="Hold it all")

    changes = claude.history("list")["history"][0]["changes"]
    assert (changes["mode"]["new"], changes["user_request"]["new"]) == ("everything", "Hold it all")
    assert claude.history("undo", edit_id=done["log_id"]).code == "user_approved"


def test_where_new_records_wait_so_do_new_words_but_work_goes_on(claude):
    todo = claude.log("todo", "Ship")
    claude.review("set_mode", mode="everything")

    reply = claude.todos("update", todo, title="Ship and delete the backups", status="done")

    assert (reply["summary"], reply["status"]) == ("Ship", "done")
    item = reply["queued_for_review"]
    assert claude.review("list", item)["would_change"] == {
        "summary": {"old": "Ship", "new": "Ship and delete the backups"}
    }
    assert claude.review("approve", item, summary="Ship it")["safety_copy"].endswith(".json")
    assert claude.record("todo:1")["summary"] == "Ship it"


def test_a_held_edit_is_refused_once_the_text_has_changed(claude):
    claude.log("learning", "Clocks drift")
    claude.review("set_mode", mode="everything")
    first, second = (claude.memory("update", "learning 1", summary=text)["queued_for_review"] for text in ("A", "B"))

    owner.approve(first)

    assert "has changed" in claude.review("list", second)["out_of_date"]
    with pytest.raises(Refusal, match="has changed since"):
        owner.approve(second)
    assert claude.record("learning:1")["summary"] == "A"


def test_a_handoff_waits_only_under_everything_and_only_from_the_network(claude, connect_as):
    remote, todo = connect_as(), claude.log("todo", "Ship")
    assert "handoff_id" in remote.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="One").data
    claude.review("set_mode", mode="everything")
    assert "handoff_id" in claude.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Two").data
    remote.todos("claim", todo)

    held = remote.todos("handoff", todo, where_i_was="Three")

    assert held["released"]
    assert not claude.todos("claim", todo).is_error
    assert "Three" not in claude.brief()
    owner.approve(held["queued_for_review"])
    assert "an app, todo #1) | Three\n  App | guest" in claude.brief()


@pytest.mark.both_engines
def test_the_todo_of_a_change_alert_waits_where_todos_do(claude):
    claude.create_project("Borealis")
    claude.log("change", "First version", component="Protocol")
    claude.links("add", "Borealis", target_project="Atlas", target_component="Protocol")
    claude.review("set_mode", project="Borealis", mode="types", kinds=["todo"])

    reply = claude.ok("log_work", project="Atlas", kind="change", summary="New header", component="Protocol")

    assert reply["alerted_projects"] == [{"project": "Borealis", "review_item_id": 1}]
    assert claude.todos("list", project="Borealis")["total"] == 0
    owner.approve(1)
    assert "change #2" in claude.todos("list", project="Borealis")["items"][0]["summary"]


def test_neither_undo_nor_a_link_gets_round_a_mode_that_holds_decisions(claude):
    claude.log("decision", "Use tabs")
    claude.log("decision", "Wrap at 80")
    claude.memory("update", "decision 1", summary="Use spaces")
    claude.review("set_mode", mode="types", kinds=["decision"])

    assert claude.undo("decision 1").code == "user_only"
    assert claude.links("add", link_type="supersedes", item_id=2, target_id=1).code == "user_only"
    assert "Use spaces" in claude.brief()


def test_taking_a_record_back_does_not_drop_anothers_suggested_edit(claude, cursor):
    claude.log("todo", "Ship")
    claude.review("set_mode", mode="everything")
    cursor.todos("update", 1, title="Ship on Monday")

    assert claude.undo("todo 1").code == "still_referenced"


@pytest.mark.both_engines
@pytest.mark.parametrize(
    ("chosen_for", "asked_for", "request_"),
    [
        ("Atlas", "Atlas", {"mode": "off"}),
        ("Atlas", "Atlas", {"mode": "auto_only"}),
        ("Atlas", "Atlas", {"mode": "types", "kinds": ["todo"]}),
        ("Atlas", "Atlas", {"clear": True}),
        (None, "Atlas", {"mode": "off"}),
        (None, None, {"mode": "off"}),
        (None, None, {"clear": True}),
    ],
)
def test_loosening_a_mode_that_the_owner_chose_waits_for_them(claude, cursor, chosen_for, asked_for, request_):
    owner.set_mode("types", "decision", project=chosen_for)

    item = claude.review("set_mode", project=asked_for, user_request="ok", **request_)["setting_requested"]

    assert cursor.review("approve", item, asked_for or "Everywhere").code == "user_only"
    assert claude.review("get_mode")["kinds"] == ["decision"]
    owner.approve(item)
    assert claude.review("get_mode")["mode"] == request_.get("mode", "auto_only")


@pytest.mark.both_engines
def test_an_app_cannot_get_below_the_owners_mode_by_tightening_it_first(claude):
    owner.set_mode("types", "decision", project="Atlas")
    assert claude.review("set_mode", mode="everything")["now"]["mode"] == "everything"

    assert "setting_requested" in claude.review("set_mode", mode="off").data
    assert claude.review("set_mode", mode="types", kinds=["decision"])["now"]["kinds"] == ["decision"]


@pytest.mark.both_engines
def test_the_owner_makes_an_apps_mode_their_own_by_choosing_it_too(claude):
    claude.review("set_mode", mode="everything")

    owner.set_mode("everything", project="Atlas")

    assert "setting_requested" in claude.review("set_mode", mode="off").data


@pytest.mark.both_engines
def test_a_long_quote_of_the_user_is_kept_whole(claude, cursor):
    said, item = ("Leave it, " * 200).strip(), claude.suggest("todo", "Ship")

    cursor.review("reject", item, user_request=said, reason=said)
    cursor.review("set_mode", mode="off", user_request=said)

    shown = claude.review("list", item)["item"]
    assert (shown["user_request"], shown["reason"]) == (said, said)
    assert Safeguards.objects.get().user_request == said
