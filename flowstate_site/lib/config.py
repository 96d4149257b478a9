"""`config.json` and `.env`, the two files in the data folder that hold options."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from flowstate_site.lib import decoding, home, jsonc, private_files
from flowstate_site.lib.refusal import Refusal

# NAME=value, NAME="value" or NAME='value', with an optional `export` before it and a comment after it.
_ASSIGNMENT = r"""(?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*?))(?:\s+#.*)?"""
FILE_BYTES = 50_000_000
SAVE_SECONDS = 2


def file() -> Path:
    return home.data_folder() / "config.json"


def broken_copies() -> list[Path]:
    return sorted(home.data_folder().glob("config.json.broken-*"))


@cache
def read_dotenv(path: Path) -> dict[str, str]:
    """Read NAME=value lines, and refuse any other line by its number.

    python-dotenv would skip a broken line with only a warning, and read a line break into "C:\\new".
    """
    values = {}
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), start=1):
        if match := re.fullmatch(_ASSIGNMENT, line):
            values[match[1]] = match[2] or match[3] or match[4] or ""
        elif line and not line.startswith("#"):
            raise Refusal("bad_request", f"Line {number} of {path} is not NAME=value.", "Mend it or remove it.")
    return values


@cache
def read(path: Path) -> dict[str, Any]:
    try:
        return parse(_checked_text(path), path)
    except Refusal:
        if not _last_good(path):
            raise
    # The file is broken, but there is a good copy. Restore that under the lock.
    with _locked(path):
        return parse(_read_or_restore(path), path)


def forget() -> None:
    """Have the files read again, for a long-running process that has to follow them."""
    read.cache_clear()
    read_dotenv.cache_clear()


def check() -> None:
    """Refuse if `config.json` is broken, and leave it so. `read` would put the last good copy back."""
    _checked_text(file())


def save(key: str, value: object, folder: Path | None = None) -> None:
    """Set one key, or with None remove it."""
    update(key, lambda _: value, folder)


def update(key: str, change: Callable[[Any], object], folder: Path | None = None) -> None:
    """Give a key the value that `change` makes of its present one. The rest of the file stays as it was typed."""
    path = (folder or home.data_folder()) / file().name
    with _locked(path):
        text = _read_or_restore(path)
        present = parse(text, path).get(key)
        value = change(present)
        if value != present:
            check_may_rewrite(path)
            text = jsonc.remove(text, [key]) if value is None else jsonc.put(text, [key], value)
            private_files.write(path.resolve(), text)
            _save_backup(path, text)
    read.cache_clear()


def keep_as_last_good() -> None:
    """Copy `config.json` as it is now, so that what was typed by hand can be restored too."""
    if file().exists():
        with _locked(file()):
            _save_backup(file(), _read_or_restore(file()))


def parse(text: str, path: Path) -> dict[str, Any]:
    try:
        content = jsonc.loads(text)
    except ValueError as error:
        cause = (
            f"{error.msg}, line {error.lineno}" if isinstance(error, json.JSONDecodeError) else "a number is too long"
        )
        raise Refusal("bad_request", f"{path} is not JSON: {cause}.", "Mend it.") from error
    if not isinstance(content, dict):
        raise Refusal("bad_request", f"{path} does not hold a JSON object.", "It has to start with { on line 1.")
    return content


def read_text(path: Path) -> str:
    """Return the text of a settings file, however an editor saved it, or "" if there is no such file."""
    raw = _read_bytes(path)
    with suppress(UnicodeDecodeError):
        return decoding.decode_unicode(raw, errors="strict")
    try:
        return decoding.decode_guessing(raw, errors="strict")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise Refusal("bad_request", f"{path} is UTF-8, but line {line} is not.", "Type that line anew.") from error


def check_may_rewrite(path: Path) -> None:
    """Refuse unless the file is Unicode or plainly Windows-1252.

    Rewriting a file whose encoding was guessed wrongly would garble it permanently.
    """
    raw = _read_bytes(path)
    try:
        decoding.decode_unicode(raw, errors="strict")
    except UnicodeDecodeError as error:
        has_some_utf_8 = not raw.decode(errors="ignore").isascii()
        may_be_central_european = raw.decode("cp1250", "replace") != raw.decode(decoding.WESTERN, "replace")
        if has_some_utf_8 or may_be_central_european or decoding.guess_encoding(raw) != decoding.WESTERN:
            message = f"{path} is not UTF-8, so changing it could garble its text."
            raise Refusal("bad_request", message, "Save it as UTF-8, and try again.") from error


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > FILE_BYTES:
            raise Refusal("too_long", f"{path} is larger than 50 MB.", "Check that it is the right file.")
        return private_files.with_retries(path.read_bytes)
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise Refusal("bad_request", f"Cannot read {path}: {error.strerror}.", "Check the file.") from error


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    from filelock import FileLock  # Only a write needs it, and a window would pay for the import.

    try:
        with FileLock(private_files.make_folder(path.parent / "run") / "config.lock", mode=0o600):
            yield
    except OSError as error:
        raise Refusal("bad_request", f"Cannot write {path}: {error.strerror}.", "It is as it was.") from error


def _backup(path: Path) -> Path:
    return path.with_name(f"{path.name}.bak")


def _save_backup(path: Path, text: str) -> None:
    if text.strip() and text != read_text(_backup(path)):
        private_files.write(_backup(path), text)


def _last_good(path: Path) -> str:
    try:
        text = read_text(_backup(path))
        parse(text, path)
    except Refusal:
        return ""
    return text


def _checked_text(path: Path) -> str:
    """Return the file's text. Refuse it if it is no JSON object, or is empty although there is a good copy."""
    text = read_text(path)
    parse(text, path)
    may_be_emptied_by_crash = not text.strip() and path.exists()
    if may_be_emptied_by_crash and _last_good(path):
        raise Refusal("bad_request", f"{path} is empty.", "Write {} in it to have no options.")
    return text


def _read_or_restore(path: Path) -> str:
    """Return the file's text, after replacing a broken file with the last good copy.

    Without such a copy it is refused: the defaults could mean another database, or undo what the owner switched off.
    """
    try:
        # An editor that saves in place empties the file first, so it is broken only if it stays so.
        text = private_files.with_retries(lambda: _checked_text(path), on=Refusal, seconds=SAVE_SECONDS)
    except Refusal as broken:
        text = _last_good(path)
        if not text:
            raise
        aside = private_files.copy_as(path, f"{path.name}.broken-{time.strftime('%Y%m%d-%H%M%S')}")
        private_files.write(path.resolve(), text)
        print(f"flowstate: {broken.message} It is now {aside.name}, and the last good copy is back.", file=sys.stderr)
    return text
