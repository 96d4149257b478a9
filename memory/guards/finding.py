"""The files that a `find` command would come to, where its tests are simple enough to tell."""

# ruff: noqa: PTH114, PTH118, PTH119 - pathlib is slower, and raises on names that a model may well send.

import fnmatch
import os
from itertools import takewhile

from memory.guards import disk

_TESTS = ("-name", "-iname", "-path", "-type", "-maxdepth", "-mindepth")
_MOST_WORDS, _LONGEST_WORD = 50, 300


def found_by(words: tuple[str, ...], folder: str, look: disk.Look) -> list[str]:
    """Return full paths. A test such as `-mtime` or `-o` gives none, since a guess could stop an innocent command."""
    if len(words) > _MOST_WORDS or any(len(word) > _LONGEST_WORD for word in words):
        return []
    if "-delete" in words and "-exec" in words:
        return []  # The command that it runs may be the test of what to delete.
    words = tuple(takewhile(lambda word: word not in ("-exec", "-execdir", "-ok", "-delete"), words[1:]))
    starts = list(takewhile(lambda word: not word.startswith(("-", "!", "(")), words))
    tests = _tests_in(words[len(starts) :])
    if tests is None:
        return []
    found = []
    for start in starts or ["."]:
        for top in look.expand(disk.shell_path(start, folder)):
            for name in ["", *look.below(top)]:
                path = os.path.join(top, name) if name else top
                shown = os.path.join(start, name) if name else start
                depth = name.count(os.sep) + 1 if name else 0
                if all(_passes(test, value, path, shown, depth) == wanted for test, value, wanted in tests):
                    found.append(path)
    return found


def _tests_in(words: tuple[str, ...]) -> list[tuple[str, str, bool]] | None:
    tests, wanted = [], True
    waiting = iter(words)
    for word in waiting:
        if word in ("!", "-not"):
            wanted = False
        elif word in _TESTS:
            tests.append((word, next(waiting, ""), wanted))
            wanted = True
        elif word not in ("-print", "-print0", "-depth", "-a"):
            return None
    return tests


def _passes(test: str, value: str, path: str, shown: str, depth: int) -> bool:
    if test == "-name":
        return fnmatch.fnmatchcase(os.path.basename(shown), value)
    if test == "-iname":
        return fnmatch.fnmatchcase(os.path.basename(shown).lower(), value.lower())
    if test == "-path":
        return fnmatch.fnmatch(shown, value)
    if test == "-type":
        return value == ("l" if os.path.islink(path) else "d" if disk.is_folder(path) else "f")
    return value.isdecimal() and (depth <= int(value) if test == "-maxdepth" else depth >= int(value))
