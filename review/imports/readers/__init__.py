"""The readers of other tools' formats.

To add one, put a module here that defines `READER`, and give it a row in docs/importing.md.
"""

import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from importlib import import_module

from review.imports.found import Found, Remark
from review.imports.sources import Document


class FileType(Enum):
    SQLITE = auto()
    JSON = auto()
    TEXT = auto()


@dataclass(frozen=True, kw_only=True)
class Reader:
    name: str
    """Shown as each record's origin. Never change it: a second import knows its records again by this name."""
    title: str
    """What `flowstate import --help` and the docs call the format."""
    file_type: FileType
    """The reader is offered only files of this type."""
    order: int
    """If several readers recognise a file, the one with the lowest number gets it."""
    recognises: Callable[[Document], bool]
    read: Callable[[Document], Iterator[Found | Remark]]
    may_be_transcript: bool = False
    """True if `recognises` could also accept a chat transcript, which then has to be ruled out."""


@cache
def all_readers() -> list[Reader]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return sorted((module.READER for module in modules), key=lambda reader: reader.order)


def find_reader(document: Document, file_type: FileType) -> Reader | None:
    candidates = (reader for reader in all_readers() if reader.file_type is file_type)
    return next((reader for reader in candidates if reader.recognises(document)), None)
