"""What the commands that keep the memory safe share."""

from pathlib import Path

from django.core.management.base import CommandParser

from identity.management import base
from identity.private_files import expanded
from memory.safekeeping import copies
from memory.safekeeping.restoring import Restored


def path(text: str) -> Path:
    return expanded(text).resolve()


class Command(base.Command):
    """It does not open the database by itself: that may be what has to be replaced."""

    def add_target_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--to", type=path, metavar="FILE", help="default: a new one in the data folder")
        parser.add_argument("--force", action="store_true", help="replace the memory in use, after backing it up")

    def tell_of(self, done: Restored) -> None:
        name = copies.database_name() if done.is_live else done.path
        self.say(
            f"Restored and checked: {name} (records: {done.records:,}).",
            f"What was there is in {done.replaced}." * bool(done.replaced),
            "It may hold again what you have erased since. Delete and erase that once more."
            * bool(done.erasures_since),
            "Open windows carry on with it. Its hard rules, review mode and approvals are those of the backup."
            if done.is_live
            else f'The memory in use is untouched. Look with `flowstate --db "{done.path}" projects`. '
            "To switch to it, with its attached files, restore it with --force.",
        )
