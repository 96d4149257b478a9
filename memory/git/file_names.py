"""The files that a record names."""

import re
from collections.abc import Sequence

from flowstate_site.lib.refusal import Refusal

MOST, BYTES = 20, 2_000
MOST_SOUGHT = 50
LONGEST, DEEPEST = 300, 12
"""Only this many characters, and this many parts, of the end of a path are compared."""

_PATH = re.compile(r"(?<![\w./\\@-])[\w./\\@-]++")
# Such as src/app.py, docs/README and Makefile.
_LOOKS_LIKE_A_FILE = re.compile(r"(?:.*/)?(?:[\w@.-]*\.[A-Za-z]\w{0,9})|.*\w/[A-Z]\w+|[A-Z][a-z]+file")
_IN_PATCH = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.M)


def in_text(text: str) -> list[str]:
    """Return whatever in the text could be a file's path. "Node.js" could, so only git can say which are."""
    words = (normalize(word) for word in _PATH.findall(text) if "." in word[:-1] or "/" in word or "file" in word)
    return [*dict.fromkeys(word for word in words if len(word) < LONGEST and _LOOKS_LIKE_A_FILE.fullmatch(word))][:MOST]


def of_record(listed: Sequence[str], text: str) -> list[str]:
    """Return a record's files, and then the others that its text names with a folder, as "Node.js" never is."""
    known = {ending for path in listed for ending in endings(path)}
    return [
        *listed,
        *(path for path in in_text(text) if "/" in path and not path.startswith("//") and path not in known),
    ]


def in_patch(patch: str) -> list[str]:
    """Return the files that a patch changes, in the form that OpenAI's models write."""
    return _IN_PATCH.findall(patch)


def normalize(path: str) -> str:
    """Return the path with forward slashes, and without a leading `./`, a line number or a full stop after it."""
    return re.sub(r"^(?:\./)+|(?::\d+(?:[:-]\d+)?|#L\d+(?:-L?\d+)?|(?<!\.)\.++)$", "", path.strip().replace("\\", "/"))


def endings(path: str) -> list[str]:
    """Return the path and each shorter way to name its file, longest first."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts)) if parts[start]]


def beginnings(path: str) -> list[str]:
    """Return each folder that leads to the path, and then the path itself."""
    parts = path.split("/")
    return ["/".join(parts[: end + 1]) for end in range(len(parts)) if parts[end]]


def check_count(files: Sequence[str]) -> None:
    """Check the `files` of a search. A task may touch more than a record may list."""
    if len(files) > MOST_SOUGHT:
        message = f"`files` has {len(files):,} paths, and a search takes {MOST_SOUGHT}."
        raise Refusal("too_long", message, "List those that matter most.", field="files", limit=MOST_SOUGHT)


def cut_to_fit(paths: Sequence[str]) -> tuple[str, ...]:
    """Return as many of the first paths as a record may list."""
    first = list(paths[:MOST])
    while len("".join(first).encode()) > BYTES:
        first.pop()
    return tuple(first)


def clean(paths: Sequence[str], root: str = "") -> tuple[str, ...]:
    """Clean the `files` of a record, and name them from the root of its checkout where that is known."""
    cleaned = (normalize(path).removeprefix(f"{normalize(root)}/" if root else "") for path in paths)
    files = tuple(dict.fromkeys(filter(None, cleaned)))
    if cut_to_fit(files) != files:
        message = f"`files` may have {MOST} paths, of {BYTES:,} bytes in all."
        raise Refusal("too_long", message, "List those that matter most.", field="files", limit=MOST)
    return files
