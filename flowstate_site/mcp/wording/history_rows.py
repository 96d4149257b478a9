"""How the journal looks in an answer."""

from django.utils import timezone

from flowstate_site.mcp.wording import answers, rows
from flowstate_site.mcp.wording.answers import Row
from identity.actor import Actor, IdentifiedBy
from memory.journal import history
from memory.journal.readable import HIDDEN_FIELDS, Reader
from memory.models import Change, Event, Project, RowChange
from memory.models.journal import CLAIM_EVENTS, ERASED, REVIEW_EVENTS
from memory.text.limits import one_line, shorten

VALUE_IN_LIST = 80
VALUE_IN_FULL = 600


def record_key(row: RowChange | Change) -> Row:
    return {"record_type": row.record_type, "record_id": row.record_id}


def row_changes(entries: list[RowChange], actor: Actor, *, in_full: bool) -> list[Row]:
    reader = Reader.for_entries(entries)
    conflicts = [(entry.record_type, entry.record_id) for entry in entries if entry.record_type == "conflict"]
    conflict_titles = history.titles(conflicts, actor)

    def value(entry: RowChange, field: str, stored: object) -> object:
        read = reader.value(field, stored, entry.record_type)
        return shorten(read, VALUE_IN_FULL if in_full else VALUE_IN_LIST) if isinstance(read, str) else read

    def differences(entry: RowChange) -> Row:
        if entry.is_erased:
            return {"erased": True}
        # A creation shows no field but `source`, with which the history has every value that the tag has had.
        if entry.before is None and (source := (entry.after or {}).get("source")):
            return {"created": True, "source": {"old": "", "new": source}}
        if entry.before is None or entry.after is None:
            return {"created" if entry.before is None else "deleted": True}
        return {
            field.removesuffix("_id"): {"old": value(entry, field, old), "new": value(entry, field, entry.after[field])}
            for field, old in entry.before.items()
            if field not in HIDDEN_FIELDS
        }

    return [
        _edit(entry)
        | answers.non_empty(between=conflict_titles.get((entry.record_type, entry.record_id)))
        | {"changes": differences(entry)}
        for entry in entries
    ]


def changes(entries: list[Change], actor: Actor) -> list[Row]:
    titles = history.titles(((entry.record_type, entry.record_id) for entry in entries), actor)
    names = dict(Project.objects.filter(pk__in={entry.project_id for entry in entries}).values_list("pk", "name"))
    if any(entry.project_id not in names for entry in entries):
        names |= {project.pk: f"{project.name} (deleted)" for project in history.deleted_projects(actor)}

    def row(entry: Change) -> Row:
        title = ERASED if entry.is_erased else titles.get((entry.record_type, entry.record_id))
        is_the_owners = entry.event in REVIEW_EVENTS or entry.author.is_owner
        can_undo = not (_undone_by(entry) or entry.event in CLAIM_EVENTS or is_the_owners or entry.is_erased)
        what = f"{Event(entry.event).label} {entry.reference}"
        return answers.non_empty(
            at=f"{timezone.localtime(entry.happened_at):%Y-%m-%d %H:%M:%S}",
            app=entry.author.app,
            via=entry.author.sign_in,
            model=entry.author.model,
            machine=entry.author.machine,
            identity=IdentifiedBy(entry.author.identified_by).label,
            project=names.get(entry.project_id or 0),
            **record_key(entry),
            what=one_line(f"{what}: {title}" if title else what, 120),
            event=entry.event,
            session=entry.session_id,
            undo={**record_key(entry), "edit_id": entry.code} if can_undo else None,
        )

    return [row(entry) for entry in entries]


def _edit(entry: RowChange) -> Row:
    change = entry.change
    undo = _undone_by(change)
    return answers.non_empty(
        history_id=entry.pk,
        edit_id=change.code,  # This is what the tools call a change's code.
        **record_key(entry),
        tool=change.tool,
        at=change.happened_at,
        undone_at=undo.happened_at if undo else None,
        undo_of=change.undoes.code if change.undoes else None,
        **rows.author(change.author),
    )


def _undone_by(change: Change) -> Change | None:
    # `undone_by` is a reverse one-to-one, which raises if there is no undo.
    return getattr(change, "undone_by", None)
