"""Session summaries: queueing them, letting them lapse, and deciding the records that they list."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from django.db import transaction
from django.db.models import Count, Exists, Max, OuterRef
from django.utils import timezone

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db import locks
from flowstate_site.lib.db.prepared import Query, prepared
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, flowstate
from memory import journal
from memory.journal import Receipt, history, undo
from memory.models import Change, Event, Journaled, Note, Project, RowChange, Session
from memory.models.journal import HOUSEKEEPING
from memory.recall import lookup
from memory.work import deletes
from review import conflicts, policy, queue, safeguards, summary_lines
from review.models import Item, ItemKind, Mode, Route
from review.models.items import ALL_SUMMARIES
from review.policy import Decider

LAPSES_AFTER = timedelta(days=14)


class State(StrEnum):
    SAVED = "saved"
    UPDATED = "updated"
    """The record was there before the session."""
    KEPT = "kept"
    REMOVED = "removed"
    CHANGED = "changed since"
    GONE = "gone"


class Verb(StrEnum):
    KEEP = "keep"
    REMOVE = "remove"
    RESTORE = "restore"


@dataclass(frozen=True)
class Listed:
    record_type: str
    record_id: int
    row: Journaled | None
    title: str
    """The last one, if the row is deleted."""
    state: State
    is_new: bool

    @property
    def reference(self) -> str:
        return f"{self.record_type} #{self.record_id}"

    @property
    def name(self) -> str:
        return f"{self.record_type}:{self.record_id}"

    @property
    def verbs(self) -> list[Verb]:
        verbs = []
        if self.state in (State.SAVED, State.UPDATED):
            verbs.append(Verb.KEEP)
        if self.is_new and self.state in (State.SAVED, State.KEPT):
            verbs.append(Verb.REMOVE)
        if self.state == State.REMOVED:
            verbs.append(Verb.RESTORE)
        return verbs


@dataclass(frozen=True)
class Fold:
    """A project's pending summaries, as one row."""

    size: int
    newest: Item
    line: str


@prepared
def _closed_sessions() -> Query:
    closed = Session.objects.filter(offered=False, housekeeping=False, closed_at__isnull=False)
    return closed.values_list("pk", "project")


def queue_due() -> int:
    """Queue the summary of each session that has closed since the last call, in whichever process."""
    queued = 0
    for pk, project in sorted(_closed_sessions()):
        with transaction.atomic():
            locks.hold_projects(project)
            is_ours = Session.objects.filter(pk=pk, offered=False).update(offered=True)
            if is_ours and _queue_summary(Session.objects.get(pk=pk)):
                queued += 1
    return queued


def lapse_old() -> int:
    """Close the summaries that nobody has touched for two weeks, and return how many. Their records stay."""
    too_old = timezone.now() - LAPSES_AFTER
    # This asks the journal, since the undo of a decision also puts `updated_at` back.
    touched = RowChange.objects.filter(subject=OuterRef("uuid"), change__happened_at__gt=too_old)
    old = Item.objects.pending().in_group(ALL_SUMMARIES).filter(~Exists(touched), created_at__lte=too_old)
    lapsed = 0
    for project in Project.objects.filter(pk__in=old.values("project")):
        with journal.change(flowstate("sessions"), project=project) as change:
            for item in old.filter(project=project).order_by("pk"):
                outcome = "It lapsed after two weeks. That removes no record."
                queue.close(change, item, Item.Status.REJECTED, Route.AUTOMATIC, outcome=outcome)
                change.describe_as(item, Event.DECIDED)
                lapsed += 1
    return lapsed


def folds(actor: Actor, project: Project | int | None = None) -> list[Fold]:
    """Return a fold for each project that has pending summaries, the latest first."""
    by_project = Item.objects.summaries_for(actor, project).values("project").annotate(newest=Max("pk"), n=Count("pk"))
    sizes = dict(by_project.values_list("newest", "n"))
    newest = list(Item.objects.filter(pk__in=sizes).for_display().order_by("-pk"))
    lines = summary_lines.for_items(newest)
    return [Fold(sizes[item.pk], item, lines[item.pk]) for item in newest]


def records(item: Item, actor: Actor) -> list[Listed]:
    """Return what the session wrote, according to the journal, each as it stands now."""
    written = RowChange.objects.filter(change__session=item.session_id, project=item.project_id)
    written = written.filter(record_type__in=summary_lines.LISTED_TYPES, after__isnull=False).order_by("pk")
    created: dict[tuple[str, int], bool] = {}
    last_written_at: dict[tuple[str, int], object] = {}
    for entry in written.select_related("change"):
        key = entry.record_type, entry.record_id
        if entry.change.event not in HOUSEKEEPING:
            created.setdefault(key, entry.before is None)
        last_written_at[key] = (entry.after or {})["updated_at"]

    numbers: dict[str, list[int]] = defaultdict(list)
    for record_type, record_id in created:
        numbers[record_type].append(record_id)
    rows = {
        (record_type, row.record_id): row
        for record_type, ids in numbers.items()
        for chunk in in_chunks(ids)
        for row in lookup.find_many(record_type, chunk, actor)
    }
    titles = {key: row.title for key, row in rows.items()}
    for gone in in_chunks([key for key in created if key not in rows]):
        titles |= history.titles(gone, actor)
    kept = set(item.payload.get("kept", ()))
    removed = item.payload.get("removed", {})

    def state(key: tuple[str, int], name: str) -> State:
        if key not in rows:
            return State.REMOVED if name in removed else State.GONE
        if rows[key].updated_at.isoformat() != last_written_at[key]:
            return State.CHANGED
        if name in kept or item.status == Item.Status.APPROVED:
            return State.KEPT
        return State.SAVED if created[key] else State.UPDATED

    return [
        Listed(*key, rows.get(key), titles.get(key, ""), state(key, f"{key[0]}:{key[1]}"), is_new)
        for key, is_new in created.items()
    ]


def clean_name(name: str) -> str:
    """Return the usual spelling, "change:12", which may also be typed as "change#12" or "change 12"."""
    parts = re.fullmatch(r"([a-z]+)[:# ]+([0-9]{1,9})", name.strip().lower())
    if parts is None:
        raise Refusal("bad_record", "That names no record.", "Write it like change:12.")
    return f"{parts[1]}:{int(parts[2])}"


def check_is_summary(item: Item) -> None:
    if item.kind != ItemKind.SESSION_SUMMARY:
        raise Refusal("bad_request", f"Item #{item.pk} is no session summary.", "Approve or reject it.")


def find(item: Item, name: str, verb: Verb, actor: Actor) -> Listed:
    """Return the record called `name`, such as "change:12". Refuse if the verb does not apply to it."""
    check_is_summary(item)
    listed = next((listed for listed in records(item, actor) if listed.name == name), None)
    if listed is None:
        raise Refusal("not_in_summary", f"Summary #{item.pk} does not list {name}.", "Name one of its records.")
    if verb not in listed.verbs:
        why = listed.state if listed.is_new or verb != Verb.REMOVE else "older than the session"
        possible = f"You can {' or '.join(listed.verbs)} it." if listed.verbs else "It needs no decision."
        raise Refusal("already_decided", f"Cannot {verb} {name} ({why}). Nothing was changed.", possible)
    return listed


def decide_record(item: Item, name: str, verb: Verb, by: Decider) -> Receipt | None:
    """Keep, remove or bring back one record. The summary stays pending, even once all are decided."""
    with journal.lock(item.project):
        item = queue.find_pending(item.pk, actor=by.actor)
        policy.check(item, by, policy.SUMMARY_RECORD_ROUTES)
        listed = find(item, name, verb, by.actor)
        kept = [other for other in item.payload.get("kept", ()) if other != name]
        removed = {other: code for other, code in item.payload.get("removed", {}).items() if other != name}
        if verb == Verb.KEEP:
            kept.append(name)
        elif verb == Verb.REMOVE:
            assert listed.row
            removed[name] = deletes.delete(listed.row, project=item.project, actor=by.actor).receipt.change.code
        elif verb == Verb.RESTORE:
            undo.undo(_newest_delete(listed), project=item.project, actor=by.actor)
        with journal.change(by.actor, project=item.project) as change:
            change.update(item, payload={"kept": kept, "removed": removed})
            change.describe_as(item, Event.DECIDED)
        conflicts.reconcile(item.project)
    return change.receipt


def _newest_delete(listed: Listed) -> Change:
    """Return the delete of this record alone. One that took it along, such as a clearing, would bring back more."""
    delete = RowChange.objects.about(listed.record_type, listed.record_id).gone().latest("pk").change
    if delete.reference != listed.reference:
        message = f"{listed.reference} has since been removed together with others. Nothing was changed."
        raise Refusal("changed_since", message, "Undo that in the project's history.")
    return delete


def _queue_summary(session: Session) -> bool:
    project = Project.objects.filter(pk=session.project_id).first()
    if project is None or safeguards.in_force(project).level.mode == Mode.OFF:
        return False
    own_words = session.notes.filter(note_type=Note.Type.SESSION).values_list("text", flat=True).first()
    item = Item(
        project=project,
        kind=ItemKind.SESSION_SUMMARY,
        summary=own_words or "",
        session=session,
        author_id=session.author_id,
        fold=f"session:{session.pk}",
        group=f"{ALL_SUMMARIES}-{timezone.localtime(session.opened_at):%G-W%V}",
    )
    queue.put(item, actor=flowstate("sessions"))
    return True
