"""What the commands that work on the memory share: opening the database, and finding a project."""

import argparse
import re
import traceback
from collections.abc import Callable
from typing import Any

from flowstate_site.lib import base_command, terminal
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.db import database, loss
from memory.models import Project
from memory.work import projects

NAMES_SHOWN = 5


def number(text: str) -> int:
    """Read an id as it is shown: 4, #4 or R4."""
    if digits := re.fullmatch(r"[#Rr]?([0-9]{1,9})", text.strip()):
        return int(digits[1])
    raise argparse.ArgumentTypeError(f"{terminal.escape(text)!r} is not an id")


class Command(base_command.Command):
    finish_left_jobs: Callable[[], None] | None = None
    """The command line sets this. The service does not, since it has a thread for those jobs."""

    def needs_whole_projects(self, flags: dict[str, Any]) -> bool:
        """Return whether a delete, clearing or undo that was interrupted is finished before this call."""
        return self.group not in (Group.SERVICE, Group.REMOTE)

    def run_from_argv(self, argv: list[str]) -> None:
        super().run_from_argv(self.replace_surrogates(argv))

    def replace_surrogates(self, arguments: list[str]) -> list[str]:
        """Replace the bytes that are no text in this locale. They arrive as lone surrogates, which cannot be stored."""
        return [re.sub("[\ud800-\udfff]", "\ufffd", argument) for argument in arguments]

    def execute(self, *args: Any, **options: Any) -> Any:
        database.prepare()
        try:
            if self.finish_left_jobs and self.needs_whole_projects(options):
                self.finish_left_jobs()
            return super().execute(*args, **options)
        except (OSError, KeyboardInterrupt, Refusal) as error:  # A broken pipe is a plain OSError on Windows.
            # The traceback would keep a half-read query alive until Django has closed the database under it.
            traceback.clear_frames(error.__traceback__)
            raise

    def find_optional_project(self, name: str | None, actor: Actor) -> Project | None:
        """Find the project, if one is named. An empty name, as from an unset shell variable, must not mean all."""
        return None if name is None else self.find_project(name, actor)

    def find_project(self, name: str, actor: Actor) -> Project:
        try:
            return projects.find(name, actor=actor)
        except Refusal as refusal:
            if refusal.code in ("ambiguous", "flowstate_unavailable"):
                raise
            raise self.unknown_project(refusal) from refusal

    def unknown_project(self, refusal: Refusal) -> Refusal:
        """Return the same refusal, with a next step for a person instead of a model."""
        next_step = loss.notice() or "`flowstate projects create NAME` makes a new one."
        names = refusal.extras["candidates"]
        assert isinstance(names, list)
        if names:
            more = " …" if len(names) > NAMES_SHOWN else ""
            next_step = f"Name one of: {', '.join(names[:NAMES_SHOWN])}{more}. {next_step}"
        return Refusal(refusal.code, refusal.message, next_step)
