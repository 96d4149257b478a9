import pkgutil
from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class ReviewConfig(AppConfig):
    name = "review"

    def ready(self) -> None:
        """Load the kinds of review item: each module in `review/kinds/`, and the `kinds` module of any other app."""
        for module in pkgutil.iter_modules([f"{self.path}/kinds"]):
            import_module(f"review.kinds.{module.name}")
        autodiscover_modules("kinds")
