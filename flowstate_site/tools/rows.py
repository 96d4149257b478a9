"""How stored things look in an answer. Empty values are left out."""

from flowstate_site.tools import answers
from flowstate_site.tools.answers import Row
from flowstate_site.tools.calls import spell
from identity.models import Author
from memory.models import Component, Kind, Project, Record
from memory.recall import search
from memory.text.limits import one_line

LISTED_SUMMARY = 300
LISTED_DETAILS = 200


def filled(**values: object) -> Row:
    return {key: value for key, value in values.items() if value not in (None, "", [])}


def project(row: Project) -> Row:
    return _named(row)


def component(row: Component) -> Row:
    return _named(row) | filled(project_id=row.project_id, parent_component_id=row.parent_id)


def author(row: Author) -> Row:
    return filled(app=row.app, via=row.sign_in, model=row.model, machine=row.machine, identity_source=row.identified_by)


def record_in_list(row: Record, query: str = "") -> Row:
    summary, details = one_line(row.summary, LISTED_SUMMARY), search.excerpt(row.details, query, LISTED_DETAILS)
    return _record(row, summary, details) | {"app": row.author.app}


def record(row: Record, offset: int = 0) -> tuple[Row, str | None]:
    """The whole record with its details from `offset` on, and, if they do not all fit, the call for the rest."""
    details = row.details[offset:]
    while True:
        whole = _record(row, row.summary, details) | author(row.author)
        excess = answers.size(whole) - answers.ROWS_BYTES
        if excess <= 0 or not details:
            break
        details = details[: -max(1, excess // 4)]  # No character takes more than four bytes.
    following = offset + len(details)
    if following >= len(row.details):
        return whole, None
    return whole, spell("search", query=f"{row.kind}:{row.number}", offset=following)


def _record(row: Record, summary: str, details: str) -> Row:
    return filled(
        id=row.number,
        kind=row.kind,
        summary=summary,
        details=details,
        project=row.project.name,
        project_id=row.project_id,
        component=row.component and row.component.name,
        status="superseded" if row.replaced_by else row.status,
        replaced_by=row.replaced_by and row.replaced_by.number,
        **{"severity" if row.kind == Kind.PROBLEM else "priority": row.urgency},
        category=row.category,
        source=row.source,
        created_at=row.created_at,
    )


def _named(row: Project | Component) -> Row:
    return filled(
        id=row.pk,
        name=row.name,
        description=row.description,
        status=row.status,
        created_at=row.created_at,
        updated_at=row.updated_at,
    )
