"""How the specialist tools' rows look in an answer."""

from flowstate_site.mcp.wording.answers import Row, non_empty
from identity.actor import Actor
from memory.models import Attachment, Journaled, Method, Note, Session, Skill, Variable
from memory.text.limits import shorten
from memory.work import attachments

LISTED = 400
NOTE_TEXTS = {
    Note.Type.SESSION: "summary",
    Note.Type.STATE: "focus_summary",
    Note.Type.METRIC: "context",
    Note.Type.CHAT: "user_prompt_summary",
}


def in_full(row: Journaled, actor: Actor) -> tuple[Row, str]:
    """Return a row in full, and the name of the field that is paged if it is too long for an answer."""
    match row:
        case Variable():
            long_field = "value"
            own = non_empty(name=row.name, value=row.value, category=row.category, description=row.description)
            own |= non_empty(is_secret=row.is_secret, source=row.source, verified_at=row.checked_at)
        case Method():
            long_field = "code_example"
            own = non_empty(name=row.name, category=row.category, related_component_id=row.component_id)
            own |= non_empty(description=row.description, steps=row.steps, code_example=row.code_example)
            own |= non_empty(source=row.source, verified_at=row.checked_at)
        case Attachment():
            long_field = "user_description"
            own = _attachment(row, actor)
        case Skill():
            long_field = "skill"
            own = non_empty(skill=row.text, skill_type=row.skill_type, context=row.context, tool_name=row.tool_name)
            own |= non_empty(confidence=row.confidence, times_succeeded=row.times_succeeded)
            own |= non_empty(promoted=bool(row.promoted_at), promoted_at=row.promoted_at)
        case Note():
            long_field = NOTE_TEXTS[Note.Type(row.note_type)]
            own = row.data | non_empty(**{long_field: row.text}, session_id=row.session_id)
        case _:
            raise TypeError(row)
    shared = non_empty(
        project_id=row.project_id, app=row.author.app, created_at=row.created_at, updated_at=row.updated_at
    )
    return {"id": row.pk, **own, **shared}, long_field


def in_list(row: Journaled, actor: Actor) -> Row:
    shown, _ = in_full(row, actor)
    short = {key: shorten(value, LISTED) for key, value in shown.items() if isinstance(value, str)}
    if any(short[key] != shown[key] for key in short):
        short["whole"] = f"manage_memory get, {row.reference}"
    return shown | short


def session(row: Session) -> Row:
    note = next((note for note in row.notes.all() if note.note_type == Note.Type.SESSION), None)
    noted = {**note.data, **non_empty(summary=note.text)} if note else {}
    times = non_empty(started_at=row.opened_at, ended_at=row.closed_at, close_reason=row.ending)
    return non_empty(id=row.pk, project_id=row.project_id, client=row.author.app, **times, summary=row.summary) | noted


def _attachment(row: Attachment, actor: Actor) -> Row:
    path = attachments.location(row)
    return non_empty(
        file_name=row.name,
        file_path=str(path) if path and actor.on_this_computer else "",
        file_type=row.file_type,
        file_size=row.size,
        file_hash=row.sha256,
        is_external=bool(row.external_path),
        is_missing=True if path is None else None,
        user_description=row.description,
        tags=row.tags,
        component_id=row.component_id,
        problem_id=row.problem.number if row.problem else None,
    )
