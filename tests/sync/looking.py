"""Looking at a computer's memory from inside its process, in a form that can be compared with another's."""

import re
from collections import defaultdict

from identity.models import LASTING, Author
from memory.models import (
    Change,
    Component,
    Link,
    LinkType,
    Record,
    Revision,
    RowChange,
    Rule,
    journaled_models,
    snapshots,
)
from memory.recall import index
from relay.sync import envelopes, membership
from review import kinds
from review.descriptions import Description
from review.models import Item
from tests.support.owner import OWNER
from tests.support.tables import broken_keys, sql

LOCAL = {"memory.claim", "memory.folder", "memory.capture", "review.trustedapp", "review.preference"}
WORD = re.compile(r"word\d+x")
"""Every text of the simulation is such a word, and no two are the same."""


def shared_entries():
    summaries = RowChange.objects.filter(model="review.item", after__kind="session_summary").values("key")
    return RowChange.objects.exclude(model__in=LOCAL).exclude(model="review.item", key__in=summaries)


def memory():
    authors = {pk: values for pk, *values in Author.objects.values_list("pk", *LASTING)}
    revisions = {pk: values for pk, *values in Revision.objects.values_list("pk", "branch", "commit")}

    def shared(fields):
        fields = {name: value for name, value in fields.items() if name not in ("session_id", "picked_up_in_id")}
        for name, value in fields.items():
            if value and (name == "author_id" or name.endswith("_by_id")) and name != "replaced_by_id":
                fields[name] = authors[value]
            elif value and name == "revision_id":
                fields[name] = revisions.get(value)
            elif name == "payload":
                fields[name] = {key: each for key, each in value.items() if key not in ("as_of", "revision")}
        return fields

    by_change = defaultdict(list)
    for entry in shared_entries().order_by("pk"):
        sides = [side and shared(side) for side in (entry.before, entry.after)]
        by_change[entry.change_id].append([entry.reference, str(entry.uuid), entry.project_id, *sides])
    in_order = Change.objects.newest_first().select_related("author", "undoes")
    changes = [change for change in in_order if change.pk in by_change]
    rows = [row for model in journaled_models() if model._meta.label_lower not in LOCAL for row in model.objects.all()]
    return {
        "rows": {
            row.reference: shared(snapshots.take(row)) for row in rows if getattr(row, "kind", "") != "session_summary"
        },
        "history": {
            change.code: [
                *(authors[change.author_id], change.event, change.reference, change.tool, change.project_id),
                *(change.happened_at, change.undoes and change.undoes.code, by_change[change.pk]),
            ]
            for change in changes
        },
        "order of the history": [change.code for change in changes],
        "faults": list(faults()),
    }


def faults():
    """Yield each rule that the memory breaks."""
    yield from broken_keys()
    for row in (*Record.objects.exclude(replaced_by=None), *Link.objects.live(), *Rule.objects.in_force()):
        if row.obstacle():
            yield f"{row.reference}: {row.obstacle()}"
    for link in Link.objects.live().filter(link_type=LinkType.SUPERSEDES):
        if link.to_record.replaced_by_id not in (None, link.from_record_id):
            yield f"{link.to_record.reference} has two successors"
    parents = dict(Component.objects.values_list("pk", "parent"))
    for start in parents:
        reached = start
        for _ in parents:
            reached = parents.get(reached)
        if reached:
            yield f"component #{start} is in a cycle"
    kept = sorted(sql("SELECT rowid, * FROM memory_search"))
    index.rebuild()
    if kept != sorted(sql("SELECT rowid, * FROM memory_search")):
        yield "the search index is out of step"


def waiting():
    items = Item.objects.waiting().for_display().order_by("pk")
    return [
        {
            "id": item.pk,
            "kind": item.kind,
            "title": kinds.handler_for(item).title(item),
            "facts": dict(Description.for_item(item, OWNER).facts),
        }
        for item in items
    ]


def words_in_use():
    """The words of all rows, but for the items that have been answered."""
    tables = (Item.objects.pending() if model is Item else model.objects.all() for model in journaled_models())
    rows = (row for table in tables for row in table.values())
    return sorted({word for row in rows for word in WORD.findall(str(row))})


def words_offered():
    """The words of the versions that the items of merges offer, or have offered."""
    payloads = RowChange.objects.filter(model="review.item", after__kind="merge").values_list(
        "after__payload", flat=True
    )
    words = set()
    for code, uuid in {tuple(lost.split()) for payload in payloads for lost in payload["lost"]}:
        for sides in RowChange.objects.filter(change__code=code, uuid=uuid).values_list("before", "after"):
            words.update(WORD.findall(str(sides[1] or sides[0])))
    return sorted(words)


def words_in_history():
    return sorted(
        {word for sides in RowChange.objects.values_list("before", "after") for word in WORD.findall(str(sides))}
    )


def on_carrier():
    """All that this computer's keys can get out of the files on its carrier, as one text."""
    own = membership.require()
    carrier = own.carrier()
    files = (envelopes.verify(data) for _, data in carrier.read_all(carrier.look()))
    return "".join(file.open(own.secret(file.header["key"])).decode() for file in files)


def words_on_carrier():
    return sorted(set(WORD.findall(on_carrier())))
