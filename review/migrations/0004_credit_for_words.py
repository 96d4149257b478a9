"""Give each reworded row to whoever wrote its present words, in the row and in its history alike."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Q

WORDS = {
    "memory.record": ("summary", "details"),
    "memory.attempt": ("description", "notes"),
    "memory.solution": ("summary", "key_insight", "code_snippet"),
    "memory.handoff": ("where_i_was", "next_step"),
    "memory.variable": ("name", "value", "description"),
    "memory.method": ("name", "description", "steps", "code_example"),
}
HELD = ("decision", "change", "problem", "learning", "todo", "handoff", "edit")
CREDIT = ("author_id", "source", "source_set_by_id", "source_set_at")


def credit_writers(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    entries = apps.get_model("memory", "RowChange").objects
    owners = set(
        apps.get_model("identity", "Author").objects.filter(identified_by="owner").values_list("pk", flat=True)
    )
    held = apps.get_model("review", "Item").objects.filter(kind__in=HELD)
    approvals = entries.filter(model="review.item", key__in=held.values("pk"), after__status="approved")
    items = held.only("author", "summary", "details").in_bulk()
    approved = {change: items[item] for change, item in approvals.values_list("change", "key")}

    for label, words in WORDS.items():
        is_reworded = Q(before__has_any_keys=words) | Q(change__in=approvals.values("change"))
        reworded = entries.filter(is_reworded, model=label, after__isnull=False).values("key")
        histories = entries.filter(model=label, key__in=reworded).select_related("change").order_by("key", "pk")
        for key, history in groupby(list(histories), lambda entry: entry.key):
            credit: dict[str, Any] = {}
            for entry, now in _replay(list(history), words, owners, approved):
                _rewrite(entry, credit or now, now)
                credit = now
            if credit:
                apps.get_model(label).objects.filter(pk=key).update(**credit)


def _replay(
    history: list[Any], words: tuple[str, ...], owners: set[int], approved: dict[int, Any]
) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each entry, with the author and the tag that the row should have had after it."""
    if history[0].before is not None or not history[0].after:  # Its history does not go back to its beginning.
        return
    state: dict[str, Any] = {}
    writers: dict[str, tuple[int, str]] = {}
    """By wording: who wrote it and, if the owner did so in person, when."""
    writer = history[0].after["author_id"], ""
    for entry in history:
        change = entry.change
        state |= entry.after or {}
        wording = repr([state.get(name) for name in words])
        if change.event == "undo":
            writer = writers.get(wording, writer)
        elif entry.after and (entry.before is None or entry.after.keys() & set(words)):
            author = _writer(entry, words, approved.get(change.pk))
            is_in_person = author in owners and change.author_id in owners and entry.project_id == change.project_id
            writer = author, change.recorded_at.isoformat() if is_in_person else ""
        writers[wording] = writer

        credit = {name: state[name] for name in CREDIT if name in state} | {"author_id": writer[0]}
        is_confirmed = state.get("source") == "user_stated" and state["source_set_by_id"] in owners
        if writer[1] and "source" in state and not is_confirmed:
            credit |= {"source": "user_stated", "source_set_by_id": writer[0], "source_set_at": writer[1]}
        yield entry, credit


def _writer(entry: Any, words: tuple[str, ...], item: Any) -> int:
    """An approved item's words are its proposer's, unless whoever approved it put others in their place."""
    change = entry.change
    if item and entry.project_id == change.project_id:
        proposed = (item.summary, item.summary.strip(), item.details, "")
        is_as_proposed = all(entry.after.get(name, "") in proposed for name in words)
        return int(item.author_id if is_as_proposed else change.author_id)
    return int(entry.after["author_id"] if entry.before is None else change.author_id)


def _rewrite(entry: Any, then: dict[str, Any], now: dict[str, Any]) -> None:
    is_edit = entry.before is not None and entry.after is not None
    names = [name for name in now if not is_edit or name in entry.after or then[name] != now[name]]
    before = entry.before and entry.before | {name: then[name] for name in names}
    after = entry.after and entry.after | {name: now[name] for name in names}
    if (before, after) != (entry.before, entry.after):
        entry.before, entry.after = before, after
        entry.save(update_fields=["before", "after"])


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0004_keys_in_indexes"),
        ("review", "0003_replacements_and_longer_quotes"),
    ]

    operations = [
        migrations.RunPython(credit_writers),
        # The version before can neither show the new kinds of request nor keep apps from the owner's words.
        migrations.RunSQL("UPDATE memory_format SET oldest_reader = '3.1.0'"),
    ]
