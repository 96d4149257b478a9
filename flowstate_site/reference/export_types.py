"""The reference page of the lines in an export, written from the models."""

from collections import defaultdict
from typing import Any

from django.db import models

from memory.export import archive

INTRODUCTION = """\
# The types of line in an export

Written by `python3 manage.py reference export-types > docs/export-types.md`.

[The export format](export-format.md) explains the file, whose lines come in this order. The history and
[sync](sync-format.md) know a type by the name of its model."""

ABOUT = {
    "author": "Who made a change: an app, or the owner.",
    "project": "A project. `key` is its name without case and punctuation.",
    "session": "One window's stretch of work on one project.",
    "revision": "Where the code stood when a record was logged.",
    "component": "A part of a project.",
    "record": (
        "A decision, change, problem, learning or todo. `priority` runs from 1, critical, to 4, low. `evidence` is a "
        "list of objects with `label` and `excerpt`. `files` is a list of paths, and so is `instruction_files`, which "
        "names the files in which an imported line stood."
    ),
    "attempt": "One try at a problem.",
    "solution": "How a problem was solved.",
    "link": "A link. Each end is its record if it has one, or else its component, or else its project.",
    "alert": "A notice to a project that a component which it shares has changed.",
    "mute": (
        'The owner\'s "not useful here". Without `file`, it holds for every brief and hook. `gist` is a hash by which '
        "repeats of the record are known."
    ),
    "conflict": "Two records that may not both be true.",
    "rule": "A hard rule. `blocked_commands` and `blocked_paths` are the lists of patterns in its guard.",
    "handoff": "A note from an agent that had to stop. It may come back when the session `picked_up_in_id` ends.",
    "claim": "A session's hold on a todo.",
    "folder": "A folder or repository that is tied to a project.",
    "git_capture": "A repository whose commits are logged. Without `with_bodies`, only their subjects are.",
    "captured_commit": "A commit that capture has met. If `is_stored` is left out, it counts as true.",
    "variable": "A value that a project keeps, such as a host or a port.",
    "method": "How something is done in a project, step by step.",
    "attachment": "An attached file. Its content is in the `file` lines with the same `sha256`.",
    "skill": "Something that an AI has found to work.",
    "note": "An app's account of its own work: a session's outcome, saved state, a metric or a chat note.",
    "review_item": "A question for the owner, with the answer if there is one.",
    "setting": "A project's review mode and approvals. The row of the project Everywhere has the defaults for all.",
    "trusted_app": "Whether the owner trusts an app's dialogs or cards.",
    "preference": "A choice of the owner's for the whole memory.",
    "change": (
        "One write in the history. `clock` orders the changes. It is the time in milliseconds, raised if need be "
        "above that of every change that the writer knew."
    ),
    "row_change": (
        "What a change did to one row. A created row has no `before`, a deleted one no `after`, and an erased one "
        "neither. An edit has only the fields that it changed. `follows` lists the codes of the last changes to the "
        "row that the writer had seen. Without it, the writer had seen all earlier ones."
    ),
    "leftover": "A part of a delete that cannot be undone until another deleted row is back.",
    "import_entry": (
        "A record that an import proposes. `batch` is the `uuid` of its review item, `data` is the record as it was "
        "read, and `correction` has the fields that the owner changed."
    ),
    "counter": "The highest number that has been handed out for a kind.",
    "pause": "An app that the owner has paused.",
}
FILE = f"""\
## {archive.FILE}

A piece of an attached file. `sha256` is the hash of the whole file, and `part` is the piece in Base64. Decode each
piece, and join them in the order of their lines."""

VALUES = {
    models.DateTimeField: "Time",
    models.DateField: "Date",
    models.BooleanField: "True or false",
    models.IntegerField: "Whole number",
    models.FloatField: "Number",
    models.UUIDField: "UUID",
    models.JSONField: "JSON",
}
"""A subclass stands before its base."""


def page() -> str:
    parts = [INTRODUCTION]
    for name, model in archive.TYPES.items():
        columns = defaultdict(list)
        for column, field in archive.columns(name).items():
            columns[_values_of(field)].append(f"`{column}`")
        rows = [f"| {', '.join(names)} | {values} |" for values, names in columns.items()]
        parts += [f"## {name}", f"{ABOUT[name]} Its model is `{model}`."]
        parts.append("\n".join(["| Fields | Value |", "|---|---|", *rows]))
    return "\n\n".join([*parts, FILE])


def _values_of(field: Any) -> str:
    if isinstance(field, models.ForeignKey):
        return f"Id of {archive.type_of(field.remote_field.model._meta.label_lower)}"
    if field.choices:
        return ", ".join(f"`{choice}`" for choice, _ in field.choices)
    return next((words for kind, words in VALUES.items() if isinstance(field, kind)), "Text")
