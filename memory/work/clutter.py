"""Finding what could be tidied away: duplicate todos, stale todos, and records filed under the wrong project."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple

from django.utils import timezone

from flowstate_site.lib.chunks import in_chunks
from identity.actor import Actor
from memory.models import Component, Kind, Link, Project, Record
from memory.models.projects import EVERYWHERE
from memory.recall import index, words
from memory.work import moves

STALE_DAYS = 120
SHARED_PERCENT, FEWEST_WORDS = 80, 3
SHORTEST_NAME = 3
TODOS_AT_ONCE = 200
MENTIONS = 500
"""At most this many records are looked at for each name."""


class Flaw(StrEnum):
    DUPLICATE = "duplicate"
    STALE = "stale"
    MISFILED = "misfiled"


class Finding(NamedTuple):
    flaw: Flaw
    record: Record
    original: Record | None = None
    """A duplicate repeats this older todo."""
    target: Project | None = None
    mentions: str = ""


def find(project: Project, flaws: Collection[Flaw], actor: Actor) -> Iterator[Finding]:
    """Yield at most one finding for each record."""
    finders = {Flaw.DUPLICATE: _duplicates, Flaw.MISFILED: _misfiled, Flaw.STALE: _stale}
    found: set[int] = set()
    for flaw, finder in finders.items():
        if flaw in flaws:
            for finding in finder(project, actor):
                if finding.record.pk not in found:
                    found.add(finding.record.pk)
                    yield finding


def _duplicates(project: Project, actor: Actor) -> Iterator[Finding]:
    for pairs in in_chunks(_duplicate_keys(project), TODOS_AT_ONCE):
        todos = project.records.in_bulk({key for pair in pairs for key in pair})
        for newer, older in pairs:
            if newer in todos and older in todos:  # No lock is held, so one may have been deleted meanwhile.
                yield Finding(Flaw.DUPLICATE, todos[newer], original=todos[older])


def _duplicate_keys(project: Project) -> Iterator[tuple[int, int]]:
    """Yield the key of each todo that repeats an older one, and that one's. Of each todo only its words are kept."""
    titles = project.records.filter(kind=Kind.TODO).open().order_by("number").values_list("pk", "summary")
    todos = {key: tuple(map(sys.intern, set(words.tokenize(title)))) for key, title in titles.iterator()}
    frequency = Counter(word for own in todos.values() for word in own)
    # Two titles that share 80% of their words share one of their rarest, so only those need comparing.
    holders: dict[str, list[int]] = defaultdict(list)
    for todo, its_words in todos.items():
        own = set(its_words)
        if len(own) < FEWEST_WORDS:
            continue
        rarest = sorted(own, key=lambda word: (frequency[word], word))[: len(own) * (100 - SHARED_PERCENT) // 100 + 1]
        for older in (older for word in rarest for older in holders[word]):
            shared = len(own.intersection(todos[older]))
            if 100 * shared >= SHARED_PERCENT * (len(own) + len(todos[older]) - shared):
                yield todo, older
                break
        else:
            for word in rarest:
                holders[word].append(todo)


def _stale(project: Project, actor: Actor) -> Iterator[Finding]:
    pending = project.records.filter(kind=Kind.TODO, status=Record.Status.PENDING).open()
    untouched = pending.filter(updated_at__lt=timezone.now() - timedelta(days=STALE_DAYS))
    return (Finding(Flaw.STALE, todo) for todo in untouched.order_by("pk").iterator(TODOS_AT_ONCE))


def _misfiled(project: Project, actor: Actor) -> Iterator[Finding]:
    """Find the records that name exactly one other project, and not their own."""
    if project.is_everywhere:
        return
    names = _names_elsewhere(project, actor)
    candidates: dict[int, list[str]] = defaultdict(list)
    for name in names:
        for match in index.best([words.tokenize(name)], index.Within([project.pk]).logged(), limit=MENTIONS):
            candidates[match.pk].append(name)
    for keys in in_chunks(sorted(candidates)):
        for record in moves.movable(project.records.filter(pk__in=keys, status__in=["", *Record.OPEN])).order_by("pk"):
            text = f"{record.summary}\n{record.details}"
            named = {names[name]: name for name in candidates[record.pk] if _mentions(text, name)}
            if len(named) != 1:
                continue
            ((target, name),) = named.items()
            # "Atlas VPN" is no mention of Atlas.
            if not _mentions(re.sub(re.escape(name), " ", text, flags=re.I), project.name):
                yield Finding(Flaw.MISFILED, record, target=target, mentions=name)


def _names_elsewhere(project: Project, actor: Actor) -> dict[str, Project]:
    """Map the names of other projects, and of their components, to those projects.

    A linked project is left out, since it is mentioned for good reason. So is a one-word component such as "API", which
    could be anyone's.
    """
    linked = {pk for ends in Link.objects.live().touching(project).values_list("project", "to_project") for pk in ends}
    active = Project.objects.visible_to(actor).filter(status=Project.Status.ACTIVE).exclude(uuid=EVERYWHERE)
    others = {other.pk: other for other in active if other.pk not in {project.pk, *linked}}
    parts = list(Component.objects.visible_to(actor).values_list("name", "key", "project"))
    uses = Counter(key for _, key, _ in parts)
    names = {name: others[owner] for name, key, owner in parts if owner in others and uses[key] == 1 and " " in name}
    names |= {other.name: other for other in others.values()}
    return {name: other for name, other in names.items() if len(name) >= SHORTEST_NAME and words.tokenize(name)}


def _mentions(text: str, name: str) -> bool:
    """Return whether the text has the name. One word must match in case: "the website" is not the project Website."""
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text, re.I if " " in name else 0))
