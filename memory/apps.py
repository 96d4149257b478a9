from collections.abc import Sequence
from typing import Any

from django.apps import AppConfig
from django.db.migrations import Migration
from django.db.models.signals import post_migrate


class MemoryConfig(AppConfig):
    name = "memory"

    def ready(self) -> None:
        post_migrate.connect(_rebuild_index, sender=self)


def _rebuild_index(plan: Sequence[tuple[Migration, bool]] = (), **kwargs: Any) -> None:
    """Index the records anew if a migration asks for it. That takes today's models, which no migration may use."""
    from memory.recall import index  # This module is loaded before the models.

    if any(getattr(migration, "rebuilds_index", False) for migration, _ in plan):
        index.rebuild()
