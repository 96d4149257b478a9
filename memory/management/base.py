"""What the commands that keep the memory safe share."""

from pathlib import Path

from identity.management import base
from identity.private_files import expanded


def path(text: str) -> Path:
    return expanded(text).resolve()


class Command(base.Command):
    """It does not open the database by itself: that may be what has to be replaced."""
