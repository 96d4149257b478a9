"""`config.json` and `.env`, the two files in the data folder that hold options."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from flowstate_site.lib import home, jsonc, private_files
from flowstate_site.lib.refusal import Refusal

_ASSIGNMENT = r"""(?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*?))(?:\s+#.*)?"""
FILE_BYTES = 50_000_000


def file() -> Path:
    return home.data_folder() / "config.json"


def moved_aside() -> list[Path]:
    return sorted(home.data_folder().glob("config.json.broken-*"))


@cache
def read_dotenv(path: Path) -> dict[str, str]:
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
    with _locked(path):
        return parse(_whole_text(path), path)


def save(key: str, value: object, folder: Path | None = None) -> None:
    """Set one key, or with None remove it."""
    update(key, lambda _: value, folder)


def update(key: str, change: Callable[[Any], object], folder: Path | None = None) -> None:
    """Give a key the value that `change` makes of its present one. The rest of the file stays as it was typed."""
    path = (folder or home.data_folder()) / file().name
    with _locked(path):
        text = _whole_text(path)
        present = parse(text, path).get(key)
        if (value := change(present)) != present:
            text = jsonc.remove(text, [key]) if value is None else jsonc.put(text, [key], value)
            private_files.write(path.resolve(), text)
            _keep(path, text)
    read.cache_clear()


def keep_as_last_good() -> None:
    """So that what was typed by hand has a copy too."""
    if file().exists():
        with _locked(file()):
            _keep(file(), _whole_text(file()))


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
    """The file as an editor on any system may have saved it, or "" if there is none."""
    try:
        if path.stat().st_size > FILE_BYTES:
            raise Refusal("too_long", f"{path} is larger than 50 MB.", "Check that it is the right file.")
        raw = private_files.patiently(path.read_bytes)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise Refusal("bad_request", f"Cannot read {path}: {error.strerror}.", "Check the file.") from error
    try:
        return private_files.decode(raw, errors="strict")
    except UnicodeDecodeError as error:
        if raw.decode(errors="ignore").isascii():
            return raw.decode("cp1252", errors="replace")
        line = raw.count(b"\n", 0, error.start) + 1
        raise Refusal("bad_request", f"{path} is UTF-8, but line {line} is not.", "Type that line anew.") from error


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


def _keep(path: Path, text: str) -> None:
    if text.strip() and text != read_text(_backup(path)):
        private_files.write(_backup(path), text)


def _last_good(path: Path) -> str:
    try:
        parse(text := read_text(_backup(path)), path)
    except Refusal:
        return ""
    return text


def _checked_text(path: Path) -> str:
    text = read_text(path)
    if not parse(text, path) and not text.strip() and path.exists() and _last_good(path):  # As a crash can leave it.
        raise Refusal("bad_request", f"{path} is empty.", "Write {} in it to have no options.")
    return text


def _whole_text(path: Path) -> str:
    """The file's text, after a broken one has made way for the last good copy.

    Without such a copy it is refused: the defaults could mean another database, or undo what the owner switched off.
    """
    try:
        text = _checked_text(path)
    except Refusal as broken:
        if not (text := _last_good(path)):
            raise
        aside = private_files.copy_as(path, f"{path.name}.broken-{time.strftime('%Y%m%d-%H%M%S')}")
        private_files.write(path.resolve(), text)
        print(f"flowstate: {broken.message} It is now {aside.name}, and the last good copy is back.", file=sys.stderr)
    return text
