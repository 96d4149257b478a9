"""Merging what a `Plan` has found to be new: change by change, in the export's order and in short transactions."""

import json
import time
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple
from uuid import UUID

from django.db import DataError, IntegrityError, transaction
from django.utils import timezone

from flowstate_site.lib.db import locks
from identity.models import Author
from memory.db import numbers
from memory.export import archive
from memory.models import BulkJob, Change, RowChange, snapshots, versions
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName
from memory.text.counts import number_of
from review.imports import batches, reserving
from review.imports.copying import Writer, check_no_job_is_under_way
from review.imports.found import Remark
from review.imports.matching import JOURNALED
from review.imports.merge_plan import FLOWSTATE_ID, Plan
from review.imports.renumbering import DanglingError
from review.merging import arriving_jobs, asking, baseline, merge
from review.merging.merge import Arrival
from review.merging.rows import MERGER, NeedsRepairError
from review.models import ImportEntry, Item, ItemKind

BEFORE_THE_HISTORY = ("author", "session", "revision")
AFTER_THE_HISTORY = ("captured_commit", "import_entry")
UNSTORABLE = (IntegrityError, DataError, DanglingError)
ENTRIES_AT_ONCE = 2 * batches.CHUNK
MOST_ENTRIES_AT_ONCE = 8_000
"""Entries that break a rule are tried again together with the next, up to this many. Those may have the repair."""


class New(NamedTuple):
    """An entry that is new here, in the export's ids."""

    turn: int
    type: str
    key: int
    line: int
    fields: Snapshot


class MergeWriter:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.row_map, self.report = plan, plan.row_map, plan.report
        self.copier = Writer(plan.row_map, plan.document, plan.report)
        self.renumbering = self.copier.renumbering
        self._author = lru_cache(256)(lambda key: Author.objects.get(pk=key))

    def write(self) -> None:
        asked_before = set(Item.objects.pending().filter(kind=ItemKind.MERGE).values_list("pk", flat=True))
        # A repair can reach any row, and not only those that the export has.
        baseline.complete_all()
        reserving.reserve(self.row_map, [*BEFORE_THE_HISTORY, *JOURNALED, *AFTER_THE_HISTORY])
        self.copier.write_files(only=self.plan.files)
        for name in BEFORE_THE_HISTORY:
            self.copier.write_rows(name)
        self.row_map.set_key("author", FLOWSTATE_ID, Author.objects.for_actor(MERGER).pk)
        began = timezone.now()
        self._merge_all()
        self._follow_import_entries()
        for name in AFTER_THE_HISTORY:
            self.copier.write_rows(name)
        self.copier.write_pauses_and_leftovers()
        # An export has all there is to come of a bulk job, even if that is only a part.
        arriving_jobs.give_up(BulkJob.objects.filter(change=None, noted_at__gte=began))
        if asked := Item.objects.pending().filter(kind=ItemKind.MERGE).exclude(pk__in=asked_before).count():
            self.report.notes.append(
                f"Some things were changed in both memories. `flowstate review` shows {number_of(asked, 'question')}."
            )

    def _merge_all(self) -> None:
        advance = self.report.on_progress("Merging", self.plan.entries)
        chunks = self._chunks()
        following = next(chunks, [])
        while following:
            chunk, following = following, next(chunks, [])
            while True:
                try:
                    self._merge_or_report(chunk, is_last=not following)
                    break
                except NeedsRepairError:
                    enough = 2 * len(chunk)
                    while following and len(chunk) < enough:
                        chunk, following = chunk + following, next(chunks, [])
            for _ in chunk:
                advance()
            if following:
                time.sleep(batches.PAUSE_SECONDS)

    def _chunks(self) -> Iterator[list[New]]:
        chunk: list[New] = []
        unbroken_until = 0
        news = self.row_map.run("SELECT turn, type, key, line, entry FROM news ORDER BY turn, id")
        for turn, together in groupby(news, itemgetter(0)):
            chunk += [New._make([*values, json.loads(text)]) for *values, text in together]
            unbroken_until = max(unbroken_until, self.plan.unbroken.get(turn, 0))
            if len(chunk) >= ENTRIES_AT_ONCE and turn >= unbroken_until:
                yield chunk
                chunk = []
        if chunk:
            yield chunk

    def _merge_or_report(self, chunk: list[New], *, is_last: bool) -> None:
        try:
            self._merge(chunk, may_repair=is_last or len(chunk) >= MOST_ENTRIES_AT_ONCE, asks=is_last)
        except UNSTORABLE:  # Try again one by one, to find the change that it is.
            for _, group in groupby(chunk, itemgetter(0)):
                together = list(group)
                try:
                    self._merge(together, may_repair=True, asks=False)
                except UNSTORABLE:
                    for new in together:
                        self._give_up(new, "it cannot be stored")
            self._merge([], may_repair=True, asks=is_last)

    @transaction.atomic
    def _merge(self, chunk: list[New], *, may_repair: bool, asks: bool) -> None:
        locks.hold(locks.EVERYTHING)
        check_no_job_is_under_way()
        self._place_changes(chunk)
        arrivals = []
        built: dict[int, RowChange] = {}
        for key, together in groupby(chunk, lambda new: new.fields["change_id"]):
            entries = {new.fields["id"]: entry for new in together if (entry := self._entry(new))}
            if entries:
                arrivals.append(self._arrival(key, list(entries.values())))
                built |= entries
        merge.merge(arrivals, may_repair=may_repair)
        if asks:
            asking.ask()
        placed = [(entry.pk, key) for key, entry in built.items()]
        self.row_map.database.executemany("UPDATE rows SET key = ? WHERE type = 'row_change' AND id = ?", placed)

    def _place_changes(self, chunk: list[New]) -> None:
        """Give the changes their keys. That is only done under the lock, since the keys are the journal's order."""
        new = "SELECT 1 FROM rows WHERE type = 'change' AND id = ? AND state = 'new'"
        changes = dict.fromkeys(each.fields["change_id"] for each in chunk)
        unknown = [key for key in changes if self.row_map.run(new, [key]).fetchone()]
        placed = zip(numbers.new_keys(Change, len(unknown)) if unknown else [], unknown, strict=True)
        self.row_map.database.executemany("UPDATE rows SET key = ? WHERE type = 'change' AND id = ?", placed)
        self.row_map.place.cache_clear()

    def _arrival(self, key: int, entries: list[RowChange]) -> Arrival:
        fields = self.plan.change(key)
        undone = self.row_map.fields("change", fields.pop("undoes_id", None))
        change = Change(**snapshots.values(Change, self.renumbering.row("change", fields)))
        change.author = self._author(change.author_id)
        if fields.get("project_id") and not change.project_id:
            change.project_id = entries[0].project_id
        if not change.record_id:
            change.record_type, change.record_id = entries[0].record_type, entries[0].record_id
        return Arrival(change, entries, undone["code"] if undone else "")

    def _entry(self, new: New) -> RowChange | None:
        place, told = self.row_map.place(new.type, new.key), new.fields
        if place is None:
            return None
        uuid = UUID(self._our_uuid(self.row_map.uuid(new.type, new.key) or ""))
        record_id = self.renumbering.id(told["record_type"], told["record_id"]) or place.key
        name = RowName(archive.TYPES[new.type], place.key, uuid, told["record_type"], record_id)
        try:
            before, after = (self._side(new, name, told.get(side)) for side in ("before", "after"))
        except DanglingError as error:
            self._give_up(new, f"its {error.missing_type} is not there")
            return None
        return RowChange(
            **name._asdict(),
            project_id=self.renumbering.id("project", self._project(new, told["project_id"])) or 0,
            subject=UUID(self._our_uuid(told["subject"])),
            before=before,
            after=after,
            follows=told["follows"],
        )

    def _side(self, new: New, name: RowName, told: Snapshot | None) -> Snapshot | None:
        if told is None:
            return None
        # What a row is known by is never taken from a payload, which could then write over another row.
        known_by: Snapshot = {"id": new.key, "uuid": str(name.uuid)}
        if new.type == "record":
            known_by |= {"kind": name.record_type, "number": new.fields["record_id"]}
        if "project_id" in told:
            known_by["project_id"] = self._project(new, told["project_id"])
        fields = told | {field: value for field, value in known_by.items() if field in told}
        side = self.renumbering.row(new.type, fields, is_live=False, kind=name.record_type)
        if new.type == "record" and "number" in side and self.plan.matching.ours(new.type, new.key):
            history = versions.history_of(name)
            side["former_number"] = history.merged().values.get("former_number") if history.versions else None
        if side.get("kind") == ItemKind.MERGE:
            cause, *lost = map(self._our_mention, [side["payload"]["cause"], *side["payload"]["lost"]])
            side["payload"] = side["payload"] | {"cause": cause, "lost": sorted(lost)}
        return side

    def _project(self, new: New, key: int) -> int:
        """Return the project, or the row's last one if it was moved out of one that is erased here."""
        return key if self.row_map.place("project", key) else int(new.fields["home_id"])

    def _our_uuid(self, theirs: str) -> str:
        return self.plan.matching.aliases.get(theirs, theirs)

    def _our_mention(self, mention: str) -> str:
        code, uuid = mention.split()
        return f"{code} {self._our_uuid(uuid)}"

    def _follow_import_entries(self) -> None:
        """Note what the other memory has saved or taken back of an import that both have, or it would be done twice."""
        known = """
            SELECT key, fields FROM rows CROSS JOIN lines USING (type, id)
            WHERE rows.type = 'import_entry' AND state IN ('same', 'different')
        """
        is_approved = lru_cache(16)(lambda uuid: Item.objects.filter(uuid=uuid, status=Item.Status.APPROVED).exists())
        for key, text in self.row_map.run(known):
            fields = json.loads(text)
            is_done = bool(fields.get("is_done"))
            behind = ImportEntry.objects.filter(pk=key).exclude(is_done=is_done)
            if is_done == is_approved(fields["batch"]) and behind.exists():
                change = self.renumbering.id("change", fields.get("change_id"))
                behind.update(is_done=is_done, change=change, is_left_out=bool(fields.get("is_left_out")))

    def _give_up(self, new: New, why: str) -> None:
        if not self.plan.matching.ours(new.type, new.key):
            self.row_map.give_up(new.type, new.key)
        named = f"{new.fields['record_type'].replace('_', ' ')} #{new.fields['record_id']}"
        self.report.remark(self.plan.document.path, Remark(new.line, f"a change to {named} is left out: {why}"))
