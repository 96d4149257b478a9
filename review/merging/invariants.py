"""The rules that a write checks and no constraint holds. Two writes can each keep them, and together break them."""

from collections import deque
from collections.abc import Iterable

from memory.models import Component, Journaled, Link, LinkType, Record, Rule
from memory.models.links import WAITING
from memory.models.versions import RowName
from review.merging.rows import Repair, Rows

CHAINS: dict[type[Journaled], str] = {Record: "replaced_by_id", Component: "parent_id"}
"""Following these fields from row to row must come to an end."""


def mend(rows: Rows, written: Iterable[RowName]) -> bool:
    """Make the first repair that these stored rows need, and return whether they needed one.

    It stops there, since the next check has to read the tables with that repair in them.
    """
    ending: set[tuple[type[Journaled], int]] = set()
    # Records come before links, so that a cycle of successors is broken at a record, and its link follows.
    for name in sorted(written, key=lambda name: (name.type is Link, name)):
        if (row := rows.new[name]) is None:
            continue
        if name.type in CHAINS and _break_chain(rows, row, ending):
            return True
        if isinstance(row, Record) and (_retire_outvoted_link(rows, name, row) or _unpin_one_too_many(rows, name)):
            return True
        if isinstance(row, Link) and _break_links(rows, row):
            return True
        if isinstance(row, Rule) and row.obstacle():
            in_force = map(RowName.of_row, Rule.objects.in_force().filter(project=row.project_id))
            last = max(in_force, key=rows.precedence)
            rows.update(last, Repair.ROOM, removed_at=rows.time_of(last))
            return True
    return False


def _break_chain(rows: Rows, start: Journaled, ending: set[tuple[type[Journaled], int]]) -> bool:
    """Break the cycle that the row is in, if it is in one. `ending` collects the rows whose chains are known to end."""
    model, field = type(start), CHAINS[type(start)]
    chain = {start.pk: start}
    following = getattr(start, field)
    while following and following not in chain and (model, following) not in ending:
        chain[following] = model._default_manager.get(pk=following)
        following = getattr(chain[following], field)
    if following not in chain:
        ending.update((model, key) for key in chain)
    if following != start.pk:
        return False

    def rank_of_its_step(name: RowName) -> tuple[object, ...]:
        values = rows.history(name).merged().values
        steps = [each for each in rows.history(name).versions.values() if each.written.get(field) == values[field]]
        return max(step.rank for step in steps), name.uuid

    rows.update(min(map(RowName.of_row, chain.values()), key=rank_of_its_step), Repair.CYCLE, **{field: None})
    return True


def _retire_outvoted_link(rows: Rows, name: RowName, record: Record) -> bool:
    """Retire a link that says the record is replaced, if the merge has decided otherwise."""
    history = rows.history(name)
    is_disputed = history.has_forked and any("replaced_by_id" in fields for fields in history.merged().lost.values())
    if not (is_disputed or any(head.change.tool == Repair.CYCLE for head in history.heads)):
        return False
    links = Link.objects.live().filter(to_record=record.pk, link_type=LinkType.SUPERSEDES)
    for link in links:
        if link.from_record_id != record.replaced_by_id:
            rows.update(RowName.of_row(link), Repair.SUCCESSOR, removed_at=rows.time_of(RowName.of_row(link)))
            return True
    return False


def _unpin_one_too_many(rows: Rows, name: RowName) -> bool:
    """Take the newest pin off if this merge has added one too many. A record that is current again may have a sixth."""

    def is_newly_pinned(name: RowName) -> bool:
        return bool(getattr(rows.new.get(name), "pinned_at", None) and not getattr(rows.old[name], "pinned_at", None))

    if not is_newly_pinned(name):
        return False
    pinned = Record.objects.filter(project=rows.history(name).home).pinned().order_by("pinned_at", "uuid")
    names = list(map(RowName.of_row, pinned))
    if len(names) <= Record.MOST_PINS or all(map(is_newly_pinned, names)):
        return False
    rows.update(names[-1], Repair.ROOM, pinned_at=None)
    return True


def _break_links(rows: Rows, link: Link) -> bool:
    """Retire the link of least precedence in a cycle of blockers and subtasks, or of successors, through this one."""
    if not link.obstacle():
        return False
    family = Link.objects.live().filter(link_type__in=WAITING if link.link_type in WAITING else [link.link_type])
    paths = deque([[link]])
    seen = {link.to_record_id}
    while (path := paths.popleft())[-1].to_record_id != link.from_record_id:
        for step in family.filter(from_record=path[-1].to_record_id).order_by("uuid"):
            if step.to_record_id not in seen:
                seen.add(step.to_record_id)
                paths.append([*path, step])
    last = max(map(RowName.of_row, path), key=rows.precedence)
    rows.update(last, Repair.CYCLE, removed_at=rows.time_of(last))
    return True
