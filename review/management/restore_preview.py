"""What a restore would take back, in words. The owner reads it before agreeing."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.db.backends.base.base import BaseDatabaseWrapper

from memory.backups import differences
from memory.backups.differences import Difference, Since
from memory.db import schema
from memory.models import Alert, Project, Rule
from memory.models.projects import EVERYWHERE, EVERYWHERE_NAME
from memory.text.counts import counted
from memory.text.limits import one_line
from memory.work import restores
from review import safeguards
from review.models import Safeguards

SHOWN = 5
"""Of each sort in each project, the newest are named. Hard rules all are."""
HEADINGS = {
    Since.ADDED: "Lost",
    Since.EDITED: "Edits taken back",
    Since.MOVED: "Moved back to another project",
    Since.DELETED: "Deleted since, and back again",
}


def of_memory(backup: BaseDatabaseWrapper) -> list[str]:
    """Nothing if the memory has nothing that the backup lacks, as when it is empty."""
    by_project: dict[UUID, list[Difference]] = defaultdict(list)
    for each in differences.find(backup):
        by_project[each.project].append(each)
    return [line for project in Project.objects.order_by("name") for line in _of(project, by_project, backup)]


def of_project(then: Project, backup: BaseDatabaseWrapper) -> list[str]:
    if (project := Project.objects.filter(uuid=then.uuid).first()) is None:
        return []
    found = [each for each in restores.differences_in(then, backup) if each.since is not Since.MOVED]
    lines = _of(project, {project.uuid: found}, backup, is_alone=True)
    if others := restores.reach_into_others(found):
        lines.append("In other projects, these refer to what is lost, and go or lose that reference:")
        lines += [f"  {row.reference} {one_line(row.title, 70)}" for row in others]
    return lines


def _of(
    project: Project, by_project: dict[UUID, list[Difference]], backup: BaseDatabaseWrapper, *, is_alone: bool = False
) -> list[str]:
    found = [each for each in by_project.get(project.uuid, []) if each.model not in (Rule, Safeguards, Alert)]
    is_new = any(each.model is Project and each.since is Since.ADDED for each in found)
    if project.is_everywhere or is_new:  # Every memory makes its own Everywhere.
        found = [each for each in found if each.model is not Project]
    lines = [*_rules(project, backup), *_safeguards(project, backup, is_alone=is_alone)]
    for since in HEADINGS:
        lines += _work([each for each in found if each.since is since], backup)
    if is_new and not project.is_everywhere:
        lines.insert(0, "The whole project is lost: it is not in the backup.")
    if not lines:
        return []
    name = f"{EVERYWHERE_NAME}, and the whole install" if project.is_everywhere else one_line(project.name, 120)
    return [f"{name}:", *(f"  {line}" for line in lines)]


def _work(found: list[Difference], backup: BaseDatabaseWrapper) -> Iterator[str]:
    if not found:
        return
    yield f"{HEADINGS[found[0].since]}: {counted(Counter(each.type_name for each in found))}."
    # Records say most about the work, so they are named first.
    telling = sorted(found, key=lambda each: (each.type_name != each.model.type_name(), each.key), reverse=True)
    for each in telling[:SHOWN]:
        with schema.using(backup if each.since is Since.DELETED else schema.in_use()):
            row = each.model._default_manager.filter(pk=each.key).first()
            line = row and f"  {row.reference} {one_line(row.title, 70)}".rstrip()
        if line:
            yield line
    if len(found) > SHOWN:
        yield f"  and {len(found) - SHOWN:,} more"


def _rules(project: Project, backup: BaseDatabaseWrapper) -> Iterator[str]:
    def in_force() -> dict[str, int]:
        return dict(Rule.objects.in_force().filter(project__uuid=project.uuid).order_by("pk").values_list("text", "pk"))

    now = in_force()
    with schema.using(backup):
        then = in_force()
    yield from (f"Hard rule lost: R{key} {' '.join(text.split())}" for text, key in now.items() if text not in then)
    yield from (f"Hard rule back: R{key} {' '.join(text.split())}" for text, key in then.items() if text not in now)


def _safeguards(project: Project, backup: BaseDatabaseWrapper, *, is_alone: bool) -> Iterator[str]:
    """A project that has no settings of its own follows the install's, which are told of under Everywhere."""
    own_now, install_now = _chosen(project.uuid), _chosen(EVERYWHERE)
    with schema.using(backup):
        own_then, install_then = _chosen(project.uuid), _chosen(EVERYWHERE)
    if own_now == own_then:
        return
    if is_alone and not project.is_everywhere:
        install_then = install_now
    (mode_now, approvals_now), (mode_then, approvals_then) = _mix(own_now, install_now), _mix(own_then, install_then)
    if mode_now != mode_then:
        yield f"The review mode goes from {mode_now} back to {mode_then}."
    if approvals_now != approvals_then:
        yield f"Approvals are switched {'on' if approvals_then else 'off'} again."


Chosen = tuple[safeguards.Level, bool | None]


def _chosen(project: UUID) -> Chosen:
    row = Safeguards.objects.filter(project__uuid=project).first() or Safeguards()
    return safeguards.Level(row.mode, tuple(row.kinds)), row.approvals


def _mix(own: Chosen, install: Chosen) -> tuple[safeguards.Level, bool]:
    level = next((each for each in (own[0], install[0]) if each.mode), safeguards.DEFAULT)
    return level, bool(install[1] if own[1] is None else own[1])
