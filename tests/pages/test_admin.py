import re

import pytest
from django.apps import apps
from django.contrib.admin.models import LogEntry

from identity import signin
from identity.models import SignInLink
from memory.journal import repeats
from memory.models import Change, Component, Method, Project, RecentWrite, Record, RowChange, Rule
from relay.admin import site
from review import cards, demo, dialogs
from review.admin.base import JournaledAdmin
from review.descriptions import Description
from review.models import Dialog, Item, Tap
from tests.pages.conftest import value_of
from tests.support import owner
from tests.support.tables import journaled

OURS = [model for model in apps.get_models() if model._meta.app_label in ("identity", "memory", "review", "relay")]


def address(model, *rest):
    return "/".join(["/admin", model._meta.app_label, model._meta.model_name, *map(str, rest), ""])


@pytest.mark.both_engines
@pytest.mark.long
def test_every_model_has_a_list_that_searches_and_a_page_and_none_shows_a_hash(me):
    demo.fill()
    item = Item.objects.first()
    signin.make_link(for_terminal=True)
    dialogs.ask(item, demo.projects.CLAUDE)
    cards.issue_code(Description.for_item(item, demo.projects.CLAUDE), demo.projects.CLAUDE)
    repeats.remember("f" * 64, owner.approve(2).receipt)
    shown = me.read("/admin/") + me.read(
        address(RowChange, RowChange.objects.filter(model="review.item")[1].pk, "change")
    )

    for model in OURS:
        assert site.is_registered(model), model
        shown += me.read(address(model)) + me.read(address(model), q="a")
        if (row := model._default_manager.last()) and not site.get_model_admin(model).is_list_only:
            shown += me.read(address(model, row.pk, "change")) + me.read(address(model, row.pk, "history"))

    assert all(model.objects.exists() for model in (SignInLink, Dialog, Tap, RecentWrite))
    assert "Trailhead" in shown
    assert not re.search(r"\b[0-9a-f]{24,}\b", re.sub(r'name="(csrfmiddlewaretoken|seen)" value="[^"]*"', "", shown))


@pytest.mark.both_engines
def test_an_edit_goes_through_the_journal_and_the_search_index_and_leaves_no_other_copy(me, claude):
    claude.log("todo", "Ship")
    form = {"summary": "Sail", "details": "", "status": "pending", "priority": 3}
    form |= {"initial-summary": "Ship", "initial-details": "", "initial-status": "pending", "initial-priority": 3}
    claude.todos("update", 1, status="done")

    me.send(address(Record, 1, "change"), **form)

    edit = claude.history("list", "todo 1")["history"][0]
    assert edit["changes"] == {"summary": {"old": "Ship", "new": "Sail"}, "source": {"old": "", "new": "user_stated"}}
    assert edit["identity_source"] == "owner"
    assert (claude.find("sail"), claude.record("todo:1")["status"]) == (["Sail"], "done")
    assert not LogEntry.objects.exists()


@pytest.mark.both_engines
@pytest.mark.parametrize(("name", "message"), [("atlas", "already called"), ("password=" + "hunter2", "a secret")])
def test_a_refusal_stands_beside_the_form(me, claude, name, message):
    page = me.send(address(Project, "add"), name=name)

    assert (message in page, value_of(page, "name"), Project.objects.count()) == (True, name, 1)


@pytest.mark.both_engines
def test_adding_and_deleting_are_journaled_too(me, claude):
    me.send(address(Record, "add"), project=1, kind="learning", summary="Clocks drift")
    before = journaled()
    assert "learning #1 Clocks drift" in me.read(address(Project, 1, "delete"))

    me.send(address(Project), action="delete_selected", _selected_action=[1], post="yes")

    assert not Record.objects.exists()
    owner.undo(Change.objects.get(event="deleted"))
    assert journaled() == before


def test_the_journal_the_logs_and_the_queue_are_read_only(me, claude):
    claude.suggest("todo", "Ship")

    for model in (Change, RowChange, Item, apps.get_model("identity", "Activity")):
        for path in (address(model, "add"), address(model, 1, "change"), address(model, 1, "delete")):
            assert me.post(path, {"post": "yes"}).status_code == 403, path


def test_an_edit_to_a_field_that_changed_meanwhile_is_stopped_once(me, claude):
    claude.log("decision", "Use spaces")
    form = {"summary": "Use both", "details": "", "initial-summary": "Use tabs", "initial-details": ""}

    page = me.send(address(Record, 1, "change"), **form)

    assert ("changed to “Use spaces” meanwhile" in page, claude.find("both")) == (True, [])
    me.send(address(Record, 1, "change"), **form | {"initial-summary": value_of(page, "initial-summary")})
    assert claude.find("both") == ["Use both"]


@pytest.mark.both_engines
def test_a_methods_steps_are_edited_at_the_first_try(me, claude, connect):
    connect("codex", tools="full").ok(
        "manage_methods", action="create", project="Atlas", name="Ship", description="How", steps=["Tag"]
    )
    shown = me.read(address(Method, 1, "change"))
    form = {f"initial-{name}": value_of(shown, f"initial-{name}") for name in ("name", "description", "steps")}

    me.send(
        address(Method, 1, "change"), **form, name="Ship", description="How", category="other", steps='["Tag", "Push"]'
    )

    assert Method.objects.get().steps == ["Tag", "Push"]


@pytest.mark.both_engines
def test_no_field_has_a_browser_cut_what_is_pasted(me):
    demo.fill()
    editable = [model for model in OURS if isinstance(site.get_model_admin(model), JournaledAdmin)]
    pages = [address(model, row.pk, "change") for model in editable if (row := model._default_manager.last())]
    pages += [address(model, "add") for model in editable if site.get_model_admin(model).add_fields]

    shown = "".join(map(me.read, pages))

    assert "<textarea" in shown
    assert "maxlength" not in shown


def test_a_text_over_the_limit_is_refused_with_the_limit_and_stays_in_the_form(me, claude):
    project, pasted = Project.objects.get(name="Atlas"), "word " * 2_000 + "end"

    page = me.send(address(Record, "add"), project=project.pk, kind="learning", summary="Long", details=pasted)

    assert "at most 10000 characters (it has 10003)" in page
    assert pasted in page
    assert not Record.objects.exists()


@pytest.mark.both_engines
def test_a_line_break_counts_as_one_character_though_a_browser_sends_two(me, claude):
    project, pasted = Project.objects.get(name="Atlas"), "line\r\n" * 1_999 + "last."

    me.send(address(Record, "add"), project=project.pk, kind="learning", summary="Long", details=pasted)

    assert len(Record.objects.get().details) == 10_000


@pytest.mark.parametrize(("model", "field"), [(Component, "name"), (Rule, "text")])
def test_a_component_or_rule_is_added_and_reworded_and_the_rewording_can_be_undone(me, claude, model, field):
    me.send(address(model, "add"), project=1, **{field: "Old words"})
    row = model.objects.get(**{field: "Old words"})
    form = {field: "New words", f"initial-{field}": "Old words"}
    if model is Component:
        form |= {"status": row.status, "initial-status": row.status}

    me.send(address(model, row.pk, "change"), **form)

    assert getattr(model.objects.get(pk=row.pk), field) == "New words"
    owner.undo(Change.objects.latest("pk"))
    assert getattr(model.objects.get(pk=row.pk), field) == "Old words"
