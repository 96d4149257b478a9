import getpass
import subprocess
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, home, permissions
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import places


class Command(base_command.Command):
    help = "Close the data folder and database to other users."
    group = Group.SERVICE

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="only list what is open")
        parser.add_argument(
            "--dir", dest="folders", action="append", default=[], metavar="DIR", help="this folder too; may be repeated"
        )

    def handle(self, *args: Any, dry_run: bool, folders: list[str], **options: Any) -> None:
        extra = [self.check_folder(name) for name in folders]
        paths = permissions.data_paths(with_strangers=True)
        if places.SYSTEM == places.WINDOWS:
            self.close_on_windows([path for path in paths if path.parent not in paths] + extra, dry_run=dry_run)
            return
        found = permissions.open_to_others([*paths, *(path for top in extra for path in permissions.tree(top))])
        warning = "" if dry_run else permissions.close(found)
        still_open = set(permissions.open_to_others(found)) if warning else set()
        for path in found:
            if path not in still_open:
                self.report(path, dry_run=dry_run)
        if not found:
            self.stdout.write("Everything is owner-only already.")
        if warning:
            self.warn(warning)

    def check_folder(self, name: str) -> Path:
        folder = home.absolute(name)
        if not name or not folder.is_dir():
            raise Refusal("bad_request", f"{name!r} is not a folder.", "Check the path. Nothing was changed.")
        if permissions.is_shared(folder):
            raise Refusal("bad_request", f"{folder} holds far more than FlowState's files.", "Name a folder inside it.")
        return folder

    def close_on_windows(self, tops: list[Path], *, dry_run: bool) -> None:
        """Give each path an access list with this user alone, which all that lies below it inherits."""
        for top in tops:
            inheritance = "(OI)(CI)" if top.is_dir() else ""
            grant = f"{getpass.getuser()}:{inheritance}F"
            command = ["icacls", str(top), "/grant:r", grant, "/inheritance:r"]
            if not dry_run and subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode:
                self.warn(f"{top} cannot be closed to other users.")
            else:
                self.report(top, dry_run=dry_run)

    def report(self, path: Path, *, dry_run: bool) -> None:
        self.say(f"{'would close' if dry_run else 'closed'} {path}")
