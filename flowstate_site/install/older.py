"""Noticing the database of a FlowState 1.1 or 2.4 on this computer."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from flowstate_site.install import entries, places
from flowstate_site.install.clients import Client
from flowstate_site.install.documents import Document
from flowstate_site.runtime import home, options
from identity.refusal import Refusal
from memory.formats.legacy import history
from memory.models import Change, Project
from memory.safekeeping import database, foreign

FILE = "flowstate.db"


def find(apps: Iterable[Client] = ()) -> Path | None:
    """An app's config may name another place than the usual one."""
    usual = {
        places.WINDOWS: places.moved_by("LOCALAPPDATA", "AppData/Local"),
        places.MACOS: Path.home() / "Library/Application Support",
    }.get(places.SYSTEM, Path.home() / ".local/share")
    candidates = [*_named_by(apps), home.data_folder() / FILE, *[usual / "flowstate" / FILE] * (not home.profile())]
    return next((path for path in candidates if os.path.isfile(path) and foreign.is_older_flowstate(path)), None)  # noqa: PTH113


def not_brought_over(apps: Iterable[Client] = ()) -> Path | None:
    """It writes nothing, not even our own database if there is none yet."""
    path = find(apps)
    if path and options.may_have_a_database():
        database.prepare()
        return None if Change.objects.filter(tool=history.TOOL).exists() else path
    return path


def command(path: Path) -> str:
    return home.in_this_profile(f'`flowstate import "{path}"`')


def offer() -> str:
    """For a first start: once anything is logged here, the older records with those numbers get new ones."""
    path = None if Project.objects.exists() else find()
    advice = "Before anything is saved here, the user can bring it over whole, with its numbers:"
    return f"This computer has an older FlowState's memory. {advice} {command(path)}" if path else ""


def _named_by(apps: Iterable[Client]) -> Iterator[Path]:
    for app in apps:
        for file in app.config_files():
            with suppress(Refusal, OSError, ValueError):  # Set-up itself says what is wrong with the file.
                yield from _in_entry(entries.server(Document(file), app))


def _in_entry(entry: object) -> Iterator[Path]:
    fields = entry if isinstance(entry, dict) else {}
    arguments = [*map(str, fields["args"])] if isinstance(fields.get("args"), list) else []
    variables = fields["env"] if isinstance(fields.get("env"), dict) else {}
    named: list[object] = [value for flag, value in pairwise(arguments) if flag == "--db"]
    named += [each.removeprefix("--db=") for each in arguments if each.startswith("--db=")]
    named += [variables.get(options.DB.variable), variables.get(home.VARIABLE) and f"{variables[home.VARIABLE]}/{FILE}"]
    return (home.absolute(path) for path in named if path and isinstance(path, str))
