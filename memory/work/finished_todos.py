"""Open todos that a later commit seems to have finished."""

import time
from datetime import UTC, datetime
from operator import attrgetter
from typing import NamedTuple

from flowstate_site.lib.db.prepared import Query, prepared
from memory.git.checkouts import Place
from memory.models import Handoff, Kind, Project, Record
from memory.work import recent_commits
from memory.work.unlogged import LOOK_BACK_SECONDS

TODOS_READ = 100
MOST_NOTED = 3


class Finished(NamedTuple):
    todo: int
    commit: str


@prepared
def _open_todos(project: int, /) -> Query:
    todos = Record.objects.filter(project=project, kind=Kind.TODO).open().most_pressing_first()
    return todos.values_list("pk", "number", "summary", "updated_at")[:TODOS_READ]


def in_project(project: Project, places: list[Place]) -> list[Finished]:
    """Return the most pressing such todos. One that was edited or handed off since its commit is known to be open."""
    todos = _open_todos(project.pk) if places else []
    if not todos:
        return []
    histories = [history.claims for history in recent_commits.at(places)]
    now = time.time()
    found = []
    for pk, number, summary, updated_at in todos:
        commits = [commit for claims in histories for commit in claims.finishing(number, summary)]
        if not commits:
            continue
        # A commit's time has whole seconds only, and may be any that its author chose.
        start = max(int(updated_at.timestamp()), now - LOOK_BACK_SECONDS)
        later = [commit for commit in commits if start <= commit.time <= now]
        newest = max(later, key=attrgetter("time"), default=None)
        if newest and not _was_handed_off_since(pk, newest.time):
            found.append(Finished(number, newest.name))
        if len(found) == MOST_NOTED:
            break
    return found


def describe(finished: list[Finished]) -> str:
    pairs = ", ".join(f"todo #{todo} (commit {commit[:10]})" for todo, commit in finished)
    return f"Still open, but a later commit seems to have finished it: {pairs}. If `git show` agrees, mark it done."


def _was_handed_off_since(todo: int, second: int) -> bool:
    return Handoff.objects.filter(todo=todo, created_at__gte=datetime.fromtimestamp(second + 1, UTC)).exists()
