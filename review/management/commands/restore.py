from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from memory.backups import restoring
from memory.db import database, job_results, schema
from memory.models import Attachment, Project
from memory.work import restores
from review import conflicts, restore_preview
from review.management import left_jobs
from review.management import restoring as base


class Command(base.Command):
    help = (
        "Restore a backup to a new file, or over the memory. The backup is checked first. With --force it replaces "
        "the memory that is in use, and with --project one project of it."
    )
    group = Group.SAFETY
    notes = """
        A restore keeps today's keys, passphrase, phones and pauses, and never hands out an id twice. On a new computer
        it takes those of the backup, so revoke again whatever you have revoked since. `--yes` is not enough if a guard
        would be lost: that needs a real terminal. A damaged database is moved aside, and stays until you delete it.

        `--project` also brings back a project that was deleted. A record that has moved to or from another project
        stays where it is now. To take a project from another memory's backup, export and import it instead.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a path, or a name from `flowstate backup --list`")
        parser.add_argument("--project", metavar="NAME", help="put only this project back, and leave the others")
        self.add_target_arguments(parser)

    def handle(self, *args: Any, file: str, project: str | None, to: Path | None, yes: bool, **flags: Any) -> None:
        if project is None:
            self.restore_whole(restoring.find(file), to, force=flags["force"], yes=yes)
        elif to:
            raise Refusal("bad_request", "--project restores into the memory in use.", "Leave --to out.")
        else:
            self.restore_project(restoring.find(file), project, yes=yes)

    def restore_project(self, path: Path, name: str, *, yes: bool) -> None:
        database.prepare()
        left_jobs.finish(self.warn)
        with restoring.opened_for_project(path) as backup:
            then = restores.find_project(name, backup.database)
            losses = partial(restore_preview.project_losses, then, backup.database)
            self.say(restore_preview.about_sync_of_project())
            self.confirm_losses(losses, f"Put {then.name} back as the backup has it?", yes=yes)
            with schema.using(backup.database):
                attached = set(Attachment.objects.filter(project=then).values_list("sha256", flat=True))
            backup.put_files_back(attached)
            done = restores.restore(then, backup)
        if done.receipt is None:
            self.say(f"{then.name} already is as the backup has it.")
        else:
            conflicts.reconcile(Project.objects.get(uuid=then.uuid))
            job_results.record(job_results.RESTORE, f"Project #{then.pk} was put back to {path.name}.")
            self.say(
                f"{then.name} is as the backup has it. The other projects are as they were.",
                f"Its history can undo that. The memory as it was is in {done.safety_copy}.",
            )
        self.say(*(f"Not brought back: {what}." for what in done.left_out))
