"""Which of a project's files a record's path means.

A search may take `utils.py` for any file of that name, and rank it low. A file's own story has no ranks, so here a
path means one file, or none if it could be several. All paths are keys, as the index has them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from memory.git import file_names
from memory.recall import named_files


class FileMap:
    def __init__(
        self,
        *,
        tracked: Iterable[str],
        written: Iterable[str],
        roots: Sequence[str],
        subfolders: Sequence[str],
        renamed: Mapping[str, str],
    ) -> None:
        """`tracked` are the paths that git has. Where it knows nothing, those `written` in records have to tell."""
        self._tracked = set(tracked)
        self._roots = sorted(roots, key=len, reverse=True)
        self._subfolders = subfolders
        self._renamed = renamed
        from_the_root = set(map(self._without_root, written))
        names = set(map(named_files.name_of, from_the_root))
        relative = {path for path in from_the_root if not named_files.is_absolute(path)}
        self._known = self._tracked | relative
        self._tracked_by_ending = _by_ending(path for path in self._tracked if named_files.name_of(path) in names)
        self._written_by_ending = _by_ending(relative)

    def candidates(self, written: str) -> list[str]:
        """Return the files that the path could mean, each from the project's root."""
        path = self._without_root(written)
        if path in self._tracked:
            return [path]
        if path in self._renamed:
            return [self._renamed[path]]
        if path != written:
            return [path]
        if named_files.is_absolute(path):
            # It was written in another clone. That it ends with the name of a file at the root says too little.
            endings = (ending for ending in file_names.endings(path) if "/" in ending and ending in self._known)
            return [next(endings, path)]
        if in_subfolder := [whole for part in self._subfolders if (whole := f"{part}/{path}") in self._known]:
            return in_subfolder
        if named_files.is_in_any_folder(path):
            return [path]
        return sorted(self._tracked_by_ending.get(path) or self._longest_written(path))

    def _longest_written(self, path: str) -> list[str]:
        """Return the fullest spellings. `db/pool.py` and `src/db/pool.py` are taken for one file, and not for two."""
        longer = self._written_by_ending.get(path, ())
        return [other for other in longer if other not in self._written_by_ending] or [path]

    def _without_root(self, path: str) -> str:
        return next((path[len(root) + 1 :] for root in self._roots if is_within(path, root)), path)


def is_within(path: str, folder: str) -> bool:
    """Return whether the path is the folder or lies beneath it. Every path from the root lies in the folder ""."""
    if not folder:
        return not named_files.is_absolute(path)
    return path == folder or path.startswith(f"{folder}/")


def _by_ending(paths: Iterable[str]) -> dict[str, list[str]]:
    """Return the paths under each shorter way to name them."""
    found = defaultdict(list)
    for path in paths:
        for ending in file_names.endings(path)[1:]:
            found[ending].append(path)
    return found
