from review.models.dialogs import Dialog
from review.models.items import Item, ItemKind, Route
from review.models.safeguards import Mode, Safeguards, TrustedApp

__all__ = ["Dialog", "Item", "ItemKind", "Mode", "Route", "Safeguards", "TrustedApp"]
