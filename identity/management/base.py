"""What all of FlowState's own commands share."""

from django.core.management.base import BaseCommand

from identity import terminal


class Command(BaseCommand):
    requires_system_checks = []

    def say(self, *lines: str) -> None:
        """Those that are not empty. They may hold what an app wrote, so the terminal must not obey them."""
        for line in filter(None, lines):
            self.stdout.write(terminal.escape(line))
        self.stdout.flush()
