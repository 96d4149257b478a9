"""Which writes have to wait for the owner. `review.intake` asks here, and acts on the answer."""

from identity.actor import Actor, IdentifiedBy
from identity.models import Author
from memory.journal import authorship, protection
from memory.models import Conflict, Journaled, Kind, Project, Record
from memory.work.records import Draft
from review import safeguards
from review.models import Mode


def words_wait(project: Project, record_type: str, actor: Actor, *, suggested: bool = False) -> bool:
    """Whether the review mode holds a new record or handoff, and so also new words for an old one."""
    if actor.is_owner:
        return False
    if project.is_everywhere:
        return True
    if record_type in Kind.values:
        return safeguards.in_force(project).holds(record_type, suggested=suggested)
    # A handoff is only of use at once, so it waits only if it came over the network.
    is_local = actor.identified_by == IdentifiedBy.SELF_REPORTED
    return not is_local and safeguards.in_force(project).level.mode == Mode.EVERYTHING


def draft_waits(project: Project, draft: Draft, actor: Actor, *, suggested: bool) -> bool:
    """Whether the review mode holds the draft, or it would replace a decision of the owner's."""
    if words_wait(project, draft.kind, actor, suggested=suggested):
        return True
    if not (draft.replaces and actor.is_app):
        return False
    older = project.records.filter(kind=Kind.DECISION, number=draft.replaces).first()
    return older is not None and protection.forbids_replacing(older)


def delete_waits(row: Journaled, project: Project, actor: Actor) -> bool:
    if actor.is_owner:
        return False
    return project.is_everywhere or _approvals_cover(row, project) or _would_settle_a_conflict(row, actor)


def _approvals_cover(row: Journaled, project: Project) -> bool:
    """Whether approvals are on here or in the row's own project. A link can be named from either end."""
    if safeguards.in_force(project).approvals:
        return True
    return row.project_pk != project.pk and safeguards.in_force(Project.objects.get(pk=row.project_pk)).approvals


def _would_settle_a_conflict(row: Journaled, actor: Actor) -> bool:
    """An app may withdraw its own side. To delete another's would be to pick the winner."""
    if not isinstance(row, Record) or not Conflict.objects.open().touching(row).exists():
        return False
    return not authorship.creators([row])[row.pk].is_same_caller(Author.objects.for_actor(actor))
