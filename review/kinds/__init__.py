"""One handler for each kind of item. A new kind also needs a row in `review.policy`."""

from memory.models import Kind
from review import policy
from review.kinds import (
    cleanup,
    conflicts,
    deletes,
    edits,
    handoffs,
    imports,
    older,
    records,
    replacements,
    rules,
    sessions,
    settings,
    sources,
)
from review.kinds.base import Handler
from review.models import Item, ItemKind, Route

HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(Kind.values, records.HeldRecord()),
    ItemKind.HANDOFF: handoffs.HeldHandoff(),
    ItemKind.EDIT: edits.HeldEdit(),
    ItemKind.SESSION_SUMMARY: sessions.SessionSummary(),
    ItemKind.IMPORT: imports.Import(),
    ItemKind.CLEANUP: cleanup.Cleanup(),
    ItemKind.CONFLICT: conflicts.PossibleConflict(),
    ItemKind.DISAGREEMENT: conflicts.Disagreement(),
    ItemKind.REOPEN_CONFLICT: conflicts.Reopening(),
    ItemKind.REPLACEMENT: replacements.Replacement(),
    ItemKind.DELETE: deletes.Delete(),
    ItemKind.SETTING: settings.ModeChange(),
    ItemKind.SOURCE: sources.Confirmation(),
    ItemKind.RULE: rules.RuleRequest(),
    ItemKind.CARD_OFFER: settings.CardOffer(),
}


def of(item: Item) -> Handler:
    return older.Unplaced() if item.basis == older.UNPLACED else HANDLERS[item.kind]


def routes(item: Item) -> frozenset[Route]:
    """Those by which it may be decided. An app's word that the user agrees is not enough for what is the user's."""
    if of(item).touches_the_owners(item):
        return policy.ROUTES[item.kind].difference(policy.WITHOUT_PROOF)
    return policy.ROUTES[item.kind]
