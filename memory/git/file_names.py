"""The files that a record names."""

import re
from collections.abc import Sequence

from flowstate_site.lib.refusal import Refusal

MOST, BYTES = 20, 2_000

_PATH = re.compile(r"(?<![\w./\\@-])[\w./\\@-]++")
_LOOKS_LIKE_A_FILE = re.compile(r"(?:.*/)?(?:[\w@.-]*\.[A-Za-z]\w{0,9})|.*\w/[A-Z]\w+|[A-Z][a-z]+file")


def in_text(text: str) -> list[str]:
    """Whatever could be a file's path. "Node.js" could, so only git can say which are."""
    words = (plain(word) for word in _PATH.findall(text) if "." in word[:-1] or "/" in word or "file" in word)
    return [*dict.fromkeys(word for word in words if len(word) < 300 and _LOOKS_LIKE_A_FILE.fullmatch(word))][:MOST]


def plain(path: str) -> str:
    """With forward slashes, and without a line number or the full stop after it."""
    return re.sub(r"^(?:\./)+|(?::\d+(?:[:-]\d+)?|#L\d+(?:-L?\d+)?|(?<!\.)\.++)$", "", path.strip().replace("\\", "/"))


def endings(path: str) -> list[str]:
    """The path and each shorter way to name its file, longest first."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts)) if parts[start]]


def listed(paths: Sequence[str], root: str = "") -> tuple[str, ...]:
    """The `files` of a record, from the root of its checkout where that is known."""
    cleaned = (plain(path).removeprefix(f"{plain(root)}/" if root else "") for path in paths)
    files = tuple(dict.fromkeys(filter(None, cleaned)))
    if len(files) > MOST or len("".join(files).encode()) > BYTES:
        message = f"`files` may have {MOST} paths, of {BYTES:,} bytes in all."
        raise Refusal("too_long", message, "List those that matter most.", field="files", limit=MOST)
    return files
