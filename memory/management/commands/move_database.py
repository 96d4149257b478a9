import re
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import Error

from flowstate_site.lib import base_command, database_url, options, progress
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from memory.backups import moving
from memory.db import connection_settings, database, location, schema, seat
from memory.models import Record
from memory.work import sessions


class Command(base_command.Command):
    help = (
        "Move the memory to PostgreSQL, or back to a file. It is copied whole, with its history, numbers and keys, "
        "into an empty database, and verified. The one in use is only read, and stays in use until you switch."
    )
    group = Group.SAFETY

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("target", metavar="URL", help="postgres://USER@HOST/NAME, or a new file for SQLite")

    def handle(self, *args: Any, target: str, **flags: Any) -> None:
        place = self.parse_target(target)
        name = database_url.name_of(place)
        source = location.database_name()
        self.check_source(name)
        before = sessions.latest_changes()
        with (
            closing(schema.connect(connection_settings.for_django(place, settings.HOST_TAG))) as other,
            progress.bar("Moving", None, "rows") as bar,
        ):
            try:
                rows = moving.move(other, bar.update)
            except Error as error:
                cause = str(error).partition("\n")[0]
                message = f"The move failed, and {name} has kept nothing: {cause}."
                raise Refusal("backup_failed", message, "Mend that, and run it again.") from error
            with schema.using(other):
                records = Record.objects.count()
        switch = "set FLOWSTATE_DATABASE_URL, or the option database_url, to that URL"
        if isinstance(place, Path):
            switch = f'unset the database\'s URL, and run `flowstate config db "{place}"`'
        self.say(
            f"Moved and verified: {name} has {records:,} records, in {rows:,} rows.",
            f"{source} is as it was, and still in use. To switch, {switch}.",
            "Then run `flowstate stop` and, if apps on this computer use it, `flowstate setup`.",
        )
        if sessions.latest_changes() != before:
            message = f"{source} was written to during the move, and {name} may lack those writes."
            raise Refusal("changed_since", message, "Stop the apps and servers, and move it into an empty one again.")

    def parse_target(self, target: str) -> Path | str:
        if target.startswith("sqlite:///"):
            return base_command.path(target.removeprefix("sqlite:///"))
        # A mistyped URL must be refused as one, and not become the name of a file.
        is_url = re.search(r"..:/|^postgres.*@|\b(?:host|dbname|password)=", target)
        return options.DATABASE_URL.read(target, "The URL") if is_url else base_command.path(target)

    def check_source(self, target: str) -> None:
        source = location.database_name()
        if target == source:
            raise Refusal("bad_request", f"{source} is the database in use.", "Name the one to move to.")
        if not database.engine().exists():
            raise Refusal(
                "bad_request", f"There is no memory in {source}.", "Set the new database only after the move."
            )
        if seat.current() is not None:
            raise Refusal(
                "bad_request",
                "This memory syncs with other computers, and sync would not follow it to another database.",
                "Run `flowstate sync leave` first. A file can join again, and PostgreSQL needs no sync.",
            )
        if database.pending_migrations():
            raise Refusal("bad_request", f"{source} is of an older version.", "Run `flowstate migrate` first.")
