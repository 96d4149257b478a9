"""Variables, methods, skills and notes."""

from copy import copy
from typing import Any, TypeVar

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Author
from memory import journal
from memory.journal import OpenChange, Saved
from memory.models import Event, Method, Note, Session, Skill, Source, Variable
from memory.text import limits, secrets
from memory.work import components, edits, records

Row = TypeVar("Row", Variable, Method, Skill, Note)

CONFIRMATION = 0.1
PROMOTED_AT = 0.9


def add(row: Row, *, actor: Actor) -> Saved[Row]:
    with journal.change(actor, project=row.project) as change:
        if isinstance(row, Variable | Method):
            _clean_name(row)
            _check_for_a_secret(row)
            row.fresh_at = records.freshness(row, change.entry.recorded_at)
            if actor.is_owner:
                row.source, row.source_set_by = Source.USER_STATED, change.entry.author
                row.source_set_at = change.entry.recorded_at
        row.author = change.entry.author
        change.create(row)
    return Saved(row, change.receipt)


def edit(
    change: OpenChange, row: Variable | Method, values: dict[str, Any], *, actor: Actor, author: Author | None = None
) -> None:
    """Set the fields in `values`. A method's component is given by name."""
    row.refresh_from_db()
    change.describe_as(row, Event.EDIT)
    if values.get("component"):
        values = values | {"component": components.find_or_add(change, row.project, values["component"], actor=actor)}
    edited = copy(row)
    for name, value in values.items():
        setattr(edited, name, value)
    _clean_name(edited)
    # A secret that was stored before the check knew its form can still be described, or filed elsewhere.
    if any(getattr(edited, name) != getattr(row, name) for name in values.keys() & {"name", "value", "is_secret"}):
        _check_for_a_secret(edited)
    values = {name: getattr(edited, name) for name in values}
    change.update(row, **values, **edits.on_rewording(change, row, values, author))


def confirm(skill: Skill, *, actor: Actor) -> Saved[Skill]:
    """Note that the skill has worked once more. Three confirmations promote a new skill."""
    with journal.change(actor, project=skill.project) as change:
        skill.refresh_from_db()
        confidence = min(1.0, round(skill.confidence + CONFIRMATION, 2))
        promoted_at = skill.promoted_at
        if promoted_at is None and confidence >= PROMOTED_AT:
            promoted_at = change.entry.recorded_at
        change.update(skill, confidence=confidence, times_succeeded=skill.times_succeeded + 1, promoted_at=promoted_at)
    return Saved(skill, change.receipt)


def note_session(session: Session, text: str, data: dict[str, object], *, actor: Actor) -> Saved[Note]:
    """Create the session's one note, or update it: a new text replaces the old, and `data` is merged in."""
    with journal.change(actor, project=session.project) as change:
        if note := session.notes.filter(note_type=Note.Type.SESSION).first():
            change.update(note, text=text or note.text, data=note.data | data)
        else:
            note = Note(project=session.project, note_type=Note.Type.SESSION, session=session, text=text, data=data)
            note.author = change.entry.author
            change.create(note)
    return Saved(note, change.receipt)


def _clean_name(row: Variable | Method) -> None:
    row.name = " ".join(row.name.split())
    limits.check_text("name", row.name, limits.NAME)
    if isinstance(row, Variable):
        others: Any = row.project.variables.filter(category=row.category)
    else:
        others = row.project.methods.all()
    if holder := others.filter(name=row.name).exclude(pk=row.pk).first():
        message = f'{holder.reference.capitalize()} is already called "{row.name}".'
        raise Refusal("name_taken", message, "Update that one, or choose another name.", field="name")


def _check_for_a_secret(row: Variable | Method) -> None:
    if not isinstance(row, Variable):
        return
    secrets.check("value", f"{row.name}={row.value}")  # Apart, neither would look like a password.
    if row.is_secret and secrets.could_be_one(row.value):
        message = "That value is marked as a secret, and does not only say where one is kept."
        raise Refusal("secret_detected", message, 'Write such as "in 1Password" or "$DB_PASSWORD".', field="value")
