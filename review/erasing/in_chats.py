"""What an erasure takes from the captured chats.

These are found by words as well as by keys. A chat is only a copy of what was said, so nothing of the owner's is lost,
and the words would otherwise be found by the very next search.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from uuid import UUID

from flowstate_site.lib.refusal import Refusal
from memory.chats import forgetting, passages, store
from memory.models import Project
from memory.text.counts import number_of
from memory.text.limits import one_line
from review.erasing import other_copies
from review.erasing.scope import Scope


class InChats(NamedTuple):
    named: dict[int, str]
    """The text of each passage that was asked for by its id."""
    related: dict[int, str]
    """These passages quote what is erased, or it was made of them."""
    projects: list[UUID]

    def lines(self) -> Iterator[str]:
        yield from (f"chat #{number}: {one_line(text, 80)}" for number, text in self.named.items())
        if self.related:
            ids = ", ".join(f"chat:{number}" for number in list(self.related)[: other_copies.MOST_NAMED])
            yield f"And {number_of(len(self.related), 'passage')} of chats with its words: {ids}."
        if chats := sum(forgetting.amount(project).chats for project in self.projects):
            yield f"And {number_of(chats, 'chat')} in its folders."

    def erase(self) -> None:
        forgetting.erase([*self.named, *self.related])
        for project in self.projects:
            forgetting.forget(project)


def find(numbers: Sequence[int], scope: Scope) -> InChats:
    named = forgetting.existing(numbers)
    for number in set(numbers) - named.keys():
        raise Refusal("record_not_found", f"There is no trace of a chat #{number}.", "Check the id.")
    sources = filter(None, map(passages.number_in_origin, other_copies.origins(scope)))
    quoting = forgetting.quoting(other_copies.beginnings(scope))
    related = forgetting.existing(sorted({*sources, *quoting} - named.keys()))
    projects = [UUID(row.facts["uuid"]) for row in scope.of_type(Project.type_name())]
    return InChats(named, related, projects if store.exists() else [])
