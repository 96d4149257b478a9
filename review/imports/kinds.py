"""An import: many records that wait as one question. `review.imports.batches` saves them."""

from collections import Counter

from django.db.models import Q, QuerySet

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange
from memory.models import Change, Event, Kind
from memory.text.counts import describe_counts, number_of
from memory.text.limits import one_line
from review import policy
from review.imports import batches
from review.kinds.base import Aftermath, Choice, Fact, Handler, Outcome, filled, register
from review.models import ImportEntry, Item, ItemKind

SHOWN = 20
IN_THE_BACKGROUND = "It is a large import, so the rest follows in the background."


def proposed(item: Item) -> QuerySet[ImportEntry]:
    return batches.entries(item).filter(is_link=False).order_by("pk")


def leave_out(item: Item, keys: list[int], among: list[int]) -> None:
    """Leave out the entries in `keys`, and keep the rest of `among`. Call it under the project's lock."""
    proposed(item).filter(pk__in=among).update(is_left_out=False)
    proposed(item).filter(pk__in=set(keys) & set(among)).update(is_left_out=True)


@register(ItemKind.IMPORT, "import", routes=policy.ANY, icon="import")
class Import(Handler):
    approve_label = "Import"
    reject_label = "Don't import"

    def title(self, item: Item) -> str:
        return f"Import {describe_counts(_counts(item))} from {item.summary}"

    def title_says_all(self, item: Item) -> bool:
        return False

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        left_out = list(proposed(item).filter(is_left_out=True).values_list("pk", flat=True))
        first = [entry.corrected_data for entry in proposed(item).filter(is_left_out=False)[:SHOWN]]
        more = sum(item.payload["kinds"].values()) - len(left_out) - len(first)
        return filled(
            ("Question", self.title(item)),
            *((data["kind"].capitalize(), _line(data)) for data in first),
            ("More", f"{more:,} of its records. `flowstate import --show {item.pk}` lists all." if more else ""),
            ("Left out by you", len(left_out)),
            ("Corrected by you", proposed(item).filter(correction__isnull=False).count()),
            ("When it was read", item.details),
        )

    def beyond_facts(self, item: Item) -> list[object]:
        touched = proposed(item).filter(Q(is_left_out=True) | Q(correction__isnull=False))
        return list(touched.values_list("pk", "is_left_out", "correction"))

    def effect(self, item: Item) -> str:
        return (
            "Saves them with their own dates. None becomes a hard rule, "
            "and only those that you have reworded count as your own words."
        )

    def check(self, item: Item, actor: Actor) -> None:
        if not batches.entries(item).exists() and _has_come_by_sync(item):
            message = f"Its records wait on {item.author.machine or 'another computer'}, where the files were read."
            next_step = "It can be approved on that computer."
            raise Refusal("request_outdated", message, next_step, for_owner=f"{message} {next_step}")
        if earlier := Item.objects.pending().filter(uuid__in=item.payload.get("follows", [])).first():
            message = f"It links to records of import #{earlier.pk}, which still waits."
            raise Refusal("request_outdated", message, "Decide that one first.")

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        count = proposed(item).filter(is_left_out=False).count()
        message = f"Imported {number_of(count, 'record')}."
        return Outcome(message, then=lambda: Aftermath(notes=[] if batches.begin(item) else [IN_THE_BACKGROUND]))

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("It is not imported.")

    def check_undo(self, target: Change) -> None:
        if batches.is_chunk(target):
            message = f"That was part of an import, {target.reference}, which is undone as a whole."
            next_step = f"The user can run `flowstate import --undo {target.record_id}`."
            raise Refusal("user_only", message, next_step, for_owner=f"{message} Undo it on the import's page.")
        if target.event == Event.QUEUED and _is_about_an_import(target):
            item = Item.objects.get(pk=target.record_id)
            if batches.unsettled(item).exists():  # Without its item, the rest of its records would stay for good.
                message = f"The records of import #{item.pk} are still being saved or taken out."
                raise Refusal("still_referenced", message, "Try again in a minute.")
        if target.event == Event.EDIT and _is_about_an_import(target):
            # The journal has only the item's counts, which would then disagree with its entries.
            message = f"That corrected the kind of a record in import #{target.record_id}, and has no undo."
            next_step = "The user can correct it again on that import's page."
            raise Refusal(
                "user_only", message, next_step, for_owner=f"{message} Correct it again on the import's page."
            )

    def after_undo(self, item: Item) -> None:
        batches.begin(item)


def _counts(item: Item) -> Counter[str]:
    """Return how many records there are of each kind, with commits counted apart from other changes."""
    kinds, commits = Counter[str](item.payload["kinds"]), Counter[str](item.payload.get("learned", {}))
    if commits.total() > kinds[Kind.CHANGE]:  # The owner has given some of them another kind.
        return kinds
    return kinds - Counter({Kind.CHANGE.value: commits.total()}) + commits


def _is_about_an_import(change: Change) -> bool:
    imports = Item.objects.filter(kind=ItemKind.IMPORT)
    return change.record_type == Item.type_name() and imports.filter(pk=change.record_id).exists()


def _line(data: dict[str, str]) -> str:
    return " | ".join(filter(None, [one_line(data["summary"], 300), one_line(data.get("details", ""), 160)]))


def _has_come_by_sync(item: Item) -> bool:
    return Change.objects.filter(rows__subject=item.uuid, sync_state=Change.SyncState.ARRIVED).exists()
