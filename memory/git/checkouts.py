"""Git checkouts, read from git's files. That takes microseconds, needs no git, and runs nothing from the repository."""

import os
import re
import struct
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memory.git import paths

TAIL_BYTES = 262_144
REFS_BYTES = 8_000_000

_SECTION = re.compile(r'\s*\[\s*+(?:remote\s+"(?P<remote>[^"]*)"|[^\]]*+)\s*\]', re.I)
_URL = re.compile(r'\s*url\s*=\s*(?:"(?P<quoted>[^"]*)"|(?P<plain>[^#;]*))', re.I)
_ADDRESS = re.compile(
    r"(?:(?!file:)[a-z+]+://(?:[^/]*@)?(?P<host>[^/:]+)(?::\d*)?|(?:[^/@]+@)?(?P<ssh>(?!file:)[^/\\:]{2,}):)(?P<path>[^?]*)",
    re.I,
)
_COMMIT = re.compile(r"^\w+ (\w+) [^\t\n]*> (\d{1,11}) [+-]\d{4}\t(?:commit(?: \(initial\))?|revert):", re.M)


class Identity(NamedTuple):
    """What tells a repository from its clones and copies, which have the same commits."""

    device: int
    inode: int
    born: int
    """When git wrote a file that it never touches again. A move keeps that, and an inode may be handed out twice."""

    def is_same(self, other: "Identity") -> bool:
        """Without an age there is only the inode, which a new folder in the same place often gets."""
        return bool(self.born) and self == other

    def continues_in(self, other: "Identity") -> bool:
        """A move keeps the inode, unless it is to another disk."""
        if self.born != other.born:
            return False
        return self.inode == other.inode if self.device == other.device else bool(self.born)


@dataclass(frozen=True)
class Checkout:
    root: Path
    git_dir: Path

    @cached_property
    def common_dir(self) -> Path:
        """What all worktrees of the repository share."""
        return _follow(self.git_dir, _read(self.git_dir / "commondir").strip())

    @property
    def main_root(self) -> Path:
        """The root of the checkout that this one is a worktree of, or else its own."""
        if self.common_dir == self.git_dir:
            return self.root
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir

    @cached_property
    def remotes(self) -> list[str]:
        """`origin` first, each in a form that its HTTPS and SSH addresses share, and without credentials."""
        urls: dict[str, str] = {}
        remote = None
        for line in _read(self.common_dir / "config").splitlines():
            if section := _SECTION.match(line):
                remote = section["remote"]
            elif remote and (url := _URL.match(line)):
                urls.setdefault(remote, (url["quoted"] or url["plain"] or "").strip().replace("\\\\", "\\"))
        return [self._plain(urls[name]) for name in sorted(urls, key=lambda name: name != "origin") if urls[name]]

    @property
    def remote(self) -> str:
        """Only the first says whose clone it is. Another may be the template that it was started from."""
        return next(iter(self.remotes), "")

    @cached_property
    def identity(self) -> Identity:
        folder, first_file = _status(self.common_dir), _status(self.common_dir / "description")
        born = first_file.st_mtime_ns if first_file else 0
        return Identity(folder.st_dev, folder.st_ino, born) if folder else Identity(0, 0, born)

    def fits(self, remote: str, anchor: str) -> bool:
        """Whether it could be the repository that had this remote and this commit. Either may be unknown."""
        if remote in self.remotes or not (remote or anchor):
            return True
        return bool(anchor) and self.has(anchor)

    def began_with(self, commit: str) -> bool:
        """Whether that commit was made here as the first, and did not come with a clone or a copy."""
        first = re.match(r"0+ (\w+) [^\t\n]*\tcommit \(initial\)", _read(self.common_dir / "logs" / "HEAD"))
        created = _status(self.common_dir / "description")
        if not (first and first[1] == commit and created):
            return False
        # A copy's files are all newer than its commits, by the time that the system sets and no program can.
        return bool(commit_times(self, self.common_dir, created.st_ctime))

    def has_dropped_its_source(self) -> bool:
        """Whether it is a clone whose first remote was removed. That deletes its logs, which set-url keeps."""
        logs = self.common_dir / "logs"
        if "\tclone: from " not in _read(logs / "HEAD"):
            return False
        return not any("\tclone: from " in _read(log) for log in logs.glob("refs/remotes/*/HEAD"))

    def worktrees(self) -> list[Path]:
        """The git folders of all the repository's checkouts."""
        return [self.common_dir, *self.common_dir.glob("worktrees/*")]

    def head(self) -> tuple[str, str]:
        """The branch that is checked out, and the commit. Either may be empty."""
        written = _read(self.git_dir / "HEAD").strip()
        branch = written.removeprefix("ref: refs/heads/") if written.startswith("ref: refs/heads/") else ""
        if branch:
            written = _read(self.common_dir / "refs/heads" / branch).strip()
        if branch and not written:
            packed = re.search(
                rf"^(\w+) refs/heads/{re.escape(branch)}$", _read(self.common_dir / "packed-refs", REFS_BYTES), re.M
            )
            written = packed[1] if packed else ""
        return (branch, written) if re.fullmatch("[0-9a-f]{40,64}", written) else ("", "")

    def signs_of_change(self) -> tuple[object, ...]:
        """Differs after a commit, a merge, a checkout, a fetch or a push. Each of these replaces a file in a folder."""
        refs = [folder for part in ("heads", "remotes") for folder, _, _ in os.walk(self.common_dir / "refs" / part)]
        watched = [self.git_dir / "HEAD", self.git_dir / "index", self.common_dir / "packed-refs", *map(Path, refs)]
        return tuple(map(_modified, watched))

    def first_commit(self) -> str:
        """The oldest that the reflog knows, which history seldom drops. "" if there is none yet."""
        names = re.findall(r"^\w+ ([0-9a-f]{40,64}) ", _read(self.common_dir / "logs" / "HEAD"), re.M)
        return next(filter(self.has, names[:3]), "")

    def has(self, commit: str) -> bool:
        objects = self.common_dir / "objects"
        is_loose = bool(_modified(objects / commit[:2] / commit[2:]))
        return is_loose or any(_lists(index, bytes.fromhex(commit)) for index in objects.glob("pack/*.idx"))

    def _plain(self, url: str) -> str:
        if address := _ADDRESS.match(url):
            path = address["path"].strip("/").removesuffix(".git")
            return f"{address['host'] or address['ssh']}/{path}".casefold()
        folder = _follow(self.main_root, paths.spell(url))
        source = checkout_at(folder.parent if folder.name == ".git" else folder)
        return paths.key(source.main_root if source else folder)


@dataclass(frozen=True)
class Place:
    """A folder, and the checkout that it lies in."""

    path: Path
    checkout: Checkout | None = None

    @property
    def subfolder(self) -> str:
        return "/".join(self.path.relative_to(self.checkout.root).parts) if self.checkout else ""

    @property
    def main_path(self) -> Path:
        """The same folder in the main checkout, which outlasts a worktree."""
        return self.checkout.main_root / self.subfolder if self.checkout else self.path

    @property
    def remote(self) -> str:
        return self.checkout.remote if self.checkout else ""


def ancestry(folder: Path) -> list[Place]:
    """The folder and each one above it, nearest first."""
    places: list[Place] = []
    checkout, home = None, Path(os.path.realpath(Path.home()))
    for path in [*reversed(folder.parents), folder]:
        # A repository in the home folder keeps dotfiles, and is not what everything below belongs to.
        if path != home and not paths.is_on_network(path):
            checkout = checkout_at(path) or checkout
        places.insert(0, Place(path, checkout))
    return places


def checkout_of(folder: Path) -> Checkout | None:
    return ancestry(folder)[0].checkout


def folders_in(folder: Path) -> list[Path]:
    """Those directly inside it, without links."""
    try:
        children = [] if paths.is_on_network(folder) else sorted(folder.iterdir())
        return [child for child in children if not child.is_symlink() and child.is_dir()]
    except OSError:
        return []


def checkouts_in(folder: Path) -> list[Checkout]:
    """Those directly inside it."""
    return [checkout for child in folders_in(folder) if (checkout := checkout_at(child))]


def commit_times(checkout: Checkout, git_dir: Path, since: float) -> list[float]:
    """When commits were made in one worktree after that time. The reflog has none of those that were only pulled."""
    log = git_dir / "logs" / "HEAD"
    if _modified(log) <= since:
        return []
    times = []
    for name, second in _COMMIT.findall(_read(log)):
        made = float(second)
        if made == int(since):  # The reflog has whole seconds only.
            made = min(made + 1, _modified(checkout.common_dir / "objects" / name[:2] / name[2:]))
        if made > since:
            times.append(made)
    return times


def checkout_at(root: Path) -> Checkout | None:
    git_dir = root / ".git"
    if pointer := re.match(r"gitdir: *(.+)", _read(git_dir)):
        git_dir = _follow(root, pointer[1].strip())
    return Checkout(root, git_dir) if not paths.is_on_network(git_dir) and _modified(git_dir / "HEAD") else None


def _lists(index: Path, name: bytes) -> bool:
    """A pack's index has 8 bytes of header, a running count for each first byte, and then the sorted names."""
    with suppress(OSError, struct.error):
        if index.is_file():
            with index.open("rb") as file:
                start, end = (0, *struct.unpack(">8x256I", file.read(1032)))[name[0] : name[0] + 2]
                file.seek(1032 + start * len(name))
                return name in file.read(min(max(0, end - start), 1_000_000) * len(name))
    return False


def _follow(base: Path, written: str) -> Path:
    path = base / written.replace("\0", "")
    return path if paths.is_on_network(path) else Path(os.path.realpath(path))


def _modified(path: Path) -> float:
    status = _status(path)
    return status.st_mtime if status else 0


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except (OSError, ValueError):
        return None


def _read(path: Path, most: int = TAIL_BYTES) -> str:
    """The end of a file, or "" for whatever else may be there. A pipe would never end."""
    try:
        if paths.is_on_network(path) or not path.is_file():
            return ""
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - most))
            return file.read(most).decode("utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return ""
