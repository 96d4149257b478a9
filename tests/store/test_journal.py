from datetime import UTC, datetime
from uuid import uuid4

import pytest
from django.apps import apps
from django.db.models import CASCADE, SET_NULL

from flowstate_site.lib.refusal import Refusal
from memory import journal
from memory.journal.removals import references
from memory.models import (
    BulkJob,
    CapturedCommit,
    Change,
    Counter,
    Delivery,
    Format,
    FormerFile,
    Journaled,
    Leftover,
    LogPosition,
    NamedFile,
    Project,
    RecentWrite,
    Record,
    Revision,
    RowChange,
    Session,
    Showing,
    StoppedCall,
    Unsettled,
    Vector,
    Word,
    journaled_models,
)
from relay.models import Device, Invite
from review.models import Dialog, ImportEntry, Tap
from tests.support.owner import OWNER


@pytest.mark.both_engines
def test_a_change_says_who_where_and_with_what(claude, connect):
    reply = connect("codex", id="window-7", workspace="ci").ok(
        "log_work", project="Atlas", kind="todo", summary="Fix login", model="m-1"
    )

    change = Change.objects.get(code=reply["receipt"]["change"])

    assert (change.author.app, change.author.model, change.author.machine) == ("codex", "m-1", "ci")
    assert (change.window, change.tool, change.project.name) == ("window-7", "log_work", "Atlas")
    assert change.recorded_at == change.happened_at == Record.objects.get().created_at


@pytest.mark.both_engines
def test_an_edit_keeps_exactly_the_changed_fields_before_and_after(claude):
    created = Project.objects.get().updated_at

    claude.ok("manage_projects", action="update", project="Atlas", description="部署", status="active")

    edit, atlas = RowChange.objects.latest("pk"), Project.objects.get()
    assert edit.before == {"description": "", "updated_at": created.isoformat()}
    assert edit.after == {"description": "部署", "updated_at": atlas.updated_at.isoformat()}
    assert (edit.subject, edit.change.tool) == (atlas.uuid, "manage_projects.update")


def test_the_journal_knows_every_model_or_is_told_why_not():
    not_the_owners_data = {Change, RowChange, Counter, Format, Leftover, RecentWrite, Session, Dialog, Tap}
    not_the_owners_data |= {BulkJob, LogPosition, Unsettled}
    not_the_owners_data |= {FormerFile, NamedFile, Revision, Vector, Word, CapturedCommit, ImportEntry, Device, Invite}
    not_the_owners_data |= {Delivery, Showing, StoppedCall}
    journaled = journaled_models()
    ours = {
        model
        for label in ("memory", "review", "relay")
        for model in apps.get_models()
        if model._meta.app_label == label
    }

    assert ours - not_the_owners_data == set(journaled)
    for place, model in enumerate(journaled):
        assert issubclass(model, Journaled)
        assert not model._meta.many_to_many
        for key in references(model):
            assert journaled.index(key.related_model) <= place, f"{key} must come after what it refers to"
            assert key.remote_field.on_delete in (CASCADE, SET_NULL)
    # Only rows that the journal removes itself may have a constraint on a journaled row.
    for model in set(apps.get_models()) - set(journaled):
        assert not [key for key in model._meta.concrete_fields if key.related_model in journaled and key.db_constraint]


@pytest.mark.both_engines
def test_a_change_can_keep_an_earlier_date_and_belong_to_a_batch(store):
    then, batch = datetime(2020, 1, 2, 3, 4, 5, 678901, UTC), uuid4()

    with journal.change(OWNER, project=None, happened_at=then, batch=batch) as change:
        change.create(Project(name="Old", key="old"))

    entry = Change.objects.get(batch=batch)
    assert entry.happened_at == entry.project.created_at == then < entry.recorded_at


@pytest.mark.both_engines
def test_an_edit_records_what_the_row_held_and_not_what_the_caller_had_read(claude):
    stale = Project.objects.get()
    claude.ok("manage_projects", action="update", project="Atlas", status="paused")

    with journal.change(OWNER, project=stale) as change:
        change.update(stale, status="active")

    assert RowChange.objects.latest("pk").before["status"] == "paused"
    assert Project.objects.get().status == "active"


@pytest.mark.both_engines
def test_text_limits_hold_for_every_door(claude):
    atlas = Project.objects.get()

    with pytest.raises(Refusal, match="2,001 characters"), journal.change(OWNER, project=atlas) as change:
        change.update(atlas, description="x" * 2001)

    assert Project.objects.get().description == ""
