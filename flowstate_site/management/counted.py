"""The everyday commands that show records. Run without a terminal, their output is taken to reach a model."""

import io
import sys
from collections.abc import Sequence
from typing import Any

from flowstate_site.lib import console
from flowstate_site.mcp import call_log
from flowstate_site.mcp.calls import Answer
from memory.management.everyday import READ_ONLY_ACTOR, MemoryCommand
from memory.models import Project, Reason


class CountedCommand(MemoryCommand):
    _shown: tuple[Reason, Project | None, Sequence[str]] | None = None

    def count_as(self, reason: Reason, project: Project | None, references: Sequence[str]) -> None:
        """Say what this run prints. It is counted once it has been printed."""
        self._shown = reason, project, references

    def execute(self, *args: Any, **options: Any) -> None:
        is_in_service = bool(self.cwd)
        has_terminal = self.has_terminal if is_in_service else console.has_terminal()
        destination, printed = options.get("stdout") or sys.stdout, io.StringIO()
        try:
            super().execute(*args, **options | {"stdout": printed})
        finally:
            print(printed.getvalue(), end="", file=destination, flush=True)
        if self._shown and not has_terminal:
            reason, project, references = self._shown
            answer = Answer(printed.getvalue(), read=references)
            call_log.count_soon(call_log.Entry(READ_ONLY_ACTOR, project), reason, answer)
            if not is_in_service:
                call_log.flush_before_exit()
