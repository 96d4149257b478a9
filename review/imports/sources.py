"""What is to be imported: a file, a folder, a ZIP or a pasted text, as documents that can be read again and again.

Nothing is unpacked under its own name, so no name in a ZIP can lead anywhere.
"""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO

from flowstate_site.lib import decoding
from flowstate_site.lib.refusal import Refusal
from memory.db import location
from review.imports.found import MOST_LEVELS, UnreadableError, too_deep

MOST_BYTES = 200 * 1024 * 1024
HEAD = 16_384
SKIPPED_FOLDERS = {".git", ".hg", ".venv", "venv", "node_modules", "__pycache__", "__MACOSX", ".obsidian", ".trash"}

_COLOUR = re.compile(r"\x1b\[[\d;]{0,30}m")
"""Colour codes are left in what was saved from a terminal."""
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_FAULTS = (OSError, EOFError, RuntimeError, NotImplementedError, zipfile.BadZipFile, zlib.error)


@dataclass(eq=False)
class Document:
    path: PurePosixPath
    """The path is relative to the source."""
    size: int
    opener: Callable[[], IO[bytes]]
    source: "Source"
    on_disk: Path | None = None
    encoding: str = decoding.UTF_8
    """The encoding is known once the text has been opened."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as file:
                yield file
        except _FAULTS as error:
            cause = getattr(error, "strerror", None) or ("it has a password" if "encrypted" in str(error) else error)
            raise UnreadableError(f"it cannot be read: {cause}") from error

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        with self.open() as file:
            text = decoding.reader(file)
            self.encoding = text.encoding
            yield text

    def lines(self) -> Iterator[str]:
        with self.text() as file:
            for line in file:
                # Files that were joined have a byte order mark each.
                yield _COLOUR.sub("", line).removesuffix("\n").lstrip("\ufeff")

    def head(self) -> str:
        return _head(self)

    def starts_with(self, *marks: bytes) -> bool:
        with self.open() as file:
            return file.read(16).startswith(marks)

    @property
    def is_alone(self) -> bool:
        return len(self.source.documents) == 1 and not self.source.is_repository

    @property
    def place(self) -> PurePosixPath:
        """The path from the root of its repository, even if only a part of that is imported."""
        return self.source.inside_repository / self.path.relative_to(self.source.wrapper)

    def beside(self, name: str) -> "Document | None":
        return self.source.documents.get(self.path.parent / name)


@dataclass(eq=False)
class Source:
    name: str
    is_repository: bool = False
    inside_repository: PurePosixPath = field(default_factory=PurePosixPath)
    """The folder that the documents' paths start from, as seen from the root of the repository that holds it."""
    wrapper: PurePosixPath = field(default_factory=PurePosixPath)
    """The one folder that holds all of a ZIP's files, if it has such."""
    project_names: list[str] = field(default_factory=list)
    """What the project may be called in its own files."""
    documents: dict[PurePosixPath, Document] = field(default_factory=dict)
    unread: list[tuple[str, str]] = field(default_factory=list)
    """The name of each file that cannot be opened, with the reason."""
    cleanup: ExitStack = field(default_factory=ExitStack)

    def add(self, name: PurePosixPath, size: int, opener: Callable[[], IO[bytes]], on_disk: Path | None = None) -> None:
        if len(name.parts) > MOST_LEVELS:
            raise too_deep(self.name)
        self.documents[name] = Document(name, size, opener, self, on_disk)


@contextmanager
def from_path(path: Path, name: str = "") -> Iterator[Source]:
    """Open a file, a folder or a ZIP. `name` replaces the path's own, as for an upload in a temporary folder."""
    source = Source(name or path.resolve().name or str(path))
    with source.cleanup:
        try:
            _locate(source, path.resolve() if path.is_dir() else path.absolute().parent.resolve())
            if path.is_dir():
                source.is_repository = (path / ".git").exists()
                _add_folder(source, path.resolve(), opens_zips=not source.is_repository)
            elif location.is_our_database(path.resolve()):
                raise Refusal("bad_request", f"{path} is this FlowState's own database.", "Name another file.")
            elif stat.S_ISREG(path.stat().st_mode):
                _add_file(source, PurePosixPath(source.name), path.resolve())
                _unwrap(source)
            else:
                raise Refusal("bad_request", f"{path} is neither a file nor a folder.", "Save it as a file first.")
        except OSError as error:
            raise Refusal("bad_request", f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
        yield source


@contextmanager
def from_repository(folder: Path, names: Iterable[str]) -> Iterator[Source]:
    """Open only these files of a repository, or of one of its folders. They are named from that folder."""
    root = folder.resolve()
    source = Source(root.name, is_repository=True)
    _locate(source, root)
    for name in names:
        try:
            _add_entry(source, PurePosixPath(name), Path(os.path.realpath(root / name)), root, opens_zips=False)
        except OSError as error:
            source.unread.append((name, f"it cannot be read: {error.strerror}"))
    with source.cleanup:
        yield source


@contextmanager
def from_text(text: str) -> Iterator[Source]:
    source = Source("the text")
    data = text.encode(errors="replace")
    source.add(PurePosixPath(source.name), len(data), partial(io.BytesIO, data))
    with source.cleanup:
        yield source


def files_in(folder: Path) -> dict[PurePosixPath, Document]:
    """Return the files in a folder, without opening any ZIP among them."""
    source = Source(folder.name)
    _add_folder(source, folder.resolve(), opens_zips=False)
    return source.documents


def check_size(source: Source, documents: list[Document]) -> None:
    if (size := sum(document.size for document in documents)) > MOST_BYTES:
        message = f"{source.name} holds {size >> 20:,} MB to read, and the limit is {MOST_BYTES >> 20} MB."
        raise Refusal("too_large", message, "Import it in parts. Nothing was imported.")


def _locate(source: Source, folder: Path) -> None:
    root = next((parent for parent in (folder, *folder.parents) if os.path.lexists(parent / ".git")), None)
    if root:
        source.inside_repository = PurePosixPath(folder.relative_to(root).as_posix())
        source.project_names.append(root.name)


def _unwrap(source: Source) -> None:
    """Take a ZIP for the project's root. Where it lies says nothing about the files in it."""
    if any(document.on_disk for document in source.documents.values()):
        return
    source.inside_repository = PurePosixPath()
    tops = {path.parent.parts[:1] for path in source.documents}
    if len(tops) == 1 and (top := "".join(tops.pop())) and not top.startswith("."):
        source.wrapper = PurePosixPath(top)


@lru_cache(maxsize=4)  # Each reader in turn asks for it.
def _head(document: Document) -> str:
    with document.open() as file:
        return _COLOUR.sub("", decoding.reader(file, look_ahead=4 * HEAD).read(HEAD))


def _add_folder(source: Source, root: Path, *, opens_zips: bool = True) -> None:
    def note(error: OSError) -> None:
        source.unread.append((os.path.relpath(error.filename, root), f"it cannot be read: {error.strerror}"))

    for folder, inner, names in os.walk(root, onerror=note):
        inner[:] = sorted(set(inner) - SKIPPED_FOLDERS)
        here = PurePosixPath(Path(folder).relative_to(root).as_posix())
        if len(here.parts) > MOST_LEVELS:
            raise too_deep(source.name)
        if source.is_repository:
            nested = [name for name in inner if os.path.lexists(Path(folder, name, ".git"))]
            source.unread += [(str(here / name), "it is a repository of its own") for name in nested]
            inner[:] = [name for name in inner if name not in nested]
        links = [name for name in inner if Path(folder, name).is_symlink()]
        for name in sorted([*names, *links]):
            try:
                _add_entry(source, here / name, Path(os.path.realpath(Path(folder, name))), root, opens_zips=opens_zips)
            except OSError as error:
                note(error)


def _add_entry(source: Source, name: PurePosixPath, path: Path, root: Path, *, opens_zips: bool) -> None:
    if not path.is_relative_to(root):
        source.unread.append((str(name), "it is a link that leads out of the folder"))
    elif location.is_our_database(path) or not path.is_file():
        return
    elif opens_zips and name.suffix.lower() == ".zip":
        _add_file(source, name, path)
    else:
        source.add(name, path.stat().st_size, partial(_open, path), path)


def _add_file(source: Source, name: PurePosixPath, path: Path) -> None:
    with path.open("rb") as file:
        if file.read(4) in _ZIP:
            _add_zip(source, name.parent, path, str(name))
            return
    source.add(name, path.stat().st_size, partial(_open, path), path)


def _add_zip(source: Source, into: PurePosixPath, path: Path, name: str) -> None:
    """Add a ZIP's files as if they lay beside it, since one export may come as several ZIPs."""
    try:
        archive = source.cleanup.enter_context(zipfile.ZipFile(path))
    except (*_FAULTS, ValueError) as error:
        source.unread.append((name, f"it is a damaged ZIP: {error}"))
        return
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        parts = [part for part in member.filename.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if member.is_dir() or not parts or SKIPPED_FOLDERS & {*parts}:
            continue
        inner = into.joinpath(*parts)
        if stat.S_ISLNK(member.external_attr >> 16):
            source.unread.append((str(inner), "it is a link"))
        else:
            if inner in source.documents:
                inner = into.joinpath(name, *parts)
            source.add(inner, member.file_size, partial(archive.open, member))


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")
