"""What a restore would take back, in words, which the owner reads before agreeing. And what it has left to do."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.db import DatabaseError
from django.db.backends.base.base import BaseDatabaseWrapper

from flowstate_site.lib.refusal import Refusal
from memory.backups import differences, restoring
from memory.backups.differences import Difference, Since
from memory.backups.restoring import Restored
from memory.db import database, location, schema, seat
from memory.models import Alert, BulkJob, Project, Rule
from memory.models.projects import EVERYWHERE, EVERYWHERE_NAME
from memory.text.counts import describe_counts
from memory.text.limits import one_line
from memory.work import restores
from review import safeguards, wording
from review.models import Safeguards

SHOWN = 5
"""How many rows are named under each heading of a project. Hard rules are all named."""
UNREADABLE = "The memory in use cannot be read through, so there is no telling what it has that the backup lacks."
COMES_BACK = (
    "This computer syncs, so all the later changes come back at the next sync. If you want to be rid of them, "
    "undo them or restore one project, or run `flowstate sync leave` before you restore."
)
HEADINGS = {
    Since.ADDED: "Lost",
    Since.EDITED: "Edits taken back",
    Since.MOVED: "Moved back to another project",
    Since.DELETED: "Deleted since, and back again",
}


def memory_losses(backup: BaseDatabaseWrapper) -> list[str]:
    """Describe, project by project, what the memory has that the backup lacks."""
    by_project: dict[UUID, list[Difference]] = defaultdict(list)
    for change in differences.find(backup):
        by_project[change.project].append(change)
    return [
        line for project in Project.objects.order_by("name") for line in _describe_project(project, by_project, backup)
    ]


def losses_if_readable(backup: BaseDatabaseWrapper) -> list[str]:
    """Describe the memory's losses, also if it is damaged."""
    try:
        database.prepare()
        return memory_losses(backup)
    except Refusal:
        # A file that does not even open is moved aside as it is, so nothing of it is lost.
        return [UNREADABLE] if restoring.is_whole(location.database_file()) else []
    except DatabaseError:
        return [UNREADABLE]


def about_sync() -> str:
    """Return what the owner has to know of sync before they restore the whole memory, or "" if it is off."""
    return COMES_BACK if seat.current() is not None else ""


def about_sync_of_project() -> str:
    return (
        "This computer syncs, so the project is put back on your other computers too."
        if seat.current() is not None
        else ""
    )


def aftermath(done: Restored) -> list[str]:
    """Return what the owner has to know once a backup is restored."""
    carried = done.carried
    lines = [_about_job(job) for job in done.jobs]
    syncs = done.is_live and seat.current() is not None
    if syncs:
        lines.append(
            "The restore has worked. Since this computer syncs, the next sync adds all the later changes again, "
            "deletes and erasures too."
        )
    elif carried.erasures:
        lines.append("It may hold again what you have erased since. Delete and erase that once more.")
    if not done.is_live:
        return lines
    lines.append("Your apps now use the restored memory, with the backup's hard rules, review mode and approvals.")
    if carried.from_backup:
        lines.append(f"These are back as the backup has them: {', '.join(carried.from_backup)}.")
        lines.append("If you have revoked, paused or changed anything since it was made, do that again.")
    if carried.left_out:
        lines.append(f"Today's sign-ins stay, and these of the backup do not work: {', '.join(carried.left_out)}.")
    return lines


def _about_job(job: BulkJob) -> str:
    state = f"Project #{job.project_id} was {job.get_task_display()} when the backup was made, and is closed in it."
    if not job.change_id:
        return f"{state} Another computer was doing that, and only a sync brings the rest. An earlier backup may do."
    if job.task == BulkJob.Task.UNDO:
        return f"{state} FlowState finishes that when this memory is next used."
    return f"{state} FlowState finishes that when this memory is next used, and it can still be undone."


def loses_a_guard(losses: list[str]) -> bool:
    return any(line.startswith("  Guard lost: ") for line in losses)


def project_losses(then: Project, backup: BaseDatabaseWrapper) -> list[str]:
    if (project := Project.objects.filter(uuid=then.uuid).first()) is None:
        return []
    found = [change for change in restores.differences_in(then, backup) if change.since is not Since.MOVED]
    lines = _describe_project(project, {project.uuid: found}, backup, is_alone=True)
    if others := restores.affected_in_other_projects(found):
        lines.append("In other projects, these refer to what is lost, and go or lose that reference:")
        lines += [f"  {wording.plain(row.reference)} {one_line(row.title, 70)}" for row in others]
    return lines


def _describe_project(
    project: Project, by_project: dict[UUID, list[Difference]], backup: BaseDatabaseWrapper, *, is_alone: bool = False
) -> list[str]:
    found = [change for change in by_project.get(project.uuid, []) if change.model not in (Rule, Safeguards, Alert)]
    is_new = any(change.model is Project and change.since is Since.ADDED for change in found)
    if project.is_everywhere or is_new:  # Every memory makes its own Everywhere.
        found = [change for change in found if change.model is not Project]
    lines = [*_describe_rules(project, backup), *_describe_safeguards(project, backup, is_alone=is_alone)]
    for since in HEADINGS:
        lines += _describe_rows([change for change in found if change.since is since], backup)
    if is_new and not project.is_everywhere:
        lines.insert(0, "The whole project is lost: it is not in the backup.")
    if not lines:
        return []
    name = f"{EVERYWHERE_NAME}, and the whole install" if project.is_everywhere else one_line(project.name, 120)
    return [f"{name}:", *(f"  {line}" for line in lines)]


def _describe_rows(found: list[Difference], backup: BaseDatabaseWrapper) -> Iterator[str]:
    if not found:
        return
    yield f"{HEADINGS[found[0].since]}: {describe_counts(Counter(wording.noun(change.type_name) for change in found))}."
    # Records say most about the work, so they are named first.
    records_first = sorted(
        found, key=lambda change: (change.type_name != change.model.type_name(), change.key), reverse=True
    )
    for change in records_first[:SHOWN]:
        with schema.using(backup if change.since is Since.DELETED else schema.in_use()):
            row = change.model._default_manager.filter(pk=change.key).first()
            line = f"  {wording.plain(row.reference)} {one_line(row.title, 70)}".rstrip() if row else ""
        if line:
            yield line
    if len(found) > SHOWN:
        yield f"  and {len(found) - SHOWN:,} more"


def _describe_rules(project: Project, backup: BaseDatabaseWrapper) -> Iterator[str]:
    def in_force() -> dict[str, Rule]:
        return {rule.text: rule for rule in Rule.objects.in_force().filter(project__uuid=project.uuid).order_by("pk")}

    now = in_force()
    with schema.using(backup):
        then = in_force()
    for fate, rules, others in [("lost", now, then), ("back", then, now)]:
        for text, rule in rules.items():
            if text not in others:
                yield f"Hard rule {fate}: R{rule.pk} {' '.join(text.split())}"
            guard = rule.guard.minus(others[text].guard) if text in others else rule.guard
            yield from (f"Guard {fate}: R{rule.pk} on {words}" for words in guard.in_words())


def _describe_safeguards(project: Project, backup: BaseDatabaseWrapper, *, is_alone: bool) -> Iterator[str]:
    """Describe how the restore would change the project's own settings. The install's come under Everywhere."""
    own_now, install_now = _own_settings(project.uuid), _own_settings(EVERYWHERE)
    with schema.using(backup):
        own_then, install_then = _own_settings(project.uuid), _own_settings(EVERYWHERE)
    if own_now == own_then:
        return
    if is_alone and not project.is_everywhere:
        install_then = install_now
    mode_now, approvals_now = _in_force(own_now, install_now)
    mode_then, approvals_then = _in_force(own_then, install_then)
    if mode_now != mode_then:
        yield f"The review mode goes from {mode_now} back to {mode_then}."
    if approvals_now != approvals_then:
        yield f"Approvals are switched {'on' if approvals_then else 'off'} again."


Settings = tuple[safeguards.Level, bool | None]
"""A review mode, and whether approvals are on. Either may be unset."""


def _own_settings(project: UUID) -> Settings:
    row = Safeguards.objects.filter(project__uuid=project).first() or Safeguards()
    return safeguards.Level(row.mode, tuple(row.kinds)), row.approvals


def _in_force(own: Settings, install: Settings) -> tuple[safeguards.Level, bool]:
    own_level, own_approvals = own
    install_level, install_approvals = install
    approvals = bool(install_approvals if own_approvals is None else own_approvals)
    for level in (own_level, install_level):
        if level.mode:
            return level, approvals
    return safeguards.DEFAULT, approvals
