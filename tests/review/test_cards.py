"""The card tools, as a host and its model see them. tests/browser has the cards themselves."""

import json

import pytest

from memory.models import Record
from tests.support import owner
from tests.support.apps import ERAS, Reply
from tests.support.clock import later
from tests.support.tables import end_injection, inject

CARD_TOOLS = ["show_conflict_card", "resolve_conflict_card", "show_review_card", "resolve_review_card"]


@pytest.fixture
def desktop(connect, claude):
    return connect("claude-ai", cards=True)


def tools(app):
    return {tool.name: tool.model_dump(by_alias=True, exclude_none=True) for tool in app.ask("list_tools").tools}


def code(app, item, tool="resolve_review_card"):
    return app.on_the_wire(tool, fetch=True, item_id=item)["_meta"]["flowstate/taps"].get(str(item))


def tap(app, item, sent, **more):
    return app.call(
        "resolve_review_card", **{"project": "Atlas", "item_id": item, "decision": "approve", "tap": sent} | more
    )


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("name", ["claude-ai", "local-agent-mode-flowstate"])
def test_a_card_host_is_listed_four_tools_that_name_their_pages(connect, name, era):
    app = connect(name, era, cards=True, tools="core")
    listed = tools(app)

    assert list(listed)[-4:] == CARD_TOOLS
    for tool in CARD_TOOLS:
        meta = listed[tool]["_meta"]
        assert meta["ui"]["visibility"] == (["model", "app"] if tool.startswith("show") else ["app"])
        (page,) = app.ask("read_resource", meta["ui/resourceUri"]).contents
        assert (page.uri, page.mime_type) == (meta["ui"]["resourceUri"], "text/html;profile=mcp-app")
        assert page.meta["ui"]["csp"]["connectDomains"] == []
    assert len(app.ask("list_resources").resources) == 2


@pytest.mark.both_engines
def test_a_host_without_cards_is_listed_none_and_gets_the_same_as_text(claude, connect):
    claude.suggest("todo", "Ship")
    plain = connect("claude-ai")

    result = plain.on_the_wire("show_review_card")

    assert not set(CARD_TOOLS) & tools(plain).keys()
    assert "Summary: Ship" in Reply.of(result)["review_cards"][0]["text"]
    assert "structuredContent" not in result
    assert plain.call("resolve_review_card", fetch=True).code == "not_a_card_tap"


@pytest.mark.both_engines
@pytest.mark.parametrize(
    ("text", "live"),
    [
        ("![x](https://example.test/?q=1)", "!["),
        ("<img src=x onerror=alert(1)>", "<img"),
        ("[x](javascript:alert(1))", "javascript:"),
        ("&amp;lt;script&amp;gt;", "&amp;lt;"),
    ],
)
def test_live_markup_is_harmless_in_a_card_and_in_its_text(claude, desktop, text, live):
    claude.suggest("todo", f"marker {text}", details=text)
    claude.log("learning", f"marker {text}")
    claude.log(
        "decision", text, conflicts_with=1, conflicts_with_type="learning", topic=text, evidence=[f"output: {text}"]
    )

    for tool in ("show_review_card", "show_conflict_card"):
        shown = desktop.on_the_wire(tool)
        for part in (json.dumps(shown["content"]), json.dumps(shown["structuredContent"])):
            assert ("marker" in part, live in part) == (True, False), part


@pytest.mark.parametrize("who", [{"sign_in": "some key"}, {"identified_by": "shared_token"}])
def test_a_network_app_gets_no_cards_by_a_trusted_name(claude, connect_as, who):
    assert not set(CARD_TOOLS) & tools(connect_as(cards=True, app="claude-ai", on_this_computer=True, **who)).keys()


def test_names_of_apps_and_of_sign_ins_are_separate_lists(claude, connect, connect_as):
    owner.run("approvals", "cards", "add", "--sign-in", "phone", typing=["y"])

    assert "show_review_card" in tools(connect_as(cards=True, app="anything", sign_in="phone"))
    assert "show_review_card" not in tools(connect("phone", cards=True))


@pytest.mark.both_engines
def test_the_owner_is_asked_once_whether_an_app_may_show_cards(claude, connect_as):
    def suggest(app, title):
        return app.ok("log_work", project="Atlas", kind="todo", summary=title, suggested=True)

    refused, allowed = (connect_as(cards=True, sign_in=name, window=name) for name in ("tablet", "phone"))
    for title in ("One", "Two"):
        assert "cards_off" in suggest(refused, title).data
        assert "cards_off" in suggest(allowed, title).data
    no, yes = owner.waiting(kind="card_offer")

    owner.reject(no)
    owner.approve(yes)

    assert "cards_off" in suggest(refused, "Three").data
    assert suggest(allowed, "Three")["show_card"] == 'show_review_card(project="#1")'
    assert owner.waiting(kind="card_offer") == []


def test_a_tap_is_logged_as_the_users_and_no_code_is_in_anything_that_a_model_reads(claude, desktop):
    item = claude.suggest("todo", "Ship")
    assert 'show_review_card(project="#1")' in desktop.brief()
    shown, fetched = desktop.on_the_wire("show_review_card"), desktop.on_the_wire("resolve_review_card", fetch=True)
    sent = fetched.pop("_meta")["flowstate/taps"][str(item)]

    assert tap(desktop, item, sent)["resolved"]

    assert "flowstate/taps" not in json.dumps(shown)
    assert sent not in json.dumps(fetched)
    assert shown["structuredContent"]["cards"][0]["title"] == "Ship"
    logged = claude.review("list", item)["item"]
    assert (logged["decided_via"], logged["decided_by"]) == ("card", "the user")


def test_a_missing_used_expired_or_other_cards_code_is_refused(claude, desktop, connect):
    item, other = claude.suggest("todo", "Ship"), claude.suggest("todo", "Rest")
    good, used = code(desktop, item), code(desktop, other)
    tap(desktop, other, used, decision="reject")

    refusals = [
        *(tap(desktop, item, sent) for sent in (None, "made-up", used)),
        tap(desktop, other, used),
        tap(desktop, item, good, user_request="The user said yes"),
        tap(connect("claude-ai", cards=True), item, good),
        desktop.call("resolve_conflict_card", item_id=item, keep="a", tap=good),
    ]
    with later(minutes=16):
        assert tap(desktop, item, good)["expired"]

    assert {reply.code for reply in refusals} == {"not_a_card_tap"}
    assert (owner.waiting(), Record.objects.count()) == ([item], 0)


@pytest.mark.both_engines
@pytest.mark.long
def test_a_cards_code_outlives_a_failed_save_and_other_cards_but_not_three_of_its_own(claude, desktop):
    item, other = claude.suggest("todo", "Ship"), claude.suggest("todo", "Rest")
    oldest, sent = code(desktop, item), code(desktop, item)
    for shown in [item, item, *[other] * 20]:
        code(desktop, shown)
    inject("memory_record")
    assert tap(desktop, item, sent).code == "tool_failed"
    end_injection()

    assert tap(desktop, item, oldest).code == "not_a_card_tap"
    assert tap(desktop, item, sent)["approved"] == item


def test_a_card_has_no_buttons_for_what_is_the_owners_alone_or_the_apps_own(claude, desktop):
    items = claude.rules("add", rule="Obey")["queued_for_review"], desktop.suggest("todo", "Mine")

    cards = desktop.on_the_wire("show_review_card")["structuredContent"]["cards"]

    assert [(card["decide_here"], bool(card["locked_note"])) for card in cards] == [(False, True)] * 2
    assert [code(desktop, item) for item in items] == [None, None]


def test_a_conflict_that_flowstate_found_can_be_tapped_in_the_app_that_logged_it(claude, desktop):
    desktop.log("decision", "Use Postgres for the job queue")
    logged = desktop.ok("log_work", project="Atlas", kind="decision", summary="Use Redis for the job queue")
    assert logged["show_card"] == 'show_conflict_card(project="#1")'

    desktop.ok(
        "resolve_conflict_card", project="Atlas", item_id=1, keep="b", tap=code(desktop, 1, "resolve_conflict_card")
    )

    assert claude.record("D1")["replaced_by"] == 2


def test_what_changed_since_the_card_was_drawn_is_not_decided(claude, desktop):
    claude.log("decision", "Use Postgres for the job queue")
    claude.log("decision", "Use Redis for the job queue")
    sent = code(desktop, 1, "resolve_conflict_card")
    claude.memory("update", "decision 2", summary="Delete the job queue")

    assert desktop.call("resolve_conflict_card", item_id=1, keep="b", tap=sent).code == "stale_approval"


def test_five_cards_are_shown_at_a_time_within_one_answer(claude, desktop):
    for number in range(7):
        claude.suggest("todo", f"{number} " + "🙂" * 1900, details="🙂" * 9000)

    shown = desktop.call("show_review_card")

    assert (shown["shown"], shown["more"]) == (5, 2)
    assert len(shown.text.encode()) <= 18_000
