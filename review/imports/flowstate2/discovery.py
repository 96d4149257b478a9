"""Noticing the database of a FlowState 1.1 or 2.4 on this computer."""

import os
from collections.abc import Iterable
from pathlib import Path

from flowstate_site.lib import home, options
from flowstate_site.lib.system import places
from memory.db import database, foreign_sqlite
from memory.models import Change, Project
from review.imports.flowstate2 import history

FILE = "flowstate.db"


def find(named: Iterable[Path] = ()) -> Path | None:
    """Return the first of the named files and the usual places that holds such a database."""
    usual = {
        places.WINDOWS: places.home_folder("LOCALAPPDATA", "AppData/Local"),
        places.MACOS: Path.home() / "Library/Application Support",
    }.get(places.SYSTEM, Path.home() / ".local/share")
    candidates = [*named, home.data_folder() / FILE]
    if not home.profile():
        candidates.append(usual / "flowstate" / FILE)
    return next((path for path in candidates if os.path.isfile(path) and foreign_sqlite.is_older_flowstate(path)), None)  # noqa: PTH113


def find_unimported(named: Iterable[Path] = ()) -> Path | None:
    """Return an older database that has not been imported. This never creates our own database."""
    path = find(named)
    if path and options.may_have_a_database():
        database.prepare()
        return None if Change.objects.filter(tool=history.TOOL).exists() else path
    return path


def import_command(path: Path) -> str:
    return home.in_this_profile(f'`flowstate import "{path}"`')


def offer() -> str:
    """Word the offer to import, while the memory is empty: afterwards, older records may lose their numbers."""
    path = None if Project.objects.exists() else find()
    advice = "Before anything is saved here, the user can bring it over whole, with its numbers:"
    return f"This computer has an older FlowState's memory. {advice} {import_command(path)}" if path else ""
