"""A backup that the owner has uploaded, while it waits to be looked at and restored.

It lies among the safety copies, where erasing looks for it. Its name is not a copy's, so that it is never taken for
the newest good backup of this memory.
"""

import secrets
import shutil
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import IO

from django.utils import timezone

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import copies, dumps

KEPT_FOR = timedelta(days=1)
PREFIX = "uploaded-"


def keep(upload: IO[bytes]) -> Path:
    """Store the upload in place of any earlier one."""
    discard()
    path = copies.folder() / f"{PREFIX}{secrets.token_hex(4)}.sqlite3"
    try:
        with private_files.writing(path) as file:
            shutil.copyfileobj(upload, file)
        return path.rename(path.with_suffix(".tar")) if dumps.is_dump(path) else path
    except OSError as error:
        message = f"Could not keep the upload: {error.strerror}."
        raise Refusal("backup_failed", message, "Check that the data folder's disk has room.") from error


def is_upload(path: Path) -> bool:
    return path.parent == copies.folder().resolve() and path.name.startswith(PREFIX)


def discard(older_than: timedelta | None = None) -> None:
    for path in copies.folder().glob(f"{PREFIX}*"):
        with suppress(OSError):  # It has just gone, or Windows has it open for a preview.
            if older_than is None or path.stat().st_mtime < (timezone.now() - older_than).timestamp():
                private_files.remove(path)
