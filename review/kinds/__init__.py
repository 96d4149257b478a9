"""The kinds of review item. To add one, put a module here that calls `base.register`."""

from review import policy
from review.kinds import older
from review.kinds.base import HANDLERS, Handler
from review.models import Item, Route


def handler_for(item: Item) -> Handler:
    return older.Unplaced() if item.basis == older.UNPLACED else HANDLERS[item.kind]


def routes(item: Item) -> frozenset[Route]:
    """Return the routes that may decide the item. An app's word is not enough to change what is the owner's."""
    if handler_for(item).touches_the_owners(item):
        return policy.ROUTES[item.kind].difference(policy.WITHOUT_PROOF)
    return policy.ROUTES[item.kind]
