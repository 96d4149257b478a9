"""Files that only the owner can read. Standard library only, because the shim uses it too."""

import os
from pathlib import Path

from identity.refusal import Refusal


def make_folder(folder: Path) -> Path:
    """Create the folder and any missing parent, each closed to other users."""
    try:
        for missing in reversed([path for path in (folder, *folder.parents) if not path.is_dir()]):
            missing.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        cause = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror
        raise Refusal(
            "flowstate_unavailable",
            f"Cannot create the folder {folder}: {cause}.",
            "Mend that, or set FLOWSTATE_HOME to another folder.",
        ) from error
    return folder


def write(path: Path, text: str) -> None:
    """Replace the file in one step, so that a reader or a crash finds the old text or the new, never a part."""
    draft = make_folder(path.parent) / f".{path.name}.{os.urandom(4).hex()}"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read(path: Path) -> str:
    """The file's text without surrounding white space, or "" if there is no such file."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""
