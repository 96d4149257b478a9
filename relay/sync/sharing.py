"""What travels, and what stays on this computer."""

from collections.abc import Collection, Iterable
from uuid import UUID

from flowstate_site.lib.chunks import in_chunks
from memory.export.one_project import LOCAL_ITEMS
from memory.journal.removals import is_essential, references
from memory.models import (
    Capture,
    Claim,
    Folder,
    Journaled,
    Project,
    Record,
    RowChange,
    Unsettled,
    journaled_models,
    versions,
)
from memory.models.versions import History, RowName
from review.merging.rows import once_removed, target_of
from review.models import Item, Preference, TrustedApp

LOCAL_MODELS = (Claim, Folder, Capture, TrustedApp, Preference)
"""These are about this computer's paths, apps and name."""


def shared_models() -> list[type[Journaled]]:
    return [model for model in journaled_models() if model not in LOCAL_MODELS]


def names_of(model: type[Journaled], keys: Iterable[int]) -> dict[int, RowName]:
    """Return what the rows with these keys are known by, whether they exist, are deleted or wait for another."""
    label, sought = model._meta.label_lower, set(keys)
    found: dict[int, RowName] = {}
    for chunk in in_chunks(sought):
        if model is Record:
            records = Record.objects.filter(pk__in=chunk).values_list("pk", "uuid", "kind", "number")
            found |= {record[0]: RowName(label, *record) for record in records}
        else:
            rows = model._default_manager.filter(pk__in=chunk).values_list("pk", "uuid")
            found |= {pk: RowName(label, pk, uuid, model.type_name(), pk) for pk, uuid in rows}
    if absent := sought - found.keys():
        found |= {name.key: name for name in once_removed(model, absent)}
        found |= {row.key: RowName.of(row) for row in Unsettled.objects.filter(model=label) if row.key in absent}
    return found


class Sharing:
    """Tells which rows stay here. It remembers what it has read, so make one for each batch of changes."""

    def __init__(self, kept_out: Collection[UUID]) -> None:
        projects = RowChange.objects.filter(subject__in=kept_out, record_type=Project.type_name())
        self.kept_out = set(projects.values_list("key", flat=True))
        self._histories: dict[RowName, History] = {}
        self._is_private: dict[RowName, bool] = {}

    def load(self, names: Iterable[RowName]) -> None:
        needed = (name for name in names if self.kept_out or name.type is Item)
        self._histories |= versions.histories(name for name in needed if name not in self._histories)

    def is_local(self, name: RowName) -> bool:
        if name.type is Item:
            return self._history(name).merged().values.get("kind") in LOCAL_ITEMS
        return name.type in LOCAL_MODELS

    def is_private(self, name: RowName) -> bool:
        """Return whether the row is in a project that is kept out, or cannot do without a row that is."""
        if self.kept_out and name not in self._is_private:
            self._is_private[name] = self.home_of(name) in self.kept_out
            self._is_private[name] = self._is_private[name] or any(map(self.is_private, self._parents(name)))
        return self._is_private.get(name, False)

    def home_of(self, name: RowName) -> int:
        return self._history(name).home

    def _parents(self, name: RowName) -> Iterable[RowName]:
        values = self._history(name).merged().values
        for key in filter(is_essential, references(name.type)):
            if key.name != "project" and values.get(key.attname):
                yield from names_of(target_of(key), [values[key.attname]]).values()

    def _history(self, name: RowName) -> History:
        if name not in self._histories:
            self._histories[name] = versions.history_of(name)
        return self._histories[name]
