"""Long work, a part at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

KEYS_TO_A_QUERY = 900
"""A query gets at most this many keys, which is within the parameters that any SQLite accepts."""


def in_chunks(items: Iterable[T], size: int = KEYS_TO_A_QUERY) -> Iterator[list[T]]:
    items = iter(items)
    while chunk := list(islice(items, size)):
        yield chunk
