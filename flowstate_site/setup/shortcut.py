"""The shortcut that opens the owner's pages. It runs in a terminal, since only there the link is the owner's."""

import re
import shlex
from pathlib import Path

from flowstate_site.lib import home, private_files
from flowstate_site.lib.system import places
from flowstate_site.lib.system.launching import Launcher
from flowstate_site.lib.system.outcomes import Outcome, Verb, failure_noted

SIGNATURE = "Made by flowstate setup"
ICON = Path(__file__).parents[1] / "static" / "icon.svg"


def path() -> Path:
    ending = {places.WINDOWS: "cmd", places.MACOS: "command"}.get(places.SYSTEM, "desktop")
    menu = places.home_folder("XDG_DATA_HOME", ".local/share") / "applications"
    return (places.desktop() or (menu if ending == "desktop" else Path.home() / "Desktop")) / f"{_title()}.{ending}"


def install(launcher: Launcher, *, dry_run: bool) -> list[Outcome]:
    file, content = path(), _content(launcher.command("review-page")).encode()
    outcomes: list[Outcome] = []
    with failure_noted(outcomes, "Shortcut", file):
        if file.exists() and not _is_ours(file):
            return [Outcome(Verb.SKIPPED, "Shortcut", file, "A file of yours has that name.")]
        verb = Verb.of_writing(existed=file.exists(), is_same=file.exists() and file.read_bytes() == content)
        if verb.changes and not dry_run:
            private_files.write(file, content)
            file.chmod(0o700)
        outcomes.append(Outcome(verb, "Shortcut", file))
    return outcomes


def remove(*, dry_run: bool) -> list[Outcome]:
    file = path()
    outcomes: list[Outcome] = []
    with failure_noted(outcomes, "Shortcut", file):
        if _is_ours(file):
            if not dry_run:
                private_files.remove(file)
            outcomes.append(Outcome(Verb.REMOVED, "Shortcut", file))
    return outcomes


def _title() -> str:
    return f"FlowState review ({home.profile()})" if home.profile() else "FlowState review"


def _is_ours(file: Path) -> bool:
    return file.is_file() and SIGNATURE in private_files.read(file)


def _content(command: list[str]) -> str:
    if places.SYSTEM == places.WINDOWS:
        line = " ".join(f'"{word}"' for word in command).replace("%", "%%")
        # The code page makes cmd read the lines below it as UTF-8.
        return f"@echo off\r\nrem {SIGNATURE}\r\nchcp 65001 >nul\r\n{line} || pause\r\n"
    if places.SYSTEM == places.MACOS:
        return f"#!/bin/sh\n# {SIGNATURE}\nexec {shlex.join(command)}\n"
    quoted = " ".join('"' + re.sub(r'["`$\\]', r"\\\g<0>", word) + '"' for word in command)
    line = quoted.replace("\\", "\\\\").replace("%", "%%").replace("\n", "\\n")
    return (
        f"[Desktop Entry]\n# {SIGNATURE}\nType=Application\nName={_title()}\nComment=See what waits for you\n"
        f"Exec={line}\nIcon={ICON}\nTerminal=true\nCategories=Development;\n"
    )
