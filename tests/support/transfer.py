"""Moving the test's memory into an empty home, by way of its export."""

import io
import shutil
from itertools import zip_longest

from django.conf import settings
from django.core.management import call_command

from memory.export import archive
from memory.models import RowChange
from tests.support.environment import ON_POSTGRES
from tests.support.imports import command, owners_command
from tests.support.tables import empty_database, journaled, sql

INDEX = "SELECT * FROM memory_search" if ON_POSTGRES else "SELECT rowid, * FROM memory_search"


def exported():
    return "".join(f"{line}\n" for line in archive.write())


def check_round_trip(folder):
    """Leaves the test with the imported memory."""
    file = folder / "memory.jsonl"
    run = owners_command if RowChange.objects.filter(record_type="mute").exists() else command
    before = journaled(), sorted(sql(INDEX))
    call_command("export", file, stdout=io.StringIO())
    empty_database()
    shutil.rmtree(settings.DATA_FOLDER / "attachments", ignore_errors=True)

    said = run("import", file)

    assert said.err == ""
    lines = zip_longest(exported().split("\n"), file.read_text(encoding="utf-8").split("\n"))
    assert not (differing := [pair for pair in lines if pair[0] != pair[1]]), differing[0]
    assert (journaled(), sorted(sql(INDEX))) == before
