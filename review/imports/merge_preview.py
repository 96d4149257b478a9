"""Telling the owner what a merge will do to the rows that are here, and which rules and settings it brings."""

from collections import Counter, defaultdict
from enum import StrEnum

from identity.models import Pause
from memory.models import snapshots, versions
from memory.models.snapshots import Snapshot
from memory.models.versions import History, Version
from memory.text.counts import noun_for
from memory.text.limits import one_line
from review.imports.matching import Ours
from review.imports.report import Report
from review.imports.row_map import RowMap

NAMED = 10
UNTOLD = ("claim", "alert")


class Effect(StrEnum):
    EDIT = "edit"
    DELETE = "delete"
    RESTORE = "restore"
    ERASURE = "erasure"


HEADINGS = {
    Effect.EDIT: "It edits",
    Effect.DELETE: "It deletes",
    Effect.RESTORE: "It brings back",
    Effect.ERASURE: "It erases for good",
}


class Preview:
    def __init__(self, row_map: RowMap) -> None:
        self.row_map = row_map
        self.counts = Counter[Effect]()
        self.named: dict[Effect, list[str]] = defaultdict(list)
        self.safeguards: list[str] = []
        """These are all named, however many they are, since they direct the owner's apps."""
        self.staying_deleted = 0

    def note(self, name: str, history: History, new: list[Version], ours: Ours | None) -> None:
        """Note a row of the export, with those of its versions that are new here."""
        row = None if history.is_erased else history.merged().row
        effect = _effect(history, row, new, ours) if ours and new and name not in UNTOLD else None
        if ours and effect:
            self.counts[effect] += 1
            if len(self.named[effect]) < NAMED:
                self.named[effect].append(_label(history, ours))
        elif ours and row and not ours.is_live and name == "record":
            self.staying_deleted += 1
        if row and (effect or not ours) and (said := self._safeguard(name, row, is_known=bool(ours))):
            self.safeguards.append(one_line(said, 2_000))

    def add_to(self, report: Report) -> None:
        for effect in filter(self.counts.get, Effect):
            report.new[effect.value] += self.counts[effect]
            report.effects += [f"{HEADINGS[effect]} {label}" for label in self.named[effect]]
            if more := self.counts[effect] - len(self.named[effect]):
                report.effects.append(f"{HEADINGS[effect]} {more:,} more.")
        report.effects += self.safeguards
        paused = {fields["name"] for fields, _ in self.row_map.keyless("pause")}
        if report.new:
            paused -= set(Pause.objects.values_list("name", flat=True))
            report.effects += [f"It pauses the app {one_line(name, 80)}." for name in sorted(paused)]
        report.duplicates = max(0, report.duplicates - self.counts.total() - self.staying_deleted)
        if self.staying_deleted:
            report.left_out["deleted since an earlier import"] += self.staying_deleted

    def _safeguard(self, name: str, row: Snapshot, *, is_known: bool) -> str:
        if name not in ("rule", "setting", "trusted_app"):
            return ""
        project = (self.row_map.fields("project", row["project_id"]) or {}).get("name", "a deleted project")
        if name == "trusted_app":
            return f"It {'trusts' if row['is_trusted'] else 'does not trust'} {row['name']} to ask you for decisions."
        if name == "setting":
            approvals = {True: ", and approvals on", False: ", and approvals off"}.get(row["approvals"], "")
            return f"Review in {project}: mode {row['mode'] or 'not set'}{approvals}."
        if row["removed_at"]:
            return f"It removes a hard rule of {project}: {row['text']}" if is_known else ""
        guard = ", ".join([*row["blocked_commands"], *row["blocked_paths"]])
        return f"Hard rule for {project}: {row['text']}" + (f" (it blocks {guard})" if guard else "")


def _effect(history: History, row: Snapshot | None, new: list[Version], ours: Ours) -> Effect | None:
    if ours.is_erased:
        return None
    if history.is_erased:
        return Effect.ERASURE
    if row is None:
        return Effect.DELETE if ours.is_live and any(version.is_removal for version in new) else None
    if not ours.is_live:
        is_undone = any(version.entry.before is None and version.ancestors for version in new)
        return Effect.RESTORE if is_undone else None
    stored = _stored(history, ours)
    for version in new:
        # The creation of a row that is joined with ours edits only what it says otherwise.
        is_joined = not version.ancestors
        said = version.written.keys() - versions.UNSPOKEN
        if any(
            not is_joined or (not name.endswith("_id") and version.written[name] != stored.get(name)) for name in said
        ):
            return Effect.EDIT
    return None


def _stored(history: History, ours: Ours) -> Snapshot:
    row = history.name.type._default_manager.filter(pk=ours.key).first()
    return snapshots.take(row) if row else {}


def _label(history: History, ours: Ours) -> str:
    """Name the row as it is known here."""
    model = history.name.type
    stored = _stored(history, ours) or history.merged().values
    title = stored.get(model.TITLE) or stored.get("name") or ""
    reference = f"{noun_for(ours.record_type)} #{ours.record_id}"
    return f"{reference}: {one_line(title, 80)}" if title else f"{reference}."
