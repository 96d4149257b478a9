"""Asking the owner about what gave way in a merge, once for all their computers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from flowstate_site.lib.chunks import in_chunks
from identity.actor import flowstate
from memory import journal
from memory.db import closed_projects
from memory.journal import chunks
from memory.journal.removals import is_essential, references
from memory.models import (
    Capture,
    Claim,
    Event,
    Folder,
    Kind,
    Method,
    Project,
    Record,
    Solution,
    Unsettled,
    Variable,
    snapshots,
    versions,
)
from memory.models.versions import History, Merged, RowName, Standing, Version
from memory.work import claims, projects
from review import conflicts, queue
from review.kinds.merge_sides import How, filled_in, is_settled, mention
from review.merging import merge, uniqueness
from review.merging.rows import Repair, Rows, missing, once_removed, target_of
from review.models import Item, ItemKind, Route
from review.models.items import ItemQuerySet

WORTH_TELLING = (Repair.NAME, Repair.PARENT, Repair.CYCLE, Repair.ROOM)


class Question(NamedTuple):
    """What one item asks. Several things may have given way to one delete."""

    how: How
    cause: Version
    """The version that gave way or, for `How.DELETED`, the delete."""
    record_type: str
    record_id: int

    @property
    def identity(self) -> tuple[object, ...]:
        return self.how, self.cause.change.code, self.record_type, self.record_id


def ask() -> int:
    """Queue what the merges so far have left to ask, unless another computer has. Return how many items that made.

    Call it in a transaction, once all that there is has been merged: a later change may have settled a question.
    """
    _end_claims_on_closed_todos()
    unsettled = Unsettled.objects.filter(is_waiting=False)
    histories = versions.histories(map(RowName.of, unsettled))
    if closed := closed_projects.load():  # What a bulk job means for a row is only known once the job has ended.
        histories = {name: its for name, its in histories.items() if not (its.versions and its.home in closed)}
    if not histories and not _merge_items().pending().exists():
        return 0
    _forget(histories)
    asked = {lost for item in _merge_items() for lost in item.payload["lost"]}
    questions: dict[tuple[object, ...], Question] = {}
    losses = defaultdict(list)
    for history in histories.values():
        for question, version in _questions(history):
            if mention(version) not in asked:
                questions[question.identity] = question
                losses[question.identity].append(mention(version))
    for identity, question in questions.items():
        _queue(question, sorted(losses[identity]))
    _withdraw_needless()
    homes = {history.home for history in histories.values() if history.versions}
    for project in Project.objects.filter(pk__in=homes):
        conflicts.reconcile(project)
    return len(questions)


def _questions(history: History) -> Iterator[tuple[Question, Version]]:
    """Yield each version of the row that gave way, with the question that offers it."""
    name = history.name
    if history.is_erased or not history.is_whole or name.type in (Claim, Folder, Capture):
        return
    merged = history.merged()
    if name.type is Item:
        # Of two answers to one item, one holds. Only what the other has saved is worth a question.
        merged.lost.clear()
        yield from _answered_twice(history)
    lost = [version for version, fields in merged.lost.items() if not _is_only_a_spelling(version, fields)]
    about = name.record_type, name.record_id
    # A row that only followed its parent may come back, and nobody has chosen between its edits.
    if all(removal.standing == Standing.MERGE for removal in merged.removals):
        yield from ((Question(How.EDITED, version, *about), version) for version in lost)
    if merged.removals:
        yield from _about_the_deleted(history, merged, lost)
        return
    yield from ((Question(How.KEPT, removal, *about), removal) for removal in _deletes_that_do_not_hold(history))
    for head in history.heads:
        if head.change.tool in WORTH_TELLING:
            yield Question(How.REPAIRED, head, *about), head


def _about_the_deleted(history: History, merged: Merged, lost: list[Version]) -> Iterator[tuple[Question, Version]]:
    name = history.name
    removal = max(merged.removals, key=lambda version: version.rank)
    row = name.type(**snapshots.values(name.type, merged.values))
    if row.is_incidental or (isinstance(row, Item) and (row.is_a_merge or not row.is_pending)):
        return
    if removal.change.tool == Repair.TWIN:
        twin = uniqueness.twin_of(name, merged.values)
        # The components and the successors of twins are twins themselves, and have become one too.
        alike = {"name", "component_id", *(["replaced_by_id"] if getattr(twin, "replaced_by_id", None) else [])}
        if twin and set(versions.differing(filled_in(merged.values), snapshots.take(twin))) - alike:
            yield Question(How.TWIN, removal, twin.record_type, twin.record_id), removal
        elif twin is None and name.type in (Solution, Variable, Method):  # The one that held has been deleted.
            yield Question(How.DELETED, removal, name.record_type, name.record_id), removal
    elif delete := _delete_behind(history):
        question = Question(How.DELETED, delete, delete.entry.record_type, delete.entry.record_id)
        yield from ((question, version) for version in (lost if removal.standing > Standing.MERGE else [removal]))


def _answered_twice(history: History) -> Iterator[tuple[Question, Version]]:
    """Offer to delete what an approval has saved, if another computer has rejected the item, or saved it too."""
    answers = [head for head in history.heads if head.written.get("decided_by_id") and not head.is_removal]
    answers.sort(key=lambda answer: (answer.state["status"] == Item.Status.APPROVED, answer.change.clock))
    for answer in answers[1:]:
        made = answer.change.rows.filter(before__isnull=True, record_type=answer.state["kind"]).order_by("pk").first()
        if made and made.record_type in Kind.values and not missing(Record, [made.key]):
            yield Question(How.ANSWERED, answers[0], made.record_type, made.record_id), answer


def _is_only_a_spelling(version: Version, fields: list[str]) -> bool:
    """Return whether the version made a project that another memory had made too, and merely spelt differently."""
    return not version.ancestors and fields == ["name"]


def _deletes_that_do_not_hold(history: History) -> Iterator[Version]:
    revivals = [head for head in history.heads if head.change.tool == Repair.REVIVAL]
    revived = [
        each for each in history.versions.values() if each.is_removal and any(r.has_seen(each) for r in revivals)
    ]
    for removal in [*history.merged().overruled, *revived[-1:]]:
        is_about_it = (removal.change.record_type, removal.change.record_id) == history.name[-2:]
        if removal.standing == Standing.APP and is_about_it:
            yield removal


def _delete_behind(history: History) -> Version | None:
    """Return someone's delete of the row, or of the parent that it had to follow or that took it along."""
    merged = history.merged()
    removal = max(merged.removals, key=lambda version: version.rank, default=None)
    if history.is_erased or removal is None:
        return None
    if removal.standing > Standing.MERGE:
        whole = chunks.entries_of_whole(removal.change)
        main = whole.about(removal.change.record_type, removal.change.record_id).removals().first()
        return versions.history_of(RowName.of(main)).versions[main.change.code] if main else removal
    for key in filter(is_essential, references(history.name.type)):
        for parent in once_removed(target_of(key), missing(target_of(key), [merged.values[key.attname]])):
            return _delete_behind(versions.history_of(parent))
    return None


def _queue(question: Question, lost: list[str]) -> None:
    home = Project.objects.filter(pk=question.cause.entry.project_id).first() or projects.everywhere()
    named = {"record_type": question.record_type, "record_id": question.record_id}
    payload = {**named, "how": question.how, "cause": mention(question.cause), "lost": lost}
    item = Item(project=home, kind=ItemKind.MERGE, payload=payload, fold=snapshots.digest(ItemKind.MERGE, lost))
    with journal.change(flowstate("merge"), project=home, by_review=True) as change:
        change.describe_as(queue.add(change, item), Event.QUEUED)


def _merge_items() -> ItemQuerySet:
    # With the projects named, the index of kinds serves the query.
    return Item.objects.filter(project__in=Project.objects.all(), kind=ItemKind.MERGE).order_by("created_at", "uuid")


def _withdraw_needless() -> None:
    """Withdraw each item that later changes have settled, or that another computer has asked too."""
    standing = [item for item in _merge_items() if item.route != Route.AUTOMATIC]
    offering = defaultdict(list)
    for place, item in enumerate(standing):
        for lost in item.payload["lost"]:
            offering[lost].append((place, item))
    rows = Rows()
    for place, item in enumerate(standing):
        own = set(item.payload["lost"])
        rivals = [(at, other, set(other.payload["lost"])) for at, other in offering[item.payload["lost"][0]]]
        is_double = any(own < its or (own == its and (at < place or not it.is_pending)) for at, it, its in rivals)
        if item.is_pending and (is_double or is_settled(item)):
            uniqueness.withdraw(rows, RowName.of_row(item))
    if rows.due:
        merge.settle(rows)
        _forget(rows.new)


def _forget(names: Iterable[RowName]) -> None:
    for chunk in in_chunks(names):
        Unsettled.objects.filter(is_waiting=False, uuid__in=[name.uuid for name in chunk]).delete()


def _end_claims_on_closed_todos() -> None:
    for claim in Claim.objects.filter(todo__pressure=0).select_related("project", "todo"):
        with journal.change(flowstate("merge"), project=claim.project) as change:
            claims.clear(change, claim.todo)
            change.describe_as(claim.todo, Event.TODO_RELEASE)
