import json
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command
from flowstate_site.lib.help_groups import Group
from flowstate_site.setup import doctor
from flowstate_site.setup.findings import Level
from memory.text.counts import number_of


class Command(base_command.Command):
    help = (
        "Check everything, and say how to mend each fault. It looks at the data, the service and each connected app, "
        "and exits with 1 if there is a fault."
    )
    group = Group.START

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", dest="as_json", action="store_true", help="print one JSON object")

    def handle(self, *args: Any, as_json: bool, **options: Any) -> None:
        findings = []
        for finding in doctor.everything():
            findings.append(finding)
            if not as_json:
                self.stdout.write("\n".join(doctor.describe(finding)))
        faults = sum(finding.level is Level.FAULT for finding in findings)
        if as_json:
            self.stdout.write(json.dumps({"ok": not faults, "findings": [found._asdict() for found in findings]}))
        else:
            self.stdout.write(f"\n{number_of(faults, 'fault')}." if faults else "\nNo faults.")
        if faults:
            raise SystemExit(1)
