from typing import Any

from django_q.management.commands import qcluster

from flowstate_site.lib.help_groups import Group
from flowstate_site.service import jobs
from memory.db import database


class Command(qcluster.Command):  # type: ignore[misc]
    help = "Run the scheduled jobs in a worker of their own. FLOWSTATE_JOBS=off keeps a server out of them."
    group = Group.SERVICE

    def handle(self, *args: Any, **flags: Any) -> None:
        database.prepare()
        jobs.update_schedules()
        super().handle(*args, **flags)
