"""A decision, change, problem, learning or todo that was held instead of saved."""

from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import date

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, flowstate
from identity.models import Author
from memory.journal import OpenChange, protection
from memory.models import Alert, Category, Component, Kind, Priority, Project, Record, Source, snapshots
from memory.models.records import urgency
from memory.recall import similarity
from memory.text import evidence
from memory.work import records
from memory.work.records import Draft, Written
from review import conflicts, policy, queue, safeguards
from review.kinds.base import TITLE, Aftermath, Choice, Fact, Handler, Outcome, filled, register
from review.models import Item
from review.models.items import EDITS


def request(project: Project, draft: Draft, *, actor: Actor) -> Item:
    arguments = {name: value for name, value in asdict(draft).items() if name not in ("kind", "summary", "details")}
    if draft.due_date:
        arguments["due_date"] = draft.due_date.isoformat()
    payload = {name: list(value) if isinstance(value, tuple) else value for name, value in arguments.items() if value}
    return Item(
        project=project,
        kind=draft.kind,
        summary=records.clean_summary(draft.summary),
        details=draft.details,
        payload=payload,
        fold=snapshots.digest(
            draft.kind,
            similarity.wording(draft.summary),
            similarity.wording(draft.details),
            payload | {"revision": None},
        ),
        group=queue.session_group(actor),
    )


def plainer_request(project: Project, draft: Draft, *, actor: Actor) -> Item | None:
    """Return the actor's waiting item for the same draft, from before it named what it replaces or disputes."""
    if not (draft.replaces or draft.conflicts_with):
        return None
    plainer = request(project, replace(draft, replaces=None, conflicts_with=None, topic=""), actor=actor)
    item = queue.find_by_fold(project.pk, plainer.fold)
    is_only_theirs = item and not item.repeats and item.author.is_same_caller(Author.objects.for_actor(actor))
    return item if is_only_theirs else None


def _draft(item: Item) -> Draft:
    readers: dict[str, Callable[..., object]] = {
        "priority": Priority,
        "category": Category,
        "source": Source,
        "due_date": date.fromisoformat,
        "blocking_todos": tuple,
        "evidence": tuple,
        "files": tuple,
        "conflicts_with": lambda named: (Kind(named[0]), named[1]),
    }
    values = {name: readers[name](value) if name in readers else value for name, value in item.payload.items()}
    values.pop("alert", None)
    values.pop(EDITS, None)
    return Draft(kind=Kind(item.kind), summary=item.summary, details=item.details, **values)  # type: ignore[arg-type]


def write(change: OpenChange, project: Project, draft: Draft, *, actor: Actor, author: Author | None = None) -> Written:
    def takes_todos(alerted: Project) -> bool:
        return not safeguards.in_force(alerted).holds(Kind.TODO)

    return records.write(change, project, draft, actor=actor, author=author, takes_todos=takes_todos)


def follow_up(written: Written, draft: Draft, *, actor: Actor, author: Author | None = None) -> Aftermath:
    """Flag the conflicts of a record that was just saved, and hold the todos that its alerts call for."""
    record = written.record
    flagged, notes = [], []
    if written.opposes:
        try:
            sides = [(written.opposes, ()), (record, ())]
            flagged.append(conflicts.flag(sides, draft.topic, actor=actor, author=author).item)
        except Refusal as refusal:  # The record is worth keeping all the same.
            notes.append(f"No disagreement was opened: {refusal.message}")
    if record.kind == Kind.DECISION and not draft.replaces:
        flagged += conflicts.flag_reversed(record)
    reconciled = conflicts.reconcile(record.project) if draft.replaces else conflicts.Reconciled()
    held = {alert.project_id: _hold_update_todo(alert, todo, record.author) for alert, todo in written.todos_owed}
    return Aftermath(flagged, reconciled, held, notes=notes)


@register("decision", "suggested decision", routes=policy.ANY, icon="decision")
@register("change", "suggested change", routes=policy.ANY, icon="change")
@register("problem", "suggested problem", routes=policy.ANY, icon="problem")
@register("learning", "suggested learning", routes=policy.ANY, icon="learning")
@register("todo", "suggested todo", routes=policy.ANY, icon="todo")
class HeldRecord(Handler):
    approve_label = "Save"
    reject_label = "Don't save"

    def editable(self, item: Item) -> tuple[str, ...]:
        own = {Kind.LEARNING: ("category",), Kind.TODO: ("priority",), Kind.PROBLEM: ("priority",)}
        return ("summary", "details", "component", *own.get(Kind(item.kind), ()))

    def title(self, item: Item) -> str:
        number = item.payload.get("replaces")
        return f"(replaces D{number}) {item.summary}" if number else item.summary

    def title_says_all(self, item: Item) -> bool:
        is_plain = not item.details and item.payload.keys() <= {"priority", "category", "revision"}
        return is_plain and item.payload["priority"] == Priority.NORMAL and len(item.summary) <= TITLE

    def touches_the_owners(self, item: Item) -> bool:
        replaced = _record(Kind.DECISION, item.payload.get("replaces"))
        return replaced is not None and protection.forbids_replacing(replaced)

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        draft = _draft(item)
        components = Component.objects.visible_to(reader)
        component = components.filter(pk=draft.component_id).first() if draft.component_id else None
        blockers = [f"todo #{number}" for number in draft.blocking_todos]
        if draft.blocking_problem:
            blockers.append(f"problem #{draft.blocking_problem}")
        replaced = _record(Kind.DECISION, draft.replaces)
        return filled(
            ("Summary", draft.summary),
            ("Details", draft.details),
            ("Component", component or draft.component),
            ("Priority", urgency(draft.kind, draft.priority) if draft.kind in Record.STATUSES else ""),
            ("Category", draft.category.replace("_", " ") if draft.kind == Kind.LEARNING else ""),
            ("Source, by the app's word", (draft.source or "").replace("_", " ")),
            ("Replaces", f"D{replaced.number} {replaced.summary}" if replaced else ""),
            ("Files", ", ".join(draft.files)),
            ("Due", draft.due_date),
            ("Subtask of", f"todo #{draft.parent_todo}" if draft.parent_todo else ""),
            ("Waits for", ", ".join(blockers)),
            ("Disagrees with", "{} #{}".format(*draft.conflicts_with) if draft.conflicts_with else ""),
            ("Topic", draft.topic),
            ("From", draft.origin),
            *(("Evidence", evidence.to_text(snippet)) for snippet in draft.evidence),
        )

    def effect(self, item: Item) -> str:
        if number := item.payload.get("replaces"):
            return f"Saves it as a decision. D{number} is then superseded, and leaves the brief."
        if item.project.is_everywhere and item.kind == Kind.LEARNING:
            return "Saves it as a learning, for the brief of every project."
        return f"Saves it as a {item.kind}."

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        draft = replace(_draft(item), **choice.edits)
        if "component" in choice.edits:
            draft = replace(draft, component_id=None)
        draft, lost = _without_lost_references(draft, item.project)
        # The draft's references were checked against what its author may see, which can be more than the decider may.
        written = write(change, item.project, draft, actor=replace(actor, projects=None), author=choice.author(item))
        if alert := Alert.objects.filter(pk=item.payload.get("alert", 0)).first():
            change.update(alert, todo=written.record)
        message = f"Saved as {written.record.reference}."
        if lost:
            message += f" Its tie to {', '.join(lost)} was dropped: gone or replaced since."
        return Outcome(message, written.record, then=lambda: follow_up(written, draft, actor=actor, author=item.author))

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("It was not saved.")


def _record(kind: Kind, number: int | None) -> Record | None:
    return Record.objects.filter(kind=kind, number=number).first() if number else None


def _without_lost_references(draft: Draft, project: Project) -> tuple[Draft, list[str]]:
    """Drop and name the references to what went while the draft waited, so that it can still be saved."""
    lost = []

    def kept(kind: Kind, number: int | None, *, anywhere: bool = False) -> int | None:
        found = _record(kind, number)
        if found and (anywhere or (found.project_id == project.pk and not found.replaced_by_id)):
            return number
        if number:
            lost.append(f"{kind} #{number}")
        return None

    component_id = draft.component_id
    if component_id and not Component.objects.filter(pk=component_id).exists():
        lost.append(f"component #{component_id}")
        component_id = None
    return replace(
        draft,
        component_id=component_id,
        replaces=kept(Kind.DECISION, draft.replaces),
        parent_todo=kept(Kind.TODO, draft.parent_todo),
        blocking_todos=tuple(number for number in draft.blocking_todos if kept(Kind.TODO, number, anywhere=True)),
        blocking_problem=kept(Kind.PROBLEM, draft.blocking_problem, anywhere=True),
        conflicts_with=draft.conflicts_with if draft.conflicts_with and kept(*draft.conflicts_with) else None,
    ), lost


def _hold_update_todo(alert: Alert, todo: Draft, author: Author) -> Item:
    actor = flowstate("alerts")
    item = request(alert.project, todo, actor=actor)
    item.payload["alert"] = alert.pk
    item.fold = f"alert:{alert.component_id}"
    item.author = author
    return queue.put(item, actor=actor).item
