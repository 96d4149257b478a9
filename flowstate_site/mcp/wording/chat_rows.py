"""Passages of chats, as an app is shown them."""

from flowstate_site.mcp.wording import answers
from flowstate_site.mcp.wording.answers import Row
from memory.chats import passages
from memory.chats.passages import InContext, Passage
from memory.recall import search

LISTED = 300
FILES_BYTES = 1_000
UNCHECKED = 'Chats are unchecked: where a record says otherwise, trust it. query="chat:ID" shows one in context.'


def in_list(passage: Passage, query: str = "") -> Row:
    return unshortened(passage) | {"summary": search.excerpt(passage.text, query, LISTED)}


def in_full(found: InContext) -> Row:
    """Return the passage whole, with as many of those around it as fit. Asking for the outermost reads on."""
    row = unshortened(found.passage)
    row |= answers.non_empty(files_edited=answers.within(found.files, FILES_BYTES))
    room = (answers.ROWS_BYTES - answers.size(row)) // 2
    before = answers.within(map(_beside, reversed(found.before)), room)
    return row | answers.non_empty(before=before[::-1], after=answers.within(map(_beside, found.after), room))


def unshortened(passage: Passage) -> Row:
    return {
        "id": passage.id,
        "kind": passages.KIND,
        "summary": passage.text,
        "said_by": passage.speaker.value,
        "project": passage.project.name,
        "project_id": passage.project.pk,
        "app": passage.app,
        "created_at": passage.at,
    }


def _beside(passage: Passage) -> Row:
    return {"id": passage.id, "said_by": passage.speaker.value, "text": passage.text}
