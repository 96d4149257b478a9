"""Keeping the relay address out of chats that are stored elsewhere, even if an app on this computer has logged it."""

import json
import re
from dataclasses import replace
from functools import lru_cache

from flowstate_site.mcp.calls import Answer
from relay.device import state

SHORTEST_PART = 5
"""An excerpt or a page may cut the handle in two, so a part of it is hidden as well."""


def without_relay_address(answer: Answer) -> Answer:
    if (handle := _handle()) is None:
        return answer
    structured = json.loads(_masked(handle, json.dumps(answer.structured)))
    return replace(answer, text=_masked(handle, answer.text), structured=structured)


def unmask(text: str, stored: str) -> str:
    """Return an edited text with the part of the address that its sender was not shown put back."""
    if "****" not in text or (handle := _handle()) is None:
        return text
    if text == _masked(handle, stored):
        return stored
    hidden = sorted(handle.findall(stored), key=len)
    return text.replace("*" * len(hidden[-1]), hidden[-1]) if hidden else text


def _masked(handle: re.Pattern[str], text: str) -> str:
    return handle.sub(lambda found: "*" * len(found[0]), text)


def _handle() -> re.Pattern[str] | None:
    relay = state.find()
    return _pattern(relay.handle, relay.hostname) if relay else None


@lru_cache(maxsize=1)
def _pattern(handle: str, hostname: str) -> re.Pattern[str]:
    if len(handle) < 2 * SHORTEST_PART:  # A short handle may be a word, so it is masked only before its domain.
        return re.compile(f"{handle}(?={re.escape(hostname.removeprefix(handle))})", re.I | re.A)
    lengths = range(len(handle), SHORTEST_PART - 1, -1)
    return re.compile("|".join(part for size in lengths for part in (handle[:size], handle[-size:])), re.I | re.A)
