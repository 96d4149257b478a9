"""The data folder: where it is, and which of several it is."""

import os
import re
from functools import cache
from pathlib import Path

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal

VARIABLE = "FLOWSTATE_HOME"
USUAL = "~/.flowstate"
PROFILES = "profiles"

DEMO_MARK = "demo"
"""The file by which the demo's folder is known. No real data folder has it."""


def absolute(path: str, base: Path | None = None) -> Path:
    return ((base or Path()) / private_files.expand_user(path)).resolve()


def working_folder() -> str:
    try:
        return str(Path.cwd())
    except OSError:  # It has been deleted.
        return ""


def data_folder() -> Path:
    return _resolved(private_files.expand_user(os.environ.get(VARIABLE) or USUAL).absolute())


@cache
def _resolved(path: Path) -> Path:
    """Follow the links once. Every option's value is looked for in this folder, many times in each call."""
    return path.resolve()


def profile() -> str:
    """Return the profile's name, or "". It is read off the folder, which is all that an app's config names."""
    folder = data_folder()
    return folder.name if folder.parent.name == PROFILES else ""


def main_folder() -> Path:
    return data_folder().parents[1] if profile() else data_folder()


def server_name() -> str:
    """Return our server's name in apps' configs. It is the same in all, since some merge each other's by name."""
    return f"flowstate-{profile()}" if profile() else "flowstate"


def in_this_profile(advice: str) -> str:
    """Add `-p PROFILE` to the commands in the advice, so that they do not act on the main memory."""
    # `update` acts on the installation, which all profiles share.
    return re.sub("`flowstate (?!-p |update)", f"`flowstate -p {profile()} ", advice) if profile() else advice


def choose_profile(name: str) -> None:
    """Switch to the profile, in this process and in those that it starts."""
    # It becomes a folder's name and part of a server's, where some apps take no underscore.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]{0,29}", name):
        raise Refusal("bad_request", "A profile's name has 1 to 30 letters, digits and hyphens.", "Choose another.")
    main = main_folder()
    os.environ[VARIABLE] = str(main if name.lower() == "default" else main / PROFILES / name.lower())


def folder_id() -> str:
    """Return the id that tells this data folder from others, wherever it is moved. The usual folder has none.

    It keeps apart what several folders put in one place: scheduled jobs, keyring entries and backups.
    """
    return private_files.read(data_folder() / ".machine-id")


def ensure_folder_id() -> str:
    if data_folder() != absolute(USUAL) and not folder_id():
        private_files.write(data_folder() / ".machine-id", os.urandom(4).hex())
    return folder_id()
