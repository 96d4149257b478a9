"""Git checkouts, read from git's own files.

This runs on the path of calls and in a teammate's shim, so it must work where git is not installed, and run nothing
from the repository. Asking git would fail there, and takes about seven times as long. Dulwich needs no git, but adds 50
ms to each start, rejects a repository whose config has a broken line or an extension that it does not know, and waits
for ever if a file is a pipe. The user would then get no brief. Here, whatever cannot be read counts as empty.
"""

import os
import re
import struct
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memory.git import paths

TAIL_BYTES = 262_144
REFS_BYTES = 8_000_000

# A section of git's config, such as `[remote "origin"]` or `[core]`, and then a remote's `url = ...` line.
_SECTION = re.compile(r'\s*\[\s*+(?:remote\s+"(?P<remote>[^"]*)"|[^\]]*+)\s*\]', re.I)
_URL = re.compile(r'\s*url\s*=\s*(?:"(?P<quoted>[^"]*)"|(?P<plain>[^#;]*))', re.I)
_URL_HOST = r"(?!file:)[a-z+]+://(?:[^/]*@)?(?P<host>[^/:]+)(?::\d*)?"  # https://name@example.com:443
_SSH_HOST = r"(?:[^/@]+@)?(?P<ssh>(?!file:)[^/\\:]{2,}):"  # git@example.com:
_ADDRESS = re.compile(rf"(?:{_URL_HOST}|{_SSH_HOST})(?P<path>[^?]*)", re.I)
# A line of the reflog for a commit that was made here: `OLD NEW Name <address> 1760000000 +0200\tcommit:`.
_COMMIT = re.compile(r"^\w+ (\w+) [^\t\n]*> (\d{1,11}) [+-]\d{4}\t(?:commit(?: \(initial\))?|revert):(.*)", re.M)


class Made(NamedTuple):
    """A commit, as the reflog has it."""

    name: str
    time: float
    subject: str


class Identity(NamedTuple):
    """What tells a repository from its clones and copies, which have the same commits."""

    device: int
    inode: int
    born: int
    """The time of a file that git writes once, at the start. A move keeps it, whereas an inode may be reused."""

    def is_same(self, other: "Identity") -> bool:
        """Return whether both are one repository. That takes `born`, since a new folder often reuses an inode."""
        return bool(self.born) and self == other

    def continues_in(self, other: "Identity") -> bool:
        """Whether the other may be this repository after a move, which keeps the inode unless it is to another disk."""
        if self.born != other.born:
            return False
        return self.inode == other.inode if self.device == other.device else bool(self.born)


class _Folders(NamedTuple):
    root: Path
    git_dir: Path


class Checkout(_Folders):
    """This is no dataclass, since importing that module would add 10 ms to a hook. A subclass can cache properties."""

    @cached_property
    def common_dir(self) -> Path:
        """Return the git folder that all worktrees of the repository share."""
        return _resolve(self.git_dir, _read(self.git_dir / "commondir").strip())

    @property
    def main_root(self) -> Path:
        """Return the root of the checkout that this one is a worktree of, or else its own."""
        if self.common_dir == self.git_dir:
            return self.root
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir

    @cached_property
    def remotes(self) -> list[str]:
        """Return the remotes, `origin` first, without credentials and in a form that HTTPS and SSH addresses share."""
        urls: dict[str, str] = {}
        remote = None
        for line in _read(self.common_dir / "config").splitlines():
            if section := _SECTION.match(line):
                remote = section["remote"]
            elif remote and (url := _URL.match(line)):
                urls.setdefault(remote, (url["quoted"] or url["plain"] or "").strip().replace("\\\\", "\\"))
        return [
            self._normalize_url(urls[name]) for name in sorted(urls, key=lambda name: name != "origin") if urls[name]
        ]

    @property
    def remote(self) -> str:
        """Return the first remote, or "". A later one may only be the template that the clone was started from."""
        return next(iter(self.remotes), "")

    @cached_property
    def identity(self) -> Identity:
        folder = _stat(self.common_dir)
        first_file = _stat(self.common_dir / "description")
        born = first_file.st_mtime_ns if first_file else 0
        return Identity(folder.st_dev, folder.st_ino, born) if folder else Identity(0, 0, born)

    def fits(self, remote: str, anchor: str) -> bool:
        """Whether this could be the repository that had that remote and that commit. Either may be unknown."""
        if remote in self.remotes or not (remote or anchor):
            return True
        return bool(anchor) and self.has(anchor)

    def began_with(self, commit: str) -> bool:
        """Whether that commit was made here as the first, and did not come with a clone or a copy."""
        first = re.match(r"0+ (\w+) [^\t\n]*\tcommit \(initial\)", _read(self.common_dir / "logs" / "HEAD"))
        created = _stat(self.common_dir / "description")
        if not (first and first[1] == commit and created):
            return False
        # A copy's files are all newer than its commits, by the time that the system sets and no program can.
        return bool(commits_since(self, self.common_dir, created.st_ctime))

    def has_dropped_its_source(self) -> bool:
        """Whether this clone's first remote was removed. Removing deletes the remote's logs, which set-url keeps."""
        logs = self.common_dir / "logs"
        if "\tclone: from " not in _read(logs / "HEAD"):
            return False
        return not any("\tclone: from " in _read(log) for log in logs.glob("refs/remotes/*/HEAD"))

    def worktrees(self) -> list[Path]:
        """Return the git folders of all the repository's checkouts."""
        return [self.common_dir, *self.common_dir.glob("worktrees/*")]

    def head(self) -> tuple[str, str]:
        """Return the branch that is checked out, and the commit. Either may be empty."""
        branch = ""
        commit = _read(self.git_dir / "HEAD").strip()
        if commit.startswith("ref: refs/heads/"):
            branch = commit.removeprefix("ref: refs/heads/")
            commit = _read(self.common_dir / "refs/heads" / branch).strip()
        if branch and not commit:
            packed_refs = _read(self.common_dir / "packed-refs", REFS_BYTES)
            if packed := re.search(rf"^(\w+) refs/heads/{re.escape(branch)}$", packed_refs, re.M):
                commit = packed[1]
        return (branch, commit) if re.fullmatch("[0-9a-f]{40,64}", commit) else ("", "")

    def signs_of_change(self) -> tuple[object, ...]:
        """Return file times that differ after a commit, a merge, a checkout, a fetch or a push."""
        refs = [folder for part in ("heads", "remotes") for folder, _, _ in os.walk(self.common_dir / "refs" / part)]
        watched = [self.git_dir / "HEAD", self.git_dir / "index", self.common_dir / "packed-refs", *map(Path, refs)]
        return tuple(map(_modified, watched))

    def first_commit(self) -> str:
        """Return the oldest commit that the reflog knows, which history seldom drops, or "" if there is none yet."""
        names = re.findall(r"^\w+ ([0-9a-f]{40,64}) ", _read(self.common_dir / "logs" / "HEAD"), re.M)
        return next((name for name in names[:3] if self.has(name)), "")

    def has(self, commit: str) -> bool:
        objects = self.common_dir / "objects"
        is_loose = bool(_modified(objects / commit[:2] / commit[2:]))
        return is_loose or any(_pack_has(index, bytes.fromhex(commit)) for index in objects.glob("pack/*.idx"))

    def _normalize_url(self, url: str) -> str:
        if address := _ADDRESS.match(url):
            path = address["path"].strip("/").removesuffix(".git")
            return f"{address['host'] or address['ssh']}/{path}".casefold()
        folder = _resolve(self.main_root, paths.to_native(url))
        source = checkout_at(folder.parent if folder.name == ".git" else folder)
        return paths.key(source.main_root if source else folder)


class Place(NamedTuple):
    path: Path
    checkout: Checkout | None = None

    @property
    def subfolder(self) -> str:
        return "/".join(self.path.relative_to(self.checkout.root).parts) if self.checkout else ""

    @property
    def main_path(self) -> Path:
        """Return the same folder in the main checkout, which outlasts a worktree."""
        return self.checkout.main_root / self.subfolder if self.checkout else self.path

    @property
    def remote(self) -> str:
        return self.checkout.remote if self.checkout else ""


def ancestry(folder: Path) -> list[Place]:
    """Return the folder and each one above it, nearest first."""
    places: list[Place] = []
    checkout = None
    home = Path(os.path.realpath(Path.home()))
    for path in [*reversed(folder.parents), folder]:
        # A repository in the home folder keeps dotfiles, and is not what everything below belongs to.
        if path != home and not paths.is_on_network(path):
            checkout = checkout_at(path) or checkout
        places.insert(0, Place(path, checkout))
    return places


def checkout_of(folder: Path) -> Checkout | None:
    return ancestry(folder)[0].checkout


def folders_in(folder: Path) -> list[Path]:
    """Return the folders directly inside this one, leaving out links."""
    try:
        children = [] if paths.is_on_network(folder) else sorted(folder.iterdir())
        return [child for child in children if not child.is_symlink() and child.is_dir()]
    except OSError:
        return []


def commits_since(checkout: Checkout, git_dir: Path, since: float) -> list[Made]:
    """Return the commits that were made in one worktree after that time. Those that were only pulled do not count."""
    if _modified(git_dir / "logs" / "HEAD") <= since:
        return []
    found = []
    for commit in commits_made(git_dir):
        made = commit.time
        if made == int(since):  # The reflog has whole seconds only.
            made = min(made + 1, _modified(checkout.common_dir / "objects" / commit.name[:2] / commit.name[2:]))
        if made > since:
            found.append(commit._replace(time=made))
    return found


def commits_made(git_dir: Path) -> list[Made]:
    """Return the latest commits that were made in one worktree, oldest first."""
    found = _COMMIT.finditer(_read(git_dir / "logs" / "HEAD"))
    return [Made(line[1], int(line[2]), line[3].strip()) for line in found]


def checkout_at(root: Path) -> Checkout | None:
    git_dir = root / ".git"
    if pointer := re.match(r"gitdir: *(.+)", _read(git_dir)):
        git_dir = _resolve(root, pointer[1].strip())
    return Checkout(root, git_dir) if not paths.is_on_network(git_dir) and _modified(git_dir / "HEAD") else None


def _pack_has(index: Path, name: bytes) -> bool:
    """A pack's index has 8 bytes of header, a running count for each first byte, and then the sorted names."""
    with suppress(OSError, struct.error):
        if index.is_file():
            with index.open("rb") as file:
                start, end = (0, *struct.unpack(">8x256I", file.read(1032)))[name[0] : name[0] + 2]
                file.seek(1032 + start * len(name))
                return name in file.read(min(max(0, end - start), 1_000_000) * len(name))
    return False


def _resolve(base: Path, written: str) -> Path:
    path = base / written.replace("\0", "")
    return path if paths.is_on_network(path) else Path(os.path.realpath(path))


def _modified(path: Path) -> float:
    status = _stat(path)
    return status.st_mtime if status else 0


def _stat(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except (OSError, ValueError):
        return None


def _read(path: Path, most: int = TAIL_BYTES) -> str:
    """Return the end of a file, or "" if anything else is there. A pipe would never end."""
    try:
        if paths.is_on_network(path) or not path.is_file():
            return ""
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - most))
            return file.read(most).decode("utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return ""
