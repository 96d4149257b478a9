from review.models.dialogs import Dialog, Tap
from review.models.imports import ImportEntry
from review.models.items import Item, ItemKind, Route
from review.models.safeguards import Mode, Preference, Safeguards, TrustedApp

__all__ = [
    "Dialog",
    "ImportEntry",
    "Item",
    "ItemKind",
    "Mode",
    "Preference",
    "Route",
    "Safeguards",
    "Tap",
    "TrustedApp",
]
