"""The records that a chat wrote itself, and so needs no telling of."""

from collections.abc import Collection

from memory.models import Conflict, Record, RowChange


def written_only_by(changes: Collection[str]) -> set[int]:
    """Return the keys of the records that the changes with these codes made, and that no other change has touched.

    Once someone else has edited, solved or disputed a record, it holds something that its author has not seen.
    """
    if not changes:
        return set()
    subjects = RowChange.objects.filter(change__code__in=changes).values("subject")
    touched_by_others = RowChange.objects.filter(subject__in=subjects).exclude(change__code__in=changes)
    own = Record.objects.filter(uuid__in=subjects).exclude(uuid__in=touched_by_others.values("subject"))
    disputes = Conflict.objects.open()
    undisputed = own.exclude(pk__in=disputes.values("older")).exclude(pk__in=disputes.values("newer"))
    return set(undisputed.values_list("pk", flat=True))
