"""One merge: another memory's changes go into the journal, and the rows follow.

    entries → the rows' histories → what each row is to be → repairs, until all rules hold → tables and index

A repair is a change like any other, and travels like one. So each row always is what its entries say.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import Count
from django.utils import timezone

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db import locks
from memory.db import bulk, database, guard_file, numbers
from memory.journal import erasure
from memory.models import Change, Event, Project, Record, RowChange, Unsettled
from memory.models.versions import History, RowName
from memory.recall import index
from review.erasing import erase
from review.merging import arriving_jobs, erased, invariants, references, uniqueness
from review.merging.rows import Rows
from review.merging.uniqueness import Wanted
from review.models import Item


class Arrival(NamedTuple):
    """A change from another memory, in this one's keys and not yet saved."""

    change: Change
    entries: list[RowChange]
    """Each has its `follows`, since what came before it in this journal is not what its writer had seen."""
    undoes: str = ""
    """The code of the change that it undoes."""


def merge(arrivals: Sequence[Arrival], *, may_repair: bool = True) -> None:
    """Take in changes, each of which comes after those that it follows. What is here already is passed over.

    Call it in a transaction, `asking.ask` after the last of a run, and `erase.finish` after the commit.
    Without `may_repair` it raises NeedsRepairError instead of changing a row of its own accord.
    """
    locks.hold(locks.EVERYTHING)
    rows = Rows(may_repair=may_repair)
    _enter(rows, arrivals)
    arriving_jobs.follow(arrival.change for arrival in arrivals)
    settle(rows)
    arriving_jobs.end_those_of_deleted_projects()


def settle(rows: Rows) -> None:
    """Make the tables say what the histories of the due rows do."""
    waiting = set(map(RowName.of, Unsettled.objects.filter(is_waiting=True)))
    rows.due |= waiting
    along = {name for project in rows.erased if project.type is Project for name in erased.rows_in(project)}
    along -= rows.erased
    rows.erased |= along
    rows.due |= along
    rows.load(rows.due - along)

    unchecked: set[RowName] = set()
    while rows.due:
        written, held = _write_due(rows)
        waiting = (waiting - written.keys()) | held
        unchecked |= written.keys()
        references.keep_overruled(rows, written)
        references.mend(rows, written)
        erased.take_deleted_dependants(rows, written)
        if not rows.due and any(_has_come_back(rows, name) for name in rows.new):
            references.note_leftovers(rows)  # An earlier pass of this merge may have made some.
            references.revive_orphans(rows)
            references.restore_references(rows)
        # Cycles are only looked for once every reference leads somewhere.
        if not rows.due and not invariants.mend(rows, unchecked):
            unchecked.clear()

    index.replace(list(filter(None, rows.old.values())), list(filter(None, rows.new.values())))
    if any(name.model in guard_file.SOURCES for name in rows.new):
        guard_file.refresh_after_commit()
    references.note_leftovers(rows)
    _note_unsettled(rows, waiting)
    if rows.erased:
        erase.follow(erased.scope(rows, rows.erased - along, along))


def _enter(rows: Rows, arrivals: Sequence[Arrival]) -> None:
    """Save the changes and entries that are new here, and add them to their rows' histories."""
    rows.load(RowName.of(entry) for arrival in arrivals for entry in arrival.entries)
    blank = {RowName.of(entry) for arrival in arrivals for entry in arrival.entries if entry.is_erased}
    newly = {name for name in blank if not rows.history(name).is_erased}
    rows.erased = {name for name in newly if rows.history(name).versions or name.type is Project}
    blank |= {name for name, history in rows.histories.items() if history.is_erased}

    known = Change.objects.select_related("author").in_bulk([each.change.code for each in arrivals], field_name="code")
    _mark_as_arrived([each for each in arrivals if each.change.sync_state and each.change.code in known])
    new_changes: list[Arrival] = []
    new_entries: list[RowChange] = []
    for arrival in arrivals:
        if arrival.change.code not in known:
            known[arrival.change.code] = arrival.change
            arrival.change.merged_at = timezone.now()
            new_changes.append(arrival)
        new_entries += _add_to_histories(rows, known[arrival.change.code], arrival.entries, blank)
    rows.due |= rows.erased

    bulk.insert([arrival.change for arrival in new_changes])
    for entry in new_entries:
        entry.change = known[entry.change.code]  # Only now has the change a key for the entry to take.
    bulk.insert(new_entries)
    arriving_jobs.untie_outrun_undos(arrival.change for arrival in new_changes)
    for arrival in new_changes:
        if arrival.undoes:
            _link_undo(arrival.change, arrival.undoes)
    _skip_past(rows.due)
    for name in sorted(name for name in rows.due if _has_escaped_an_erasure(rows.history(name))):
        rows.erase(name)
    erasure.blank([(name.record_type, name.record_id) for name in blank - rows.erased])


def _add_to_histories(rows: Rows, change: Change, entries: list[RowChange], blank: set[RowName]) -> list[RowChange]:
    """Return the change's entries that are new here. A known change has some if its project was once kept out."""
    new = [entry for entry in entries if change.code not in rows.history(RowName.of(entry)).versions]
    by_row = defaultdict(list)
    for entry in new:
        by_row[RowName.of(entry)].append(entry)
    for name, own in by_row.items():
        history = rows.history(name)
        follows = sorted(own[0].follows or ())
        for entry in own:
            entry.change = change
            entry.follows = None if follows == history.head_codes else follows
            if name in blank:
                entry.before = entry.after = None
        history.add(own)
        rows.due.add(name)
    return new


def _has_escaped_an_erasure(history: History) -> bool:
    """Return whether the row was moved out of a project that was erased here meanwhile. Its mover has to be told.

    Its beginning is then unknown. Its move is blank, or is from one project to the same if the erasure was there first.
    """
    entries = [version.entry for version in history.versions.values()]
    if not entries or not entries[0].follows or any(entry.follows == [] for entry in entries):
        return False
    if any(entry.change.event == Event.ERASED for entry in entries):
        return False
    moves = [(entry.before, entry.after) for entry in entries if entry.before and entry.after]
    return history.is_erased or any(old.get("project_id", 0) == new.get("project_id") for old, new in moves)


def _mark_as_arrived(again: list[Arrival]) -> None:
    """Spare the sending of changes that have turned out to be in a log already, and whole, as after a restore."""
    for chunk in in_chunks(again):
        sizes = {arrival.change.code: len(arrival.entries) for arrival in chunk}
        unsent = Change.objects.filter(code__in=sizes, sync_state="").values_list("code").annotate(Count("rows"))
        whole = [code for code, size in unsent if size <= sizes[code]]
        Change.objects.filter(code__in=whole).update(sync_state=Change.SyncState.ARRIVED)


def _link_undo(undo: Change, code: str) -> None:
    """Note what a change undoes. If two memories have each undone that, the same one of the two counts in both."""
    target = Change.objects.filter(code=code).first()
    if target and arriving_jobs.has_outrun(target, undo):
        return
    rival = Change.objects.filter(undoes=target).first() if target else None
    if rival and rival.code < undo.code:
        return
    if rival:
        Change.objects.filter(pk=rival.pk).update(undoes=None)
    Change.objects.filter(pk=undo.pk).update(undoes=target)


def _skip_past(names: Collection[RowName]) -> None:
    """Never hand out these rows' ids here, also where a row has been deleted and so is in no table."""
    keys: dict[str, RowName] = {}
    highest: dict[str, int] = defaultdict(int)
    for name in sorted(names):
        keys[name.model] = name
        if name.type is Record:
            highest[name.record_type] = max(highest[name.record_type], name.record_id)
    for name in keys.values():
        database.engine().skip_keys_to(name.type, name.key)
    for kind, number in highest.items():
        numbers.skip_to(kind, number)


def _write_due(rows: Rows) -> tuple[Wanted, set[RowName]]:
    """Write the due rows that can be written. Return those, and the ones that have to wait."""
    held = {name for name in rows.due if not rows.is_erased(name) and not rows.history(name).is_whole}
    wanted = {name: rows.wanted(name) for name in rows.due - held}
    held |= references.hold_back(wanted)
    uniqueness.make_room(rows, wanted)
    rows.due.clear()
    rows.write(wanted)
    return wanted, held


def _has_come_back(rows: Rows, name: RowName) -> bool:
    """A row that was there before the merge may have gone in one pass, and been brought back by a repair in another."""
    if not rows.new[name] or (rows.old[name] and name not in rows.repaired):
        return False
    return any(version.is_removal for version in rows.history(name).versions.values())


def _note_unsettled(rows: Rows, waiting: set[RowName]) -> None:
    """Note the rows that wait, and those about which `asking` may have something to do."""

    def may_need_asking(name: RowName) -> bool:
        if rows.is_erased(name):
            return False
        row = rows.new[name]
        return name in rows.repaired or rows.history(name).has_forked or (isinstance(row, Item) and row.is_a_merge)

    Unsettled.objects.filter(is_waiting=True).delete()
    noted = {name: False for name in rows.new if may_need_asking(name)} | dict.fromkeys(waiting, True)
    Unsettled.objects.bulk_create(
        [Unsettled(**name._asdict(), is_waiting=waits) for name, waits in noted.items()],
        update_conflicts=True,
        unique_fields=["uuid"],
        update_fields=["is_waiting"],
    )
