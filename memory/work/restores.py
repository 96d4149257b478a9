"""Putting one project back as a backup has it. That is one change in the journal, so it can be undone."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.db import IntegrityError, models
from django.db.backends.base.base import BaseDatabaseWrapper

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, flowstate
from identity.models import Author
from memory import journal
from memory.backups import differences
from memory.backups.differences import Difference, Since
from memory.backups.project_copies import Outside
from memory.backups.restoring import Backup
from memory.db import backup_files, bulk, database, numbers, schema, seat
from memory.journal import OpenChange, Receipt, contents
from memory.journal.removals import Removal, is_essential, references
from memory.models import (
    BulkJob,
    Event,
    Folder,
    Journaled,
    Link,
    Project,
    Record,
    RowChange,
    journaled_models,
    snapshots,
)
from memory.models.versions import RowName
from memory.text.counts import noun_for
from memory.work import projects


@dataclass
class Restored:
    safety_copy: Path
    receipt: Receipt | None = None
    left_out: list[str] = field(default_factory=list)
    """These rows could not come back without changing another project. Each is given with the reason."""


def find_project(reference: str, backup: BaseDatabaseWrapper) -> Project:
    """Return the project as the backup has it, found by its name there or by today's."""
    today = [project.uuid for project in Project.objects.all() if projects.is_named(project, reference)]
    with schema.using(backup):
        every = list(Project.objects.order_by("name"))
    found = [project for project in every if projects.is_named(project, reference)]
    found = found or [project for project in every if project.uuid in today]
    if not found:
        names = ", ".join(project.name for project in every) or "none"
        raise Refusal("project_not_found", f'The backup has no project "{reference}".', f"It has: {names}.")
    if len(found) > 1:
        choices = " or ".join(f'"#{project.pk}" for {project.name}' for project in found)
        raise Refusal("ambiguous", f'"{reference}" fits two projects.', f"Write {choices}.")
    with schema.using(backup):
        job = BulkJob.objects.filter(project=found[0]).first()
    if job:
        message = f"The backup has only part of {found[0].name}, which was {job.get_task_display()} just then."
        raise Refusal("bad_backup", message, "Take an earlier one, or the project's safety copy.")
    return found[0]


def differences_in(project: Project, backup: BaseDatabaseWrapper) -> list[Difference]:
    return [item for item in differences.find(backup) if project.uuid in (item.project, item.project_then)]


def affected_in_other_projects(found: list[Difference]) -> list[Journaled]:
    """Return other projects' rows that refer to what will go, such as their links to a later record."""
    added = _rows_since(found, Since.ADDED)
    if not added:
        return []
    removal = Removal.for_rows(added)
    touched = [*removal.rows, *(row for row, _ in removal.detached)]
    return [row for row in touched if row.project_pk != added[0].project_pk]


def restore(project: Project, opened: Backup) -> Restored:
    """Put the project back. What has been moved to or from another project since the backup stays where it is."""
    backup = opened.database
    with schema.using(backup):
        referring = [row for rows, _ in contents.referring_from_outside(project) for row in rows]
    try:
        with locks.atomic_with(locks.EVERYTHING):
            if today := Project.objects.filter(uuid=project.uuid).first():
                BulkJob.check_open(today.pk)
            done = Restored(backup_files.safety_copy(backup_files.BEFORE_RESTORE))
            found = differences_in(project, backup)
            _check_there_is_room(project, found)
            _check_ids_are_ours(project, found, backup)
            # It is FlowState's own change: whoever ran the command wrote none of the words that come back.
            with journal.change(flowstate("restore"), project=today) as change:
                _Restorer(change, backup, found, done.left_out, opened.outside).run()
                done.left_out += _lost_in_other_projects([*referring, *opened.referring], found)
                change.entry.project = Project.objects.get(uuid=project.uuid)
                change.describe_as(change.entry.project, Event.EDIT if today else Event.CREATED)
    except IntegrityError as error:
        raise _ids_taken(project) from error
    done.receipt = change.receipt
    return done


def _lost_in_other_projects(referring: list[Journaled], found: list[Difference]) -> list[str]:
    """Name what other projects lost together with the rows that come back. A restore does not write to them."""
    back = {(item.model, item.key_then) for item in found if item.since is Since.DELETED}
    names = dict(Project.objects.values_list("pk", "name"))
    lost = []
    for row in dict.fromkeys(referring):
        keys = [key for key in references(type(row)) if (key.related_model, getattr(row, key.attname)) in back]
        if not keys or row.is_incidental or row.project_pk not in names:
            continue
        today = type(row)._default_manager.filter(uuid=row.uuid).first()
        why = f"since that is part of {names[row.project_pk]}"
        if today:
            emptied = [key for key in keys if getattr(today, key.attname) is None]
            lost += [f"the {key.verbose_name} of {row.reference}, {why}" for key in emptied]
        elif any(map(is_essential, keys)):
            lost.append(f"{row.reference}{f' ({row.key})' if isinstance(row, Link) else ''}, {why}")
    return lost


class _Restorer:
    def __init__(
        self,
        change: OpenChange,
        backup: BaseDatabaseWrapper,
        found: list[Difference],
        left_out: list[str],
        outside: Outside,
    ) -> None:
        self.change = change
        self.backup = backup
        self.found = found
        self.left_out = left_out
        self.moved = {(item.model, item.key_then) for item in found if item.since is Since.MOVED}
        self.keys = dict(outside)
        """Each backup row's key in the database in use, or None if the row will not be there."""

    def run(self) -> None:
        edited, deleted = self._rows_in_backup(Since.EDITED), self._rows_in_backup(Since.DELETED)
        self.keys.update({(type(row), row.pk): row.pk for row in deleted})
        while stranded := [row for row in deleted if self._is_left_out(row)]:
            self.keys.update({(type(row), row.pk): None for row in stranded})
            deleted = [row for row in deleted if self.keys[type(row), row.pk]]
        # First move edited rows back to their former parents. Removing a later parent would take them along.
        for row in edited:
            self._update(row, {key.attname for key in _foreign_keys(row) if is_essential(key)})
        if added := _rows_since(self.found, Since.ADDED):
            self.change.remove(Removal.for_rows(added))
        for model in journaled_models():
            for row in edited:
                if type(row) is model:
                    self._update(row)
            self._put_back([model(**self._values(row)) for row in deleted if type(row) is model])

    def _rows_in_backup(self, since: Since) -> list[Journaled]:
        with schema.using(self.backup):
            return _rows(item._replace(key=item.key_then or 0) for item in self.found if item.since is since)

    def _is_left_out(self, row: Journaled) -> bool:
        why = ""
        if isinstance(row, Folder) and (holder := Folder.objects.filter(key=row.key).first()):
            why = "" if holder.project_id == row.project_id else "another project has that folder now"
        for key in _foreign_keys(row):
            if (value := getattr(row, key.attname)) is None or key.related_model is Author:
                continue
            if (key.related_model, value) in self.moved and is_essential(key) and not isinstance(row, Link):
                why = "what it belongs to is in another project now"
            elif (is_essential(key) or not key.null) and self._key_today(key.related_model, value) is None:
                why = "what it refers to is gone"
        if why:
            self.left_out.append(f"{noun_for(row.record_type)} #{row.record_id}, since {why}")
        return bool(why)

    def _update(self, row: Journaled, only: Collection[str] | None = None) -> None:
        if today := type(row)._default_manager.filter(uuid=row.uuid).first():
            values = self._values(row)
            # If the row's former parent cannot come back, the row stays with today's.
            parents = (key.attname for key in _foreign_keys(row) if is_essential(key) and getattr(row, key.attname))
            lost_parents = {name for name in parents if not values[name]}
            fields = set(values if only is None else only) - {"id", *lost_parents}
            self.change.update(today, **{name: values[name] for name in fields})

    def _put_back(self, rows: list[Journaled]) -> None:
        if not rows:
            return
        database.engine().skip_keys_to(type(rows[0]), max(row.pk for row in rows))
        for kind, number in dict(sorted((row.kind, row.number) for row in rows if isinstance(row, Record))).items():
            numbers.skip_to(kind, number)
        self.change.put_back(rows)

    def _values(self, row: Journaled) -> dict[str, Any]:
        values = snapshots.values(type(row), snapshots.take(row))
        for key in _foreign_keys(row):
            if values[key.attname] is not None:
                values[key.attname] = self._key_today(key.related_model, values[key.attname])
        return values

    def _key_today(self, model: Any, key: int) -> int | None:
        if (model, key) not in self.keys:
            with schema.using(self.backup):
                row = model._default_manager.filter(pk=key).first()
            self.keys[model, key] = _counterpart(row) if row else None
        return self.keys[model, key]


def _counterpart(row: models.Model) -> int | None:
    """Return the key that a row of the backup has in the database in use."""
    manager = type(row)._default_manager
    if isinstance(row, Journaled):
        return manager.filter(uuid=row.uuid).values_list("pk", flat=True).first()
    if isinstance(row, Author):
        who = {name: getattr(row, name) for name in ("app", "sign_in", "model", "machine", "identified_by")}
        return Author.objects.for_actor(Actor(**who)).pk
    # What is left is a session or a revision. A memory that has replaced a lost one may lack it.
    return manager.filter(pk=row.pk).values_list("pk", flat=True).first()


def _check_there_is_room(project: Project, found: list[Difference]) -> None:
    if rival := Project.objects.filter(key=project.key).exclude(uuid=project.uuid).first():
        message = f"Another project, #{rival.pk}, is called {rival.name} now. Nothing was changed."
        raise Refusal("restore_conflict", message, "Rename that one, and restore again.")
    is_renumbered = any(item.key != item.key_then for item in found if item.key_then and item.model is not Project)
    if is_renumbered or _rows_since(found, Since.DELETED):
        raise _ids_taken(project)


def _check_ids_are_ours(project: Project, found: list[Difference], backup: BaseDatabaseWrapper) -> None:
    """Refuse rows that this memory never had under those ids, while other computers may be handing them out."""
    if seat.current() is None:
        return
    with schema.using(backup):
        coming = _rows(item._replace(key=item.key_then or 0) for item in found if item.since is Since.DELETED)
    for chunk in in_chunks(coming):
        entries = RowChange.objects.removals().filter(key__in=[row.pk for row in chunk])
        had = set(map(RowName._make, entries.values_list(*RowName._fields)))
        if not had.issuperset(map(RowName.of_row, chunk)):
            message = f"This computer syncs, and {project.name} has ids in the backup that are not this memory's."
            raise Refusal("restore_conflict", f"{message} Nothing was changed.", _ids_taken(project).next_step)


def _ids_taken(project: Project) -> Refusal:
    return Refusal(
        "restore_conflict",
        f"Ids or names that {project.name} has in the backup are taken in this memory. Nothing was changed.",
        "An import gives them new ones: `restore --to FILE`, then `flowstate --db FILE export`, then `import`.",
    )


def _rows_since(found: list[Difference], since: Since) -> list[Journaled]:
    return _rows(item for item in found if item.since is since)


def _rows(found: Iterable[Difference]) -> list[Journaled]:
    keys: dict[type[Journaled], list[int]] = defaultdict(list)
    for item in found:
        keys[item.model].append(item.key)
    return [
        row
        for model, its_keys in keys.items()
        for chunk in in_chunks(its_keys)
        for row in model._default_manager.filter(pk__in=chunk).order_by("pk")
    ]


def _foreign_keys(row: Journaled) -> list["models.ForeignKey[Any, Any]"]:
    return [key for key in bulk.stored_fields(type(row)) if isinstance(key, models.ForeignKey)]
