"""The guards in a file, from which the hook enforces them while no service runs and no database is open.

The folder exists only while there is a guard. That lets the apps' shell skip the hook without starting Python.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from flowstate_site.lib import config, digests, home, options, private_files
from flowstate_site.lib.refusal import Refusal

EVERYWHERE = 0
"""The project of a guard that holds in all folders."""
HOOKED_APPS = "guarded_apps"
"""The key in config.json for the apps that set-up has given the guards' hook."""
TELL_FOR_SECONDS = 24 * 3600


LONGEST_LIFT_SECONDS = 2 * 3600
"""A guard is lifted for an hour. A time much further ahead is from a computer whose clock was wrong."""


class GuardedRule(NamedTuple):
    number: int
    project: int
    text: str
    commands: list[str]
    paths: list[str]
    lifted_until: float

    @property
    def is_lifted(self) -> bool:
        return 0 < self.lifted_until - time.time() <= LONGEST_LIFT_SECONDS


class Tie(NamedTuple):
    project: int
    remote: str
    subfolder: str
    path: str = ""
    """This and the rest are left out for a teammate, on whose computer they mean nothing."""
    key: str = ""
    anchor: str = ""
    sighting: str = ""
    rules_since: float = 0
    """When it was made, if its project has hard rules."""
    by_app_at: float = 0
    """When it was last written, if only apps have done that."""

    @property
    def sighting_file(self) -> Path:
        return Path(self.sighting)


class Published(NamedTuple):
    rules: list[GuardedRule]
    ties: list[Tie]
    names: dict[str, int] | None = None
    """For a teammate, the projects that are found by a folder's name. It is None for the memory on this computer."""

    @classmethod
    def from_json(cls, value: Any) -> "Published":
        rules, ties, names = value
        return cls([GuardedRule(*rule) for rule in rules], [Tie(*tie) for tie in ties], names)


NONE = Published([], [])


def folder() -> Path:
    return home.data_folder() / "guards"


def file_of(database_name: str) -> Path:
    """The name depends on the database, since several may share a data folder."""
    return folder() / f"{digests.short_name(os.fsencode(database_name))}.json"


def team_file() -> Path:
    return folder() / "team.json"


def file_in_use() -> Path:
    return team_file() if options.SERVER.get() else file_of(options.database_name())


def hooked_apps() -> list[str]:
    config.read.cache_clear()  # A service outlasts a run of set-up.
    saved = config.read(config.file()).get(HOOKED_APPS)
    return list(map(str, saved)) if isinstance(saved, list) else []


def read(file: Path) -> Published:
    try:
        return Published.from_json(json.loads(private_files.with_retries(file.read_bytes, seconds=0.1)))
    except FileNotFoundError:
        return NONE
    except (OSError, ValueError, TypeError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged"
        raise Refusal(
            "flowstate_unavailable",
            f"The guards stop nothing, since {file} cannot be read: {cause}.",
            f"Delete {folder()}. The next brief writes it anew.",
        ) from error


def is_current(file: Path, published: Published) -> bool:
    try:
        return json.dumps(read(file)) == json.dumps(published if published.rules else NONE)
    except Refusal:
        return False


def write(file: Path, published: Published) -> bool:
    """Replace the file, or remove it if there is no guard. Return whether that worked."""
    if _is_damaged(file):
        note_lapse()
    try:
        if published.rules:
            private_files.write(file, json.dumps(published))
        else:
            private_files.remove(file)
            with suppress(OSError):  # It has another memory's guards.
                folder().rmdir()
    except (OSError, Refusal):
        return False
    return True


def note_lapse() -> None:
    """Note that calls may have gone unchecked just now."""
    with suppress(OSError, Refusal):
        private_files.write(_lapse_file(), "")


def last_lapse() -> str:
    """Return when calls last may have gone unchecked, if that was within a day, and otherwise ""."""
    try:
        at = _lapse_file().stat().st_mtime
    except OSError:
        return ""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at)) if time.time() - at < TELL_FOR_SECONDS else ""


def warning(file: Path, *, is_up_to_date: bool) -> str:
    """Return the brief's line about guards that do not work or did not, or ""."""
    if not is_up_to_date or _is_damaged(file):
        return (
            "PROBLEM, tell the user now: the guards of their hard rules cannot be read or renewed, so forbidden "
            "commands and edits may not be stopped. `flowstate doctor` says more."
        )
    if at := last_lapse():
        return f"Tell the user: the guards of their hard rules could not be read at {at}. They work again."
    return ""


def _is_damaged(file: Path) -> bool:
    try:
        read(file)
    except Refusal:
        return True
    return False


def _lapse_file() -> Path:
    return home.data_folder() / "run" / "guards-lapsed"
