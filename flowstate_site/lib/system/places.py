"""Where things lie on each system."""

import os
import re
import sys
from pathlib import Path

from flowstate_site.lib import config
from flowstate_site.lib.private_files import expand_user

WINDOWS, MACOS = "win32", "darwin"
SYSTEM: str = sys.platform


def home_folder(variable: str, usual: str) -> Path:
    """Return the usual folder in the user's home, unless the variable names another place for it."""
    named = os.environ.get(variable)
    return expand_user(named).absolute() if named else Path.home() / usual


def app_settings_folder() -> Path:
    if SYSTEM == WINDOWS:
        return home_folder("APPDATA", "AppData/Roaming")
    return Path.home() / "Library/Application Support" if SYSTEM == MACOS else home_folder("XDG_CONFIG_HOME", ".config")


def desktop() -> Path | None:
    """Return the desktop's folder, or None where there is none, as on a server."""
    choices = [Path.home() / "Desktop"]
    if SYSTEM == WINDOWS:
        choices.insert(0, home_folder("ONEDRIVE", "OneDrive") / "Desktop")
    elif SYSTEM != MACOS:
        # The desktop's folder is named in the user's language. The home folder stands for "no desktop".
        named = re.search(r'^XDG_DESKTOP_DIR="(.*)"', config.read_text(app_settings_folder() / "user-dirs.dirs"), re.M)
        choices = [Path(named[1].replace("$HOME", str(Path.home())))] if named else choices
    return next((folder for folder in choices if folder.is_dir() and folder != Path.home()), None)


def abbreviate(path: Path) -> str:
    if SYSTEM != WINDOWS and path.is_relative_to(Path.home()):
        return str("~" / path.relative_to(Path.home()))
    return str(path)
