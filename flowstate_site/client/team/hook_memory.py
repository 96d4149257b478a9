"""Asking the team's server for what a hook needs."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from flowstate_site.client.hooks.events import Event
from flowstate_site.client.hooks.messages import Occasion, Said
from flowstate_site.client.team.checkout_header import checkout_header
from flowstate_site.lib import home
from flowstate_site.lib.refusal import Refusal
from memory.git import checkouts, paths
from memory.guards import published

if TYPE_CHECKING:
    from flowstate_site.client.team.server import Server


class TeamMemory:
    @cached_property
    def _team(self) -> "Server":
        # It is imported late, since it loads keyring and the HTTP client, and most tool calls need no request.
        from flowstate_site.client.team.server import Server

        return Server.joined()

    def get_ready(self) -> None:
        with suppress(Refusal):  # The request itself meets the same refusal.
            self._team.warm_up()

    def brief(self, event: Event) -> Said:
        from flowstate_site.client.team import guards  # Like the server, it loads the HTTP client.

        said = self._brief(event)
        warning = published.warning(published.team_file(), is_up_to_date=guards.refresh(self._team))
        return said._replace(text="\n".join(filter(None, [home.in_this_profile(warning), said.text])))

    def _brief(self, event: Event) -> Said:
        team, app = self._team, event.dialect.app
        for folder in event.folders or [""]:
            answer = team.ask("brief", checkout_header(folder), app=app, folder=folder, server=home.server_name())
            if answer.get("brief"):
                return Said(str(answer["brief"]), answer.get("records", ()))
        return Said(str(answer.get("for_any_folder", "")))

    def recall(self, event: Event, occasion: Occasion) -> Said:
        said, team = Said(), self._team
        for folder in event.folders:
            here = occasion._replace(files=_from_root(occasion.files, folder))
            if here.is_empty:
                continue
            header = checkout_header(folder)
            answer = team.post("recall", header, here._asdict(), app=event.dialect.app, folder=folder)
            said = Said(answer["text"], answer["records"], answer["was_a_task"] or said.was_a_task)
            if said.text:
                break
        return said

    def reminder(self, event: Event, since: float, *, with_edits: bool) -> str:
        """The server cannot see this computer's commits and edits."""
        return ""


def _from_root(files: tuple[str, ...], folder: str) -> tuple[str, ...]:
    """Name the files of the folder's repository from its root, and leave out all others. Any worktree counts."""
    start = paths.local_absolute(folder)
    if not start:
        return ()
    own = checkouts.checkout_of(start)
    named = []
    for path in filter(None, map(paths.local_absolute, files)):
        root = _root_above(path, own) if own else start
        if root and path.is_relative_to(root):
            named.append(path.relative_to(root).as_posix())
    return tuple(named)


def _root_above(path: Path, own: checkouts.Checkout) -> Path | None:
    above = (place.checkout for place in checkouts.ancestry(path.parent))
    return next((checkout.root for checkout in above if checkout and checkout.common_dir == own.common_dir), None)
