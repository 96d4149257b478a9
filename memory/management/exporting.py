"""Where an export goes."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from flowstate_site.lib import decoding, private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import location


def save(lines: Iterable[str], out: str | None, usual_name: str, sign: re.Pattern[str]) -> Path | None:
    """Write the lines as UTF-8, to `out` or else to stdout. Only a file that has the export's `sign` is replaced."""
    encoded = (f"{line}\n".encode() for line in lines)
    if out is None or out == "-":
        sys.stdout.buffer.writelines(encoded)
        return None
    path = private_files.expand_user(out).absolute()
    try:
        if path.is_dir() or out.endswith(("/", os.sep)):
            path /= usual_name
        _check_may_replace(path, sign)
        with private_files.writing(path) as file:
            file.writelines(encoded)
    except OSError as error:
        raise Refusal("bad_request", f"Cannot write {path}: {error.strerror}.", "Check --out, and the disk.") from error
    return path


def _check_may_replace(path: Path, sign: re.Pattern[str]) -> None:
    if not path.parent.is_dir():
        raise Refusal("bad_request", f"There is no folder {path.parent}.", "Make it, or name another.")
    if path.is_symlink() or not path.exists():  # A link is replaced, and what it leads to is left alone.
        return
    if path.is_file() and not location.is_our_database(path.resolve()):
        with path.open("rb") as file:
            head = decoding.decode_unicode(file.read(4096))
        if not head.strip() or sign.search(head):
            return
    raise Refusal("bad_request", f"{path} is there already, and is no export of this kind.", "Name another file.")
