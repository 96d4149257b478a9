"""Telling the team's server which repository a folder is in."""

import json
from pathlib import Path

from memory.git import checkouts, paths


def checkout_header(folder: str) -> dict[str, str]:
    """Return the header that describes a folder's git checkout, which the server cannot see for itself."""
    path = paths.local_absolute(folder)
    if not path:
        return {}
    place = checkouts.ancestry(Path(path))[0]
    if not place.checkout:
        return {}
    return {"X-FlowState-Checkout": json.dumps([place.remote, place.subfolder, place.checkout.main_root.name])}
