"""Rows that refer to one which another memory has deleted, or which has not arrived yet."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import QuerySet

from flowstate_site.lib.chunks import in_chunks
from memory.journal.removals import is_essential, references, taken_along
from memory.models import Alert, Change, Claim, Component, Conflict, Leftover, Link, Record, journaled_models
from memory.models.versions import History, RowName, Standing, Version
from review.merging import uniqueness
from review.merging.rows import ForeignKey, Repair, Rows, by_model, missing, once_removed, target_of
from review.merging.uniqueness import Wanted
from review.models import Item


def hold_back(wanted: Wanted) -> set[RowName]:
    """Take out the rows that refer to one that is not known here yet, and return them."""
    held: set[RowName] = set()
    while True:
        coming = {(name.type, name.key) for name in wanted}
        waiting = set()
        for model, names in by_model(name for name, values in wanted.items() if values).items():
            for key in references(model):
                target = target_of(key)
                referred = {name: (wanted[name] or {})[key.attname] for name in names}
                absent = missing(target, (pk for pk in referred.values() if (target, pk) not in coming))
                absent -= {gone.key for gone in once_removed(target, absent) if gone not in held}
                waiting |= {name for name, pk in referred.items() if pk in absent}
        if not waiting:
            return held
        held |= waiting
        for name in waiting:
            del wanted[name]


def keep_overruled(rows: Rows, written: Wanted) -> None:
    """Where an app's delete does not hold against the owner's edit, bring back all else that it took along."""
    for name in sorted(written):
        if written[name] and name.type is not Item and rows.history(name).has_forked:
            for removal in rows.history(name).merged().overruled:
                if removal.standing == Standing.APP:
                    _take_back(rows, name, [removal])


def mend(rows: Rows, written: Wanted) -> None:
    """Repair each row that now refers to one that is gone. Its own dependants follow in the next pass."""
    dangling = list(_dangling(written))
    rows.load(name for name, _, _ in dangling)
    # The owner's rows come first. One of them may bring back the parent, which the others then need not follow.
    dangling.sort(key=lambda found: (not is_essential(found[1]), not _is_the_owners(rows, found[0]), found[0]))
    for name, key, parent in dangling:
        values = rows.wanted(name)
        if values is None or values[key.attname] != parent.key or rows.wanted(parent):
            continue  # An earlier repair has seen to it.
        removals = [] if rows.is_erased(parent) else rows.history(parent).merged().removals
        removal = max(removals, key=lambda version: version.rank, default=None)
        if removal and removal.change.tool == Repair.TWIN and _follow_to_twin(rows, name, key, parent):
            continue
        if not is_essential(key):
            rows.update(name, Repair.REFERENCE, **{key.attname: None})
        elif removal is None:
            rows.erase(name)
        elif removal.standing == Standing.APP and _is_the_owners(rows, name):
            _take_back(rows, parent, [each for each in removals if each.standing == Standing.APP])
        else:
            rows.remove(name, Repair.ORPHAN)


def note_leftovers(rows: Rows) -> None:
    """Note what has gone only for want of its parent, so that undoing the parent's delete brings it back too."""
    left = []
    for name in rows.new:
        if name.type is not Claim and not rows.is_erased(name):
            history = rows.history(name)
            left += [head for head in history.heads if head.change.tool == Repair.ORPHAN]
            left += [version for version in history.versions.values() if _emptied_by(version, history)]
    Leftover.objects.bulk_create([Leftover(entry=version.entry) for version in left], ignore_conflicts=True)


def revive_orphans(rows: Rows) -> None:
    """Bring back the rows that went for want of a parent which another memory has since restored."""
    for leftover in _leftovers(Repair.ORPHAN):
        name = RowName.of(leftover.entry)
        merged = rows.history(name).merged()
        needed = [key for key in references(name.type) if is_essential(key)]
        # Two computers that knew different versions of the row have each made a repair of their own.
        if rows.is_erased(name) or {removal.change.tool for removal in merged.removals} != {Repair.ORPHAN}:
            leftover.delete()
        elif not any(missing(target_of(key), [merged.values[key.attname]]) for key in needed):
            rows.revive(name)
            leftover.delete()


def restore_references(rows: Rows) -> None:
    """Fill in the references that were emptied for want of a row which is back."""
    for leftover in _leftovers(Repair.REFERENCE):
        name = RowName.of(leftover.entry)
        history = rows.history(name)
        key = _emptied_by(history.versions[leftover.entry.change.code], history)
        if key is None:
            leftover.delete()
            continue
        former = (leftover.entry.before or {})[key.attname]
        if rows.wanted(name) and not missing(target_of(key), [former]):
            rows.update(name, Repair.RETURN, **{key.attname: former})
            leftover.delete()


def _leftovers(why: Repair) -> QuerySet[Leftover]:
    return Leftover.objects.filter(entry__change__tool=why).select_related("entry__change").order_by("pk")


def _emptied_by(repair: Version, history: History) -> ForeignKey | None:
    """Return the reference that this version has emptied as a repair, unless it was set or the row has moved since."""
    if repair.change.tool != Repair.REFERENCE:
        return None
    key = next((key for key in references(history.name.type) if (repair.entry.before or {}).get(key.attname)), None)
    if key is None or history.merged().values[key.attname]:
        return None
    for other in history.versions.values():
        counts = other.has_seen(repair) or (other.is_beside(repair) and other.standing > Standing.MERGE)
        if counts and other.written.keys() & {key.attname, "project_id"}:
            return None
    return key


def _dangling(written: Wanted) -> Iterator[tuple[RowName, ForeignKey, RowName]]:
    """Yield each stored row that refers to a missing one, with the field and the missing row."""
    gone = defaultdict(set)
    for name, values in written.items():
        if values is None:
            gone[name.type].add(name)
    for model, names in by_model(name for name, values in written.items() if values).items():
        for key in references(model):
            absent = missing(target_of(key), ((written[name] or {})[key.attname] for name in names))
            gone[target_of(key)].update(once_removed(target_of(key), absent))
    for model in journaled_models():
        for key in references(model):
            parents = {name.key: name for name in gone[target_of(key)]}
            for chunk in in_chunks(parents):
                for row in model._default_manager.filter(**{f"{key.attname}__in": chunk}):
                    yield RowName.of_row(row), key, parents[getattr(row, key.attname)]


def _is_the_owners(rows: Rows, name: RowName) -> bool:
    """Return whether the owner has worked on the row. To answer a question about a record is not to keep that."""
    versions = () if name.type is Item else rows.history(name).versions.values()
    return any(version.standing == Standing.OWNER and not version.is_removal for version in versions)


def _take_back(rows: Rows, deleted: RowName, deletes: list[Version]) -> None:
    """Bring back what apps' deletes of a row have removed and emptied, as far as nobody has changed that since."""
    root = rows.history(deleted).merged()
    void = {each.change.code for each in (*root.removals, *root.overruled) if each.standing < Standing.OWNER}
    void |= _fellow_chunks(void)
    entries = list(dict.fromkeys(entry for delete in deletes for entry in taken_along(delete.entry)))
    rows.load(map(RowName.of, entries))
    codes = dict(Change.objects.filter(pk__in={entry.change_id for entry in entries}).values_list("pk", "code"))
    for entry in entries:
        name = RowName.of(entry)
        if name.type is Claim or rows.is_erased(name):
            continue
        history = rows.history(name)
        own = history.versions[codes[entry.change_id]]
        if own in (removals := history.merged().removals):
            # What somebody has deleted for its own sake stays deleted.
            if all(other.change.code in void or other.standing == Standing.MERGE for other in removals):
                rows.revive(name)
        elif entry.after is not None and own in history.heads and rows.wanted(name):
            before = {field: value for field, value in (entry.before or {}).items() if field != "updated_at"}
            rows.update(name, Repair.REVIVAL, **before)


def _fellow_chunks(codes: set[str]) -> set[str]:
    """Return the codes of all the chunks of those bulk jobs that have one among these changes."""
    batches = Change.objects.chunks().filter(code__in=codes).values("batch")
    return set(Change.objects.chunks().filter(batch__in=batches).values_list("code", flat=True))


def _follow_to_twin(rows: Rows, name: RowName, key: ForeignKey, parent: RowName) -> bool:
    """Point the row at the component or record that has taken its own one's place, and return whether there is one."""
    follows = parent.type is Component or (parent.type is Record and name.type not in (Conflict, Item, Alert, Claim))
    twin = uniqueness.twin_of(parent, rows.history(parent).merged().values) if follows else None
    if twin is None:
        return False
    values: dict[str, object] = {key.attname: twin.pk}
    if name.type is Link:
        words = f"{rows.history(name).merged().values['key']} "
        values["key"] = words.replace(f" {parent.record_type} #{parent.record_id} ", f" {twin.reference} ").strip()
    rows.update(name, Repair.TWIN, **values)
    return True
