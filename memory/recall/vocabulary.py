"""Each project's words as they were written, by which a search completes "auth" to "authentication".

A prefix query on the index would not do. The index has stems, so "authenticat" begins none of its words, and the query
is stemmed too, so "deploy" would be sought as "deploi". A word stays here after its record has gone, until an erase.
"""

from collections.abc import Collection, Iterable, Sequence

from django.db import connection

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db import internals
from memory.models import Word

SHORTEST, LONGEST = 4, 60

Texts = Iterable[tuple[int, str]]
"""Each is a project's key and what `words.index_words` made of a text."""

_TABLE = Word._meta.db_table
_PAST_ANY_ENDING = b"\xff"


def add(texts: Texts) -> None:
    with connection.cursor() as cursor:
        insert = f"INSERT INTO {_TABLE} (spelling, project_id) VALUES (%s, %s) ON CONFLICT DO NOTHING"
        cursor.executemany(insert, sorted(_rows(texts)))


def keep_only(texts: Texts) -> None:
    kept = _rows(texts)
    stored = Word.objects.values_list("pk", "spelling", "project").iterator()
    for keys in in_chunks([pk for pk, spelling, project in stored if (bytes(spelling), project) not in kept]):
        internals.delete_without_cascade(Word.objects.filter(pk__in=keys))


def clear() -> None:
    internals.delete_without_cascade(Word.objects.all())


def completions(beginnings: Sequence[str], projects: Collection[int] | None, *, most: int) -> list[str]:
    """Return the longer words that begin with these, at most `most` for each."""
    if not beginnings or (projects is not None and not projects):
        return []
    in_projects = "" if projects is None else f"AND project_id IN ({','.join(f'{pk:d}' for pk in projects)})"
    one = f"SELECT DISTINCT spelling FROM {_TABLE} WHERE spelling > %s AND spelling < %s {in_projects}"
    query = " UNION ALL ".join([f"SELECT * FROM ({one} ORDER BY 1 LIMIT {most:d}) AS longer"] * len(beginnings))
    bounds = [word.encode() + ending for word in beginnings for ending in (b"", _PAST_ANY_ENDING)]
    with connection.cursor() as cursor:
        cursor.execute(query, bounds)
        return [bytes(spelling).decode() for (spelling,) in cursor.fetchall()]


def _rows(texts: Texts) -> set[tuple[bytes, int]]:
    return {
        (word.encode(), project)
        for project, text in texts
        for word in text.split()
        if SHORTEST <= len(word) <= LONGEST and not word[0].isdigit()
    }
