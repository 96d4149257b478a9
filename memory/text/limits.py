"""How long a text may be. Stored text is refused when too long; only views of it are shortened."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from flowstate_site.lib.refusal import Refusal

NAME = 120
SUMMARY = 2_000
DETAILS = 10_000
DESCRIPTION = 2_000
NOTE = 1_000
NEXT_STEP = 500
URL = 500
QUERY = 2_000
RULE = 300
TOPIC = 200
ORIGIN = 300

# Some apps drop or cut a tool's answer at 20,000 bytes.
ANSWER_BYTES = 18_000

T = TypeVar("T")


def check_text(field: str, text: str, limit: int, code: str = "too_long") -> None:
    if len(text) > limit:
        message = f"`{field}` has {len(text):,} characters, and the limit is {limit:,}. Nothing was saved."
        next_step = "Shorten it, or split it over several calls."
        raise Refusal(code, message, next_step, for_owner=f"{message} Shorten it.", field=field, limit=limit)
    # Not every database can store NUL, and SQLite's text functions stop at it.
    if "\0" in text:
        raise Refusal("bad_request", f"`{field}` contains a NUL character.", "Write it as \\0 instead.", field=field)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def both_ends(text: str, limit: int) -> str:
    """Cut the middle out of a text that is over the limit. A line break stands in its place."""
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]}\n{text[-half:]}"


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(text.split()), limit)


def is_within(text: str, limit: int) -> bool:
    """Return whether `one_line` keeps all of the text."""
    return len(text) <= limit or len(" ".join(text.split())) <= limit


def take_within(items: Iterable[T], room: int, size: Callable[[T], int]) -> list[T]:
    """Return as many of the first items as fit the room."""
    taken = []
    for item in items:
        room -= size(item)
        if room < 0:
            break
        taken.append(item)
    return taken
