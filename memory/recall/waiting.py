"""Which subtasks have to wait because a todo above them does, or has been cancelled."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from django.db.models import Q

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db.prepared import Query, prepared
from identity.actor import Actor
from memory.models import Link, LinkType, Project, Record


@prepared
def _parents(todos: tuple[int, ...], /) -> Query:
    links = Link.objects.holding_up().filter(from_record__in=todos, link_type=LinkType.SUBTASK_OF)
    not_done = Q(to_record__pressure__gt=0) | Q(to_record__status=Record.Status.CANCELLED)
    return links.filter(not_done).values_list("from_record", "to_record", "to_record__status")


def in_project(project: Project) -> Collection[int]:
    subtasks = Link.objects.holding_up().filter(project=project, link_type=LinkType.SUBTASK_OF)
    return list(_held_from_above(list(subtasks.values_list("from_record", flat=True))))


def blocked_parents(todos: Collection[int], actor: Actor) -> dict[int, str]:
    """For each of these todos that is held up from above, return what to call the todo that blocks it."""
    held = _held_from_above(todos)
    if not held:
        return {}
    numbers = dict(Record.objects.visible_to(actor).filter(pk__in=held.values()).values_list("pk", "number"))
    return {
        todo: f"todo #{numbers[parent]}" if parent in numbers else "todo in another project"
        for todo, parent in held.items()
    }


def _held_from_above(todos: Collection[int]) -> dict[int, int]:
    """Map the key of each todo that is held up from above to that of the nearest blocked todo there.

    A parent waits for its own subtasks too, which holds none of them up. Nor does a blocker that cannot be finished
    before the subtask is, or nothing would ever be ready.
    """
    parents, marked = _read_parents(todos)
    blockers: dict[int, set[int]] = defaultdict(set)
    for keys in in_chunks([*set(parents.values())]):
        blocking = Link.objects.holding_up().filter(to_record__in=keys, link_type=LinkType.BLOCKS)
        for parent, blocker in blocking.values_list("to_record", "from_record"):
            blockers[parent].add(blocker)
    needs = {blocker: _needed_for(blocker) for blocker in set().union(*blockers.values())}
    blockers_parents, _ = _read_parents(needs.keys())

    def holds_up(parent: int, todo: int) -> bool:
        outside = [other for other in blockers[parent] if parent not in _ancestors(other, blockers_parents)]
        return parent in marked or any(todo not in needs[blocker] for blocker in outside)

    nearest = {
        todo: next((other for other in _ancestors(todo, parents) if holds_up(other, todo)), None) for todo in todos
    }
    return {todo: parent for todo, parent in nearest.items() if parent}


def _read_parents(todos: Collection[int]) -> tuple[dict[int, int], set[int]]:
    """Return the unfinished parent of each todo and of each one above it, and those that are blocked or cancelled."""
    parents: dict[int, int] = {}
    marked: set[int] = set()
    level = set(todos)
    while level:
        found = [row for keys in in_chunks([*level]) for row in _parents(tuple(keys))]
        parents |= {todo: parent for todo, parent, _ in found}
        marked |= {parent for _, parent, status in found if status in (Record.Status.BLOCKED, Record.Status.CANCELLED)}
        level = {parent for _, parent, _ in found} - parents.keys()
    return parents, marked


def _ancestors(todo: int, parents: dict[int, int]) -> Iterator[int]:
    seen = {todo}
    while (todo := parents.get(todo, todo)) not in seen:
        seen.add(todo)
        yield todo


def _needed_for(blocker: int) -> set[int]:
    """Return the blocker and all that it waits for, however indirectly."""
    needed: set[int] = set()
    level = {blocker}
    while level:
        needed |= level
        waited_for = Link.objects.holding_up().filter(to_record__in=level)
        level = set(waited_for.values_list("from_record", flat=True)) - needed
    return needed
