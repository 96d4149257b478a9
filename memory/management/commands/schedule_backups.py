from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.system import launching, outcomes
from flowstate_site.lib.system.outcomes import Verb
from memory.backups import nightly, offsite
from memory.db import offsite_state


class Command(base_command.Command):
    help = (
        "Back up every night. The system's scheduler does it if no app is open. Without this, the service backs up "
        "daily."
    )
    group = Group.SAFETY
    notes = """
        It uses a systemd user timer or else cron, launchd, or the Task Scheduler. A night that the computer slept
        through is made up for once. If you switched nightly backups off in FlowState 3.0.0, they stay off for as long
        as one of those backups is left.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--time", metavar="HH:MM", help="when to back up (default: as before, or 02:30)")
        parser.add_argument("--offsite", action="store_true", help="fail unless an off-site copy is set up")
        parser.add_argument("--remove", action="store_true", help="switch all automatic backups off")
        parser.add_argument("--dry-run", action="store_true", help="only show what would change")

    def handle(self, *args: Any, time: str | None, remove: bool, dry_run: bool, **flags: Any) -> None:
        if remove:
            outcome = nightly.switch_off(dry_run=dry_run)
        else:
            at = nightly.parse_time(time, "--time")
            if flags["offsite"]:
                offsite.require_state()
            outcome = nightly.switch_on(launching.find(None), at, dry_run=dry_run)
        self.say(*outcomes.describe(outcome, as_plan=dry_run))
        if not remove and offsite_state.is_on():
            self.say(f"Each is pushed to {offsite_state.load().name}.")
        if outcome.verb is Verb.FAILED:
            raise SystemExit(1)
