"""A folder's path, however an app spells it."""

import ntpath
import os
import re
import sys
import unicodedata
from pathlib import Path
from urllib.parse import unquote

LIMIT = 4096


def is_absolute(text: str) -> bool:
    """Whether the text is a full path on any system, since the caller may be on another."""
    return bool(re.match(r"file:/|[A-Za-z]:[\\/]|~[\\/]|\\\\\w|/[^/\s]+/", text.strip()))


def to_native(text: str, platform: str = sys.platform) -> str:
    """Return the path as this system writes it. Editors send file URIs, and Windows paths in Git Bash's form."""
    text = text.strip()
    if uri := re.fullmatch(r"file:(?://(?:localhost)?(?=/)|(?=/))(.*)", text, re.I | re.S):
        text = unquote(uri[1])
    elif re.match(r"/?[A-Za-z]%3A", text, re.I):
        text = unquote(text)
    if platform != "win32":
        return text
    text = re.sub(r"^\\\\\?\\(?=[A-Za-z]:)", "", text)
    text = re.sub(r"^[\\/]?([A-Za-z])(?::|(?<=/.)(?=/|$))[\\/]?", lambda drive: f"{drive[1].upper()}:/", text)
    return ntpath.normpath(text) if text else ""


def key(path: Path | str, platform: str = sys.platform) -> str:
    """Return what all spellings of one folder's path share."""
    text = unicodedata.normalize("NFC", str(path))
    return text.casefold() if platform in ("win32", "darwin") else text


def local_absolute(text: str) -> Path | None:
    """Return the path on this computer, or None if the text cannot name one. It need not exist."""
    spelt = os.path.expanduser(to_native(text).replace("\0", ""))  # noqa: PTH111 - Path's version can raise
    if not Path(spelt).is_absolute() or len(spelt) > LIMIT:
        return None
    if is_on_network(spelt):
        return Path(spelt)
    if not os.path.exists(spelt) and os.path.exists(unquote(spelt)):  # noqa: PTH110 - Path's can raise
        spelt = unquote(spelt)
    return Path(os.path.realpath(spelt))


def is_on_network(path: Path | str) -> bool:
    """Return whether this is a UNC path. Opening one would offer the user's Windows credentials to its host."""
    return str(path).startswith("\\\\")


def last_part(text: str) -> str:
    return re.split(r"[/\\]", unquote(text).strip().rstrip("/\\"))[-1]
