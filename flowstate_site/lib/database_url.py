"""Checking a PostgreSQL URL, and naming a database without its password."""

import re
from pathlib import Path
from urllib.parse import parse_qs, unquote

EXPECTS = "postgres://USER:PASSWORD@HOST:PORT/NAME, with any of @ : / ? # % in the password percent-encoded"

# Strict, since libpq would take the rest of a password with an @ or a / in it for the host, and quote that.
_HOST = r"(?:\[[0-9A-Fa-f:.]+\]|[\w.%-]*)(?::[0-9]{1,5})?"
_URL = rf"postgres(?:ql)?://(?:[^/@?#\s]*@)?({_HOST}(?:,{_HOST})*)/([^/@?#\s]+)(?:\?([^@#\s]*))?"


def checked_url(text: str) -> str:
    if not re.fullmatch(_URL, text):
        raise ValueError("no URL of PostgreSQL")
    return text


def name_of(location: Path | str) -> str:
    """Return a name to show, and to tell databases apart by. It never has the password."""
    if isinstance(location, Path):
        return str(location)
    found = re.fullmatch(_URL, location)
    assert found
    host = found[1] or parse_qs(found[3] or "").get("host", [""])[0]
    return f"postgres://{unquote(host)}/{unquote(found[2])}"
