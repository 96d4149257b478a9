"""What runs inside each computer's process. It takes one request a line, and syncs by itself only if told to."""

import io
import json
import os
import sys
import threading
import traceback
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from unittest import mock
from uuid import uuid4

import time_machine
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import call_log
from flowstate_site.service import hook_answers
from memory import journal
from memory.backups import restoring
from memory.db import backup_files, database
from memory.models import BulkJob, Change
from memory.recall import lookup
from memory.work import moves, projects
from memory.work.records import Draft
from relay.sync import background, group, receiving
from review import intake, steps
from review.erasing import erase as erasing
from review.erasing import in_chats, scope
from review.imports import batches, undoing
from tests.support import apps, owner

KILLED = 9


@cache
def app(name):
    return apps.App(apps.in_this_process(workspace=name, tools="full"), name)


def call(name, tool, arguments):
    reply = app(name).call(tool, **arguments)
    return {"content": [{"type": "text", "text": reply.text}], "isError": reply.is_error}


def command(*arguments):
    said = io.StringIO()
    call_command(*arguments, stdout=said, stderr=said)
    return said.getvalue()


def join(place, code):
    """Join, and say yes to the question."""
    return len(group.join(place, code, confirm=lambda moves: None).moves.renumbered)


def undo(code):
    return owner.undo(Change.objects.get(code=code))[0].receipt.change.code


def delete(reference):
    row = lookup.find(None, reference.split()[0], int(reference.split()[1]), owner.OWNER)
    return intake.delete_now(row, project=row.project, actor=owner.OWNER).receipt.change


def move(reference, target):
    """As approving a clean-up item does."""
    record = lookup.find(None, reference.split()[0], int(reference.split()[1]), owner.OWNER)
    with journal.change(owner.OWNER, project=record.project) as change:
        moves.move(change, record, projects.find(target, actor=owner.OWNER))


def clear(project):
    return intake.clear(projects.find(project, actor=owner.OWNER), actor=owner.OWNER).receipt.change.code


def undo_import(item):
    batches.finish(undoing.undo(undoing.find(item, owner.OWNER), owner.AT_TERMINAL))


def erase(record_type, record_id):
    find = partial(scope.for_records, [(record_type, record_id)], owner.OWNER)
    found = find()
    if found.rows:
        erasing.erase(found, find, actor=owner.OWNER, chats=in_chats.find([], found))


def step_on_a_page(summary):
    actor = replace(owner.OWNER, batch=uuid4())
    intake.log(projects.find("Atlas", actor=actor), Draft(kind="todo", summary=summary), actor=actor)


def brief_by_hook(folder):
    text = hook_answers.brief("cursor", [folder]).text
    call_log.flush().result()
    return text


def closed_projects():
    return list(BulkJob.objects.values_list("project", flat=True))


def count_chunks():
    return Change.objects.chunks().count()


def has_a_last_step():
    return steps.last(owner.OWNER) is not None


def back_up():
    return str(backup_files.make("manual").path)


def restore(path):
    restoring.restore(Path(path), None, force=True, confirm=lambda backup: None)


def sync_in_the_background(stuck_after):
    background.STUCK_SECONDS = stuck_after
    background.SYNCER.start(threading.Event())


def sync_until_cut_off(lines):
    """Take in only so many lines, as if the others had not reached the folder yet."""
    read, left = receiving.Reader.read, [lines]

    def read_one(reader, entries):
        left[0] -= 1
        return read(reader, 1)

    with (
        mock.patch.object(receiving.Reader, "read", read_one),
        mock.patch.object(receiving.Reader, "has_more", property(lambda reader: left[0] > 0)),
    ):
        return command("sync")


def sync_while_a_clearing_begins(project):
    """Begin it at the last moment, when the lines have been read and are about to be merged."""
    with mock.patch.object(receiving.set_aside, "before_merging", side_effect=lambda lines: clear(project)):
        return command("sync")


def sync_until_killed(after):
    """Sync, and end the process on the spot after so many queries and changes to files."""
    left = [after]

    def step():
        left[0] -= 1
        if left[0] == 0:
            os._exit(KILLED)

    def at_query(execute, *arguments):
        step()
        return execute(*arguments)

    def at_event(event, arguments):
        # Files are few beside the queries, so each counts for several, or a kill would hardly ever fall between two.
        if event in ("os.rename", "os.remove"):
            for _ in range(8):
                step()

    sys.addaudithook(at_event)
    try:
        with connection.execute_wrapper(at_query):
            return command("sync")
    finally:
        left[0] = -1


def main():
    database.prepare()
    for line in sys.stdin:
        request = json.loads(line)
        module, _, name = request["function"].rpartition(".")
        skew = timedelta(seconds=request["skew"])
        try:
            with time_machine.travel(timezone.now() + skew) if skew else nullcontext():
                function = getattr(import_module(module or __name__), name)
                answer = {"result": function(*request["arguments"], **request["keywords"])}
        except Refusal as refusal:
            answer = {"refusal": [refusal.code, refusal.message, refusal.next_step]}
        except Exception:  # noqa: BLE001 - The test fails with it.
            answer = {"fault": traceback.format_exc()}
        print(json.dumps(answer, default=str), flush=True)
    os._exit(0)
