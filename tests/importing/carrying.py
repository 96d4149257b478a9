"""Carrying exports between two people's computers. The functions without a `Machine` run inside one's process."""

from unittest import mock

from flowstate_site.lib import console
from identity.models import LASTING, Author
from memory.export import archive
from memory.models import Component, Journaled, Project, snapshots
from tests.support.imports import owners_command

OF_ONE_MEMORY = {
    "id",
    "uuid",
    "number",
    "former_number",
    "key",
    "payload",
    "fold",
    "outcome",
    "session_id",
    "picked_up_in_id",
}


def export(machine, *flags):
    file = machine.computer.home / f"{'project' if flags else 'all'}.jsonl"
    machine.do("command", "export", file, *flags)
    return file


def carry(source, target, *flags):
    """Export at one computer, and import that at the other as its owner. Returns all that the import said."""
    return take(target, export(source, *flags))


def take(machine, file, *flags):
    return machine.do("tests.importing.carrying.import_and_say_yes", file, *flags)


def contents(machine, project=None):
    return machine.do("tests.importing.carrying.rows_by_uuid", project)


def import_and_say_yes(*arguments):
    with mock.patch.object(console, "ask_yes_no", return_value=True):
        said = owners_command("import", *arguments)
    return said.err + said.out


def rows_by_uuid(project=None):
    """The rows without their ids, which are each memory's own."""
    found = {}
    for name in archive.TYPES:
        model = archive.model_of(name)
        if issubclass(model, Journaled):
            for row in model.objects.all():
                if not project or Project.objects.get(pk=row.project_pk).name == project:
                    found[_name(row)] = {"type": name, **_without_ids(name, row)}
    return found


def _name(row):
    """A project or a component that both had made keeps its own UUID in each."""
    if isinstance(row, Project | Component):
        return f"{row.key} in {Project.objects.get(pk=row.project_pk).key}"
    return str(row.uuid) if isinstance(row, Journaled) else None


def _without_ids(name, row):
    fields = snapshots.take(row)
    for column, _, field in archive.references(name):
        if target := getattr(row, field.name):
            is_author = isinstance(target, Author)
            fields[column] = [getattr(target, each) for each in LASTING] if is_author else _name(target)
    return {column: value for column, value in fields.items() if column not in OF_ONE_MEMORY}
