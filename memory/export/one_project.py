"""One project's part of an export: its rows and their history, and nothing of another project or of this computer."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import CASCADE, QuerySet

from flowstate_site.lib.chunks import in_chunks
from memory.export import archive
from memory.models import Alert, Change, Event, Leftover, Project, Record, Revision, RowChange
from memory.models.snapshots import Snapshot

SHARED = (
    *("project", "component", "record", "attempt", "solution", "link", "mute", "conflict", "rule", "handoff"),
    *("variable", "method", "attachment", "skill", "note", "review_item", "setting"),
)
"""Each type comes after those that it refers to. An alert is always about another project."""
LOCAL_ITEMS = ("session_summary", "card_offer")
"""These kinds of review item are about this computer, so neither a project's export nor sync carries them."""


class ProjectExport:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.keys: dict[str, set[int]] = defaultdict(set)
        """The keys of the rows that are written, by type, whether they exist or are only in the history."""
        self.deleted_records = 0
        self._named: set[tuple[str, int]] = set()
        self._first_entries: dict[int, tuple[int, str, int, Event]] = {}

    def write(self, on_row: Callable[[], object] | None = None) -> Iterator[str]:
        return archive.write_rows(self.rows(), on_row, project=str(self.project.uuid))

    def rows(self) -> Iterator[tuple[str, Snapshot]]:
        for name in SHARED:
            self._choose(name)
        own_revisions = set(Revision.objects.filter(project=self.project).values_list("pk", flat=True))
        hashes = self._choose_history(own_revisions)
        for name in archive.TYPES:
            if name == "leftover":
                entries = Leftover.objects.order_by("pk").values_list("entry", flat=True)
                yield from ((name, {"entry_id": key}) for key in entries if key in self.keys["row_change"])
            for chunk in in_chunks(sorted(self.keys[name])):
                for fields in archive.fields_of(name, archive.model_of(name).objects.filter(pk__in=chunk)):
                    yield name, self._line(name, fields)
        yield from archive.files(hashes)

    def _choose(self, name: str) -> None:
        """Choose the rows that are in the project or were last in it, unless they tell of something outside it."""
        model = archive.model_of(name)
        live = model.objects.filter(**{"pk" if model is Project else "project": self.project.pk})
        keys = set(live.values_list("pk", flat=True))
        gone = RowChange.objects.gone().filter(model=archive.TYPES[name]).exclude(key__in=model.objects.values("pk"))
        last_homes = dict(gone.order_by("pk").values_list("key", "project"))
        deleted = set() if model is Project else {key for key, home in last_homes.items() if home == self.project.pk}
        keys |= deleted
        if model is Record:
            keys -= _todos_of_alerts()
        keys -= {fields["id"] for fields in archive.fields_of(name, live) if self._is_foreign(name, fields)}
        if name == "review_item":
            # What an import proposes is in its entries, which stay here.
            keys -= set(live.filter(kind="import", status="pending").values_list("pk", flat=True))
            keys -= self._items_of_other_records()
        for entry in self._entries(name, keys):
            if any(self._is_foreign(name, side) for side in (entry.before, entry.after) if side):
                keys.discard(entry.key)
        self.keys[name] = keys
        for chunk in in_chunks(keys):
            if model is Record:
                self._named.update(Record.objects.filter(pk__in=chunk).values_list("kind", "number"))
                self._named.update(gone.filter(key__in=chunk).values_list("record_type", "record_id"))
                self.deleted_records += gone.filter(key__in=chunk).not_erased().values("key").distinct().count()
            else:
                self._named.update((name, key) for key in chunk)

    def _is_foreign(self, name: str, fields: Snapshot) -> bool:
        """Return whether a row with these fields is about another project, or about this computer."""
        for column, target, field in archive.references(name):
            is_parent = field.remote_field.on_delete is CASCADE and column != "project_id" and target != name
            if is_parent and fields.get(column) and fields[column] not in self.keys[target]:
                return True
        if name == "review_item":
            payload = fields.get("payload", {})
            is_about_another = (
                "record_id" in payload and (payload["record_type"], payload["record_id"]) not in self._named
            )
            return fields.get("kind") in LOCAL_ITEMS or "alert" in payload or is_about_another
        return bool(fields.get("external_path"))

    def _items_of_other_records(self) -> set[int]:
        """Return the items that have become a record which is now elsewhere. They hold its words."""
        decisions = RowChange.objects.filter(project=self.project, record_type="review_item", before__isnull=False)
        made = RowChange.objects.filter(change__in=decisions.values("change"), model=archive.TYPES["record"])
        changes = {change for change, key in made.values_list("change", "key") if key not in self.keys["record"]}
        return {key for change, key in decisions.values_list("change", "key") if change in changes}

    def _entries(self, name: str, keys: set[int]) -> Iterator[RowChange]:
        """Yield the entries about these rows, also from their time in another project."""
        entries: QuerySet[RowChange] = RowChange.objects.filter(model=archive.TYPES[name])
        wanted = [pk for pk, key in entries.values_list("pk", "key").iterator() if key in keys]
        for chunk in in_chunks(wanted):
            yield from entries.filter(pk__in=chunk)

    def _choose_history(self, own_revisions: set[int]) -> set[str]:
        """Choose the entries, their changes, and all authors and revisions. Return the attached files' hashes."""
        hashes = set()

        def note(name: str, fields: Snapshot) -> None:
            for column, target, _ in archive.references(name):
                key = fields.get(column)
                if key and (target == "author" or (target == "revision" and key in own_revisions)):
                    self.keys[target].add(key)
            hashes.add(fields.get("sha256", ""))

        for name in SHARED:
            for chunk in in_chunks(self.keys[name]):
                for fields in archive.fields_of(name, archive.model_of(name).objects.filter(pk__in=chunk)):
                    note(name, fields)
            for entry in self._entries(name, self.keys[name]):
                self.keys["row_change"].add(entry.pk)
                self.keys["change"].add(entry.change_id)
                about = entry.pk, entry.record_type, entry.record_id, _event_of(entry)
                self._first_entries[entry.change_id] = min(about, self._first_entries.get(entry.change_id, about))
                for side in filter(None, (entry.before, entry.after)):
                    note(name, side)
        for chunk in in_chunks(self.keys["change"]):
            self.keys["author"].update(Change.objects.filter(pk__in=chunk).values_list("author", flat=True))
        return hashes

    def _line(self, name: str, fields: Snapshot) -> Snapshot:
        line = {column: value for column, value in self._within(name, fields).items() if value is not None}
        if name == "revision":  # What has become of its branch is as this computer's checkout has it.
            return {column: value for column, value in line.items() if column not in ("tip", "is_merged")}
        if name == "change":
            line.pop("window", None)
            if (line["record_type"], line["record_id"]) not in self._named:
                _, line["record_type"], line["record_id"], line["event"] = self._first_entries[line["id"]]
        if name == "row_change":
            for side in line.keys() & {"before", "after"}:
                line[side] = self._within(archive.type_of(line["model"]) or "", line[side])
        return line

    def _within(self, name: str, fields: Snapshot) -> Snapshot:
        """Empty the references to what is left out. A record that was moved here is told of as always having been."""
        within: dict[str, Any] = dict(fields)
        for column, target, _ in archive.references(name):
            if column == "project_id" and column in fields:
                within[column] = self.project.pk
            elif fields.get(column) and fields[column] not in self.keys[target]:
                within[column] = None
        return within


def _todos_of_alerts() -> set[int]:
    """Return the todos that a change to a shared component has made. They quote the other project's record."""
    alerts = RowChange.objects.filter(record_type=Alert.type_name(), after__has_key="todo_id")
    return {*alerts.values_list("after__todo_id", flat=True), *Alert.objects.values_list("todo", flat=True)}


def _event_of(entry: RowChange) -> Event:
    if entry.before is None:
        return Event.ERASED if entry.is_erased else Event.CREATED
    return Event.DELETED if entry.after is None else Event.EDIT
