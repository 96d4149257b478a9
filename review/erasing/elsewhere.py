"""Where the words still are once they have been erased. The owner is told, and decides."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db.models import Q, TextField
from django.db.models.functions import Cast

from memory.journal.remains import Row
from memory.models import RowChange
from memory.models.journal import ERASED
from memory.safekeeping import backups, data_git, foreign, offsite
from review.erasing.scope import Scope

MOST_LOOKED_FOR, SHORTEST, MOST_NAMED = 10, 8, 10
_TITLES = ("summary", "text", "where_i_was", "name", "description")


def lines(scope: Scope) -> Iterator[str]:
    """Call it before the erasure, while the words can still be read."""
    if others := _same_words(scope):
        more = " …" * (len(others) > MOST_NAMED)
        yield f"These have the same words, and stay: {', '.join(others[:MOST_NAMED])}{more}"
    copies = [copy.path for copy in backups.listed() if copy.path.suffix != ".json"]
    holding = [path for path in [*copies, *settings.DATA_FOLDER.glob("restored-*.sqlite3")] if _may_hold(path, scope)]
    if holding:
        yield "These copies hold the text until they are pruned, or you delete them:"
        yield from (f"  {path}" for path in holding)
    else:
        yield "No copy in the backups folder holds the text."
    if (away := offsite.state()).ours:
        yield f"The off-site copy in {away.name} may hold it, until `flowstate backup --offsite` replaces that."
    if data_git.has_commits():
        yield f"The history of data-git may hold it, in {data_git.folder()} and on its remote."


def title(row: Row) -> str:
    own = RowChange.objects.filter(record_type=row.named[0], record_id=row.named[1]).order_by("-pk")
    states = (side for entry in own for side in (entry.after, entry.before) if side)
    return str(next((state[name] for state in states for name in _TITLES if state.get(name)), ""))


def _same_words(scope: Scope) -> list[str]:
    found: dict[str, None] = {}
    texts = RowChange.objects.alias(was=Cast("before", TextField()), now=Cast("after", TextField()))
    for row in scope.asked_for[:MOST_LOOKED_FOR]:
        if len(words := title(row)) >= SHORTEST:
            spelt = json.dumps(words[:60], ensure_ascii=False)[1:-1]
            having = texts.filter(Q(was__contains=spelt) | Q(now__contains=spelt)).values_list(
                "record_type", "record_id"
            )
            found |= {"{}:{}".format(*named): None for named in having if named not in scope.rows}
    return list(found)


def _may_hold(path: Path, scope: Scope) -> bool:
    """True too if it cannot be read."""
    uuids = {row.facts["uuid"].replace("-", "") for row in scope.rows.values()}
    entries = (
        "SELECT 1 FROM memory_rowchange WHERE (record_type, record_id) = (?, ?) AND coalesce(before, after) NOTNULL"
    )
    imported = "SELECT record FROM review_importentry WHERE json_extract(data, '$.summary') != ?"
    try:
        with closing(foreign.connect(path)) as copy:
            if any(copy.execute(entries, named).fetchone() for named in scope.rows):
                return True
            return any(record in uuids for (record,) in copy.execute(imported, [ERASED]))
    except sqlite3.Error:
        return True
