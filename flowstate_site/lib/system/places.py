"""Where things lie on each system."""

import os
import re
import sys
from pathlib import Path

from flowstate_site.lib import config
from flowstate_site.lib.private_files import expanded

WINDOWS, MACOS = "win32", "darwin"
SYSTEM: str = sys.platform


def moved_by(variable: str, usual: str) -> Path:
    """A folder in the user's home, unless the variable names another place for it."""
    named = os.environ.get(variable)
    return expanded(named).absolute() if named else Path.home() / usual


def settings() -> Path:
    """Where desktop apps keep theirs."""
    if SYSTEM == WINDOWS:
        return moved_by("APPDATA", "AppData/Roaming")
    return Path.home() / "Library/Application Support" if SYSTEM == MACOS else moved_by("XDG_CONFIG_HOME", ".config")


def desktop() -> Path | None:
    """None where there is none, as on a server."""
    choices = [Path.home() / "Desktop"]
    if SYSTEM == WINDOWS:
        choices.insert(0, moved_by("ONEDRIVE", "OneDrive") / "Desktop")
    elif SYSTEM != MACOS:
        # It has a name in the user's language. The home folder stands for "no desktop".
        named = re.search(r'^XDG_DESKTOP_DIR="(.*)"', config.read_text(settings() / "user-dirs.dirs"), re.M)
        choices = [Path(named[1].replace("$HOME", str(Path.home())))] if named else choices
    return next((folder for folder in choices if folder.is_dir() and folder != Path.home()), None)


def shown(path: Path) -> str:
    return str("~" / path.relative_to(Path.home()) if SYSTEM != WINDOWS and path.is_relative_to(Path.home()) else path)
