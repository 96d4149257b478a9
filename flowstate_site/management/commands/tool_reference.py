from typing import Any

from django.core.management.base import BaseCommand

from flowstate_site.tools import reference


class Command(BaseCommand):
    help = "Print docs/tools.md."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(reference.page())
