"""Every kind of item, by every route, under every setting. The expected answers are the table in the manual."""

import re
from dataclasses import replace

import pytest
from django.db import transaction

from flowstate_site.lib.refusal import Refusal
from identity.actor import IdentifiedBy
from memory.models import Kind, Record, Revision, RowChange
from memory.work import outdated
from review import decisions, queue, summaries
from review.kinds import outdated as outdated_items
from review.kinds import settings as setting_items
from review.kinds.base import Choice
from review.merging import asking, merge
from review.models import Item, Mode, Route
from review.models.items import KIND_LABELS
from review.policy import Decider
from tests.support import owner
from tests.support.clock import later
from tests.support.environment import ROOT

ROUTES = [route for route in Route if route != Route.AUTOMATIC]
SUMMARY_RECORD = "summary_record"


def documented():
    """For each route, the kinds that it may decide."""
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    head, _, *rows = re.search(r"^\| Kind \|.*?\n\n", manual, re.M | re.S)[0].strip().splitlines()
    routes = re.findall(r"`(\w+)`", head)
    table, listed = {route: set() for route in routes}, set()
    for row in rows:
        names, *cells = row.strip("|").split("|")
        named = set(re.findall(r"`(\w+)`", names)) or {SUMMARY_RECORD}
        listed |= named
        for route, cell in zip(routes, cells, strict=True):
            table[route] |= named if cell.strip() == "yes" else set()
    assert (routes, listed) == (ROUTES, {*KIND_LABELS, SUMMARY_RECORD})
    return table


def edit_here_and_elsewhere(app, todo):
    """Edit the todo, and merge a second edit as from a memory that had only seen it made."""
    app.todos("update", todo, title="Edited here")
    made, edited = RowChange.objects.about("todo", todo).select_related("change__author").order_by("pk")
    change = edited.change
    change.pk, change.code = None, "e15e3e2e0000"
    edited.pk, edited.follows, edited.after["summary"] = None, [made.change.code], "Edited elsewhere"
    with transaction.atomic():
        merge.merge([merge.Arrival(change, [edited])])
        asking.ask()


@pytest.fixture
def one_of_each(claude, connect, connect_as):
    """The id of a waiting item of every kind, none of which depends on another."""
    codex = connect("codex")
    codex.log("learning", "From a session")
    codex.close()
    for summary in (
        "Tabs",
        "Spaces",
        "Use Postgres for the job queue",
        "Use Redis for the job queue",
        "Cache map tiles",
        "Do not cache map tiles",
    ):
        claude.log("decision", summary)
    claude.links("flag_conflict", item_id=1, target_id=2, topic="indents")
    claude.undo(f"link {claude.links('add', link_type='supersedes', item_id=6, target_id=5)['link']['id']}")
    for summary in ("Write the release notes", "Write the release notes!", "Delete me", "Reword me", "Confirm me"):
        claude.log("todo", summary)
    claude.ok("manage_memory", action="cleanup", project="Atlas")
    claude.ok("manage_memory", action="import", project="Atlas", text="Brought along")
    claude.memory("set_source", "todo 5", source="user_stated")
    claude.rules("add", rule="Never force-push")
    queue.put(setting_items.offer_cards("phone"), actor=owner.OWNER)
    own = owner.log("decision", "Keep customer data in the EU")
    claude.links("add", link_type="supersedes", item_id=claude.log("decision", "Host in Ohio"), target_id=own)
    with later(days=-100):
        old = Record.objects.filter(kind="learning", number=owner.log("learning", "Spikes need no tests"))
    old.update(revision=Revision.objects.create(project_id=1, branch="spike", commit="a" * 40, is_merged=False))
    queue.put(outdated_items.request(outdated.Finding(old.get(), "unmerged", "It is old.")), actor=owner.OWNER)
    edit_here_and_elsewhere(claude, claude.log("todo", "Edit me twice"))
    claude.review("set_mode", mode="everything")
    for kind in Kind.values:
        claude.suggest(kind, f"Suggested {kind}")
    claude.todos("update", 4, title="Reworded")
    connect_as().ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Halfway")
    owner.set_approvals(True)
    claude.memory("delete", "todo 3")
    claude.review("set_mode", mode="off")
    items = dict(Item.objects.pending().order_by("pk").values_list("kind", "pk"))
    assert (sorted(items), len(owner.waiting())) == (sorted(KIND_LABELS), len(items))
    return items


def in_the_chat(items, verb, connect, user):
    app = connect("cursor")
    for item in Item.objects.filter(pk__in=items.values()):
        keep = "a" if verb == "approve" and item.conflict_id else ""
        assert app.review(verb, item.pk, item.project.name, keep=keep).code in (None, "user_only")


def in_dialogs(items, verb, connect, user):
    form = {"approve": True, "keep": "a"} if verb == "approve" else {"approve": False}
    connect("cursor", user=user(*[form] * len(items))).review("walk", project=None)


def in_a_terminal(items, verb, connect, user):
    keep = ["--keep", "a"] if verb == "approve" else []
    owner.run(verb, *items.values(), *keep, typing=["y"] * len(items))


def decider(route):
    is_proved = route not in (Route.CHAT, Route.LINK)
    actor = owner.OWNER if is_proved else replace(owner.OWNER, identified_by=IdentifiedBy.SELF_REPORTED)
    return Decider(actor, route, user_request="Go ahead please")


def is_allowed(act, *arguments):
    try:
        act(*arguments)
    except Refusal as refusal:
        if refusal.code != "user_only":
            raise
        return False
    return True


DOORS = {Route.CHAT: in_the_chat, Route.POPUP: in_dialogs, Route.TERMINAL: in_a_terminal}


@pytest.mark.long
@pytest.mark.parametrize(("verb", "status"), [("approve", "approved"), ("reject", "rejected")])
@pytest.mark.parametrize("approvals", [True, False], ids=["approvals on", "approvals off"])
@pytest.mark.parametrize("route", ROUTES)
def test_each_route_decides_exactly_the_kinds_that_the_manual_says(
    one_of_each, connect, user, route, approvals, verb, status
):
    owner.set_approvals(approvals)
    summary = Item.objects.get(pk=one_of_each["session_summary"])
    allowed = is_allowed(summaries.decide_record, summary, "learning:1", summaries.Verb.KEEP, decider(route))

    if route in DOORS:
        DOORS[route](one_of_each, verb, connect, user)
    else:
        for item in Item.objects.filter(pk__in=one_of_each.values()):
            is_allowed(getattr(decisions, verb), item, decider(route), Choice(keep="a") if verb == "approve" else "")

    decided = Item.objects.filter(pk__in=one_of_each.values()).exclude(status="pending")
    assert {item.kind for item in decided} | ({SUMMARY_RECORD} if allowed else set()) == documented()[route]
    assert {(item.status, item.route) for item in decided} == {(status, route)}


@pytest.mark.long
@pytest.mark.parametrize("mode", Mode.values)
def test_no_review_mode_opens_a_route(one_of_each, claude, connect, mode):
    owner.set_approvals(False)
    assert claude.review("set_mode", mode=mode, kinds=["todo"])["now"]["mode"] == mode

    in_the_chat(one_of_each, "approve", connect, None)

    assert set(Item.objects.filter(route=Route.CHAT).values_list("kind", flat=True)) == documented()[Route.CHAT]


@pytest.mark.parametrize("route", [Route.POPUP, Route.CARD, Route.PAGE, Route.TERMINAL])
def test_an_app_cannot_claim_one_of_the_owners_routes(claude, route):
    item = Item.objects.get(pk=claude.suggest("todo", "Ship"))

    assert not is_allowed(decisions.approve, item, replace(decider(Route.CHAT), route=route))
