import re
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import Error

from flowstate_site.lib import base_command, database_url, options, progress
from flowstate_site.lib.refusal import Refusal
from memory.backups import moving
from memory.db import connection_settings, database, location, schema
from memory.models import Record
from memory.work import sessions


class Command(base_command.Command):
    help = (
        "Copy the whole memory, with its history, numbers and keys, into an empty database, and verify it. "
        "The one in use is only read, and stays in use until you switch."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("target", metavar="URL", help="postgres://USER@HOST/NAME, or a new file for SQLite")

    def handle(self, *args: Any, target: str, **flags: Any) -> None:
        place = self.place_of(target)
        name, source = database_url.name_of(place), location.database_name()
        self.check_source(name)
        before = sessions.latest_changes()
        with (
            closing(schema.connect(connection_settings.for_django(place, settings.HOST_TAG))) as other,
            progress.bar("Moving", None, "rows") as bar,
        ):
            try:
                rows = moving.move(other, bar.update)
            except Error as error:
                message = f"The move failed, and {name} has kept nothing: {str(error).partition(chr(10))[0]}."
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

    def place_of(self, target: str) -> Path | str:
        if target.startswith("sqlite:///"):
            return base_command.path(target.removeprefix("sqlite:///"))
        is_url = re.search(r"..:/|^postgres.*@|\b(?:host|dbname|password)=", target)  # Or is meant as one.
        return options.DATABASE_URL.read(target, "The URL") if is_url else base_command.path(target)

    def check_source(self, target: str) -> None:
        source = location.database_name()
        if target == source:
            raise Refusal("bad_request", f"{source} is the database in use.", "Name the one to move to.")
        if not database.exists():
            raise Refusal(
                "bad_request", f"There is no memory in {source}.", "Set the new database only after the move."
            )
        if database.pending_migrations():
            raise Refusal("bad_request", f"{source} is of an older version.", "Run `flowstate migrate` first.")
