"""What a reader yields, and helpers for wording a record's details."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from flowstate_site.lib.refusal import Refusal
from memory.models import Category, Kind, LinkType, Priority

MOST_LEVELS = 100
PERSONAL = "personal"

# What parts the words of a field's name, as in close_reason, decision-makers and testStrategy.
_WORD_GAP = re.compile(r"[_-]|(?<=[a-z])(?=[A-Z])")


class FoundLink(NamedTuple):
    """A link between two things, by the names that their source gives them."""

    source: str
    link_type: LinkType
    target: str


@dataclass(kw_only=True)
class Found:
    """A record as its file has it. It may be too long, or hold a secret: staging sees to that."""

    text: str
    details: str = ""
    line: int = 0
    kind: Kind | None = None
    """The kind is None if the file does not say."""
    name: str = ""
    """The record's id at its source. Without one, it is known by its words."""
    is_name_shown: bool = True
    """False for a name that the reader has made up."""
    heading: str = ""
    when: object = None
    """The record's date, in any spelling."""
    added_at: datetime | None = None
    """When git saw its file added. It stands in for a `when` that is missing or cannot be used."""
    version: object = None
    """The date of its last change, in any spelling. Of two records with one name, the later is imported."""
    status: str = ""
    priority: Priority = Priority.NORMAL
    category: Category = Category.OTHER
    due: object = None
    links: list[FoundLink] = field(default_factory=list)
    collection: str = ""
    """A collection's records make one review item. It is PERSONAL, or the name of a project at the source."""
    rule_rank: int = 0
    """Above 0 if it is also to be proposed as a hard rule. Where there are too many, the highest come first."""
    instruction_files: list[str] = field(default_factory=list)
    """The files that give it to some app already."""
    left_out_as: str = ""
    """Why the record is not to be imported, worded to follow "Left out as"."""


class Remark(NamedTuple):
    """Something that was not read, or not as it stood. It quotes no text that may be a secret."""

    line: int
    """The line is 0 if the remark is about the whole file."""
    text: str
    is_secret: bool = False


class UnreadableError(Exception):
    """The reason why a file, or the rest of it, cannot be read."""


def too_deep(name: str) -> Refusal:
    return Refusal("too_large", f"{name} is nested more than {MOST_LEVELS} levels deep.", "Nothing was imported.")


def text_of(value: object) -> str:
    """Return as text a field that should be text, and may be anything."""
    if isinstance(value, list):
        return ", ".join(filter(None, map(text_of, value)))
    if isinstance(value, dict):
        return labelled(**value).replace("\n", "; ")
    return "" if value is None else str(value).strip()


def labelled(**parts: object) -> str:
    """Return fields that a record has no place for as "Label: value" lines for its details."""
    texts = ((name, text_of(value)) for name, value in parts.items() if value is not None)
    return "\n".join(f"{_WORD_GAP.sub(' ', name).capitalize()}: {text}" for name, text in texts if text)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
