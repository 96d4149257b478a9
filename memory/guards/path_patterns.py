"""A forbidden path, such as `migrations/000*`, and the writes that it stops."""

import fnmatch
import os
import re
from collections.abc import Iterator

from memory.git import paths
from memory.guards import disk
from memory.guards.patterns import LONGEST, fits, refusal, without_quotes
from memory.guards.writes import Write

_REGULAR_EXPRESSION = r"^\^|\$$|\||\(\?|\]\+|\.\*\\\.|(?<=[\w)\]])\.\+|\\d[+*{]"
_EXAMPLE = 'Give a path from the project\'s folder, such as "migrations/000*".'


def clean(pattern: str) -> str:
    """Return the pattern as it is stored, or refuse one that would not stop what its writer meant."""
    pattern = without_quotes(pattern)
    if len(pattern) > LONGEST:
        raise refusal(pattern, f"A blocked path may have {LONGEST} characters.", "Use `*` or `**` for part of it.")
    if re.search(_REGULAR_EXPRESSION, pattern):
        raise refusal(pattern, "A blocked path is not a regular expression.", f"{_EXAMPLE} `*` stands for any text.")
    if not pattern.isprintable():
        raise refusal(pattern, "The blocked path has a character that cannot be shown.", _EXAMPLE)
    pattern = re.sub(r"^(?:\$HOME|\$\{HOME\}|%USERPROFILE%)(?=/)", "~", pattern.replace("\\", "/"))
    first, *rest = pattern.split("/")
    parts = [first, *(part for part in rest if part not in ("", "."))]
    pattern = "/".join(parts).strip()
    if not pattern.strip("*?/.~ "):
        raise refusal(pattern, "The blocked path names no file or folder.", _EXAMPLE)
    if ".." in parts:
        raise refusal(pattern, "A blocked path cannot have `..` in it.", "Give the full path, or start it with `~/`.")
    if pattern.startswith("!"):
        raise refusal(
            pattern, "A blocked path cannot make an exception with `!`.", "Block only the paths that you mean."
        )
    if re.search(r"\{[^{}]*,[^{}]*\}", pattern):
        raise refusal(pattern, "A blocked path cannot list choices in braces.", "Give each path its own guard.")
    if "," in pattern:
        next_step = "Give each path its own guard. Write `?` for a comma in a name."
        raise refusal(pattern, "A blocked path cannot be a list.", next_step)
    return pattern


def is_absolute(pattern: str) -> bool:
    return pattern.startswith(("/", "\\", "~/", "~\\")) or (pattern[:1].isalpha() and pattern[1:3] in (":/", ":\\"))


def in_words(pattern: str) -> str:
    """Say what the pattern stops, to follow a word such as "Stops"."""
    if pattern.startswith("./"):
        return f"changes to “{pattern[2:]}”, at the top of the repository"
    if pattern.startswith("~/"):
        return f"changes to “{pattern[2:]}”, in the home folder"
    if pattern.startswith("/"):
        return f"changes to “{pattern}”, as a full path or from the top of the repository"
    if is_absolute(pattern):
        return f"changes to “{pattern}”"
    return f"changes to “{pattern}”, in any folder"


def covers(pattern: str, write: Write, root: str) -> bool:
    """Return whether the write changes what the pattern names. Without a root, only a full path can be covered."""
    pattern = pattern.replace("\\", "/")
    if not _has_its_text(pattern, write):
        return False
    if _covers_as_full_path(pattern, write):
        return True
    if not root or (is_absolute(pattern) and not pattern.startswith("/")):
        return False
    wanted = _parts(pattern) if pattern.startswith(("/", "./")) else ["**", *_parts(pattern)]
    return any(_covers(_parts(top), wanted, write) for top in {root, disk.real_path(root)})


def may_cover(pattern: str, write: Write) -> bool:
    """Return whether `covers` could be true for some root."""
    pattern = pattern.replace("\\", "/")
    if not _has_its_text(pattern, write):
        return False
    # A folder that tools fill may be above the root, where it does not count.
    return _covers_as_full_path(pattern, write) or _covers([], ["**", *_parts(pattern)], write, spares_tools=False)


def _parts(path: str) -> list[str]:
    return [part for part in paths.key(path).replace(os.sep, "/").split("/") if part not in ("", ".")]


def _has_its_text(pattern: str, write: Write) -> bool:
    """Rule out most writes at once, which matters for a folder of thousands of files."""
    if is_absolute(pattern):
        return True  # It may lead through a link, to a path with other names.
    text = paths.key("/".join((write.path, write.real_path, *write.held)))
    return all(piece in text for part in _parts(pattern) for piece in _plain_pieces(part))


def _plain_pieces(part: str) -> list[str]:
    """Return the texts that are in every name which fits."""
    if "[" in part:
        part = part.partition("[")[0] + "*" + part.rpartition("]")[2]
    return part.replace("?", "*").split("*")


def _fits(part: str, name: str) -> bool:
    if fits(part, name, any_one="?"):
        return True
    is_route = part.startswith("[") and part.endswith("]") and part[1:-1].isalpha()  # `[id]` is no choice of letters.
    return "[" in part and not is_route and fnmatch.fnmatchcase(name, part.replace("[^", "[!"))


def _covers_as_full_path(pattern: str, write: Write) -> bool:
    if not is_absolute(pattern):
        return False
    path = disk.full_path(pattern, "") if pattern.startswith(("~", "/")) else pattern
    spellings = {path, disk.real_path(path)} if os.path.isabs(path) else {path}  # noqa: PTH117 - this is faster
    return any(_covers([], _parts(spelling), write) for spelling in spellings)


def _covers(top: list[str], pattern: list[str], write: Write, *, spares_tools: bool = True) -> bool:
    """Return whether the pattern, taken from the folder `top`, names the path, a folder above it or what it holds."""
    wanted = [*top, *_with_crossings_apart(pattern)]

    def after(places: set[int], parts: list[str]) -> set[int]:
        """Follow every place that the pattern may have got to at once, so that nothing is tried twice."""
        for part in parts:
            if not places or len(wanted) in places:
                break
            places = {reached for place in places for reached in step(place, part)}
        return places

    def step(place: int, part: str) -> tuple[int, ...]:
        if place < len(top):
            return (place + 1,) if part == wanted[place] else ()
        if wanted[place] == "**":
            return (place, *step(place + 1, part))
        return (place + 1,) if _fits(wanted[place], part) else ()

    for path in {write.path, write.real_path or write.path}:
        parts = _parts(path)
        if spares_tools and _is_left_to_tools(parts[len(top) :], pattern, write):
            continue
        places = after({0}, parts)
        held = _with_text_of(wanted[-1], write.held) if places and wanted else ()
        if len(wanted) in places or any(len(wanted) in after(places, _parts(name)) for name in held):
            return True
    return False


def _is_left_to_tools(parts: list[str], pattern: list[str], write: Write) -> bool:
    """Return whether the path leads into a folder that tools fill, and the pattern does not name that folder."""
    for name in parts:
        if name in disk.REBUILT or name == ".git" or (write.is_build_step and name in disk.BUILT):
            return not any(part.strip("*") and _fits(part, name) for part in pattern)
    return False


def _with_text_of(part: str, names: tuple[str, ...]) -> Iterator[str]:
    text = max(_plain_pieces(part), key=len)
    return (name for name in names if text in paths.key(name))


def _with_crossings_apart(pattern: list[str]) -> Iterator[str]:
    """Make each `**` a part of its own that has another after it, so `src/**.py` becomes `src/**/*.py`."""
    crosses = False
    for part in pattern:
        crosses = crosses or part.startswith("**")
        if part != "**":
            if crosses:
                yield "**"
            yield part
            crosses = part.endswith("**")
    if pattern[-1:] == ["**"]:
        yield "*"
