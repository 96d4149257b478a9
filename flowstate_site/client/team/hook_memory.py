"""Asking the team's server for what a hook needs."""

from pathlib import Path

from flowstate_site.client.hooks.events import Event
from flowstate_site.client.hooks.messages import Occasion, Said
from flowstate_site.lib import home
from memory.git import checkouts, paths


class TeamMemory:
    """It imports `server` late. That loads keyring and the HTTP client, and most tool calls need no request."""

    def brief(self, event: Event) -> Said:
        from flowstate_site.client.team import server

        team, app = server.Server.joined(), event.dialect.app
        for folder in event.folders or [""]:
            answer = team.ask(
                "brief", server.checkout_header(folder), app=app, folder=folder, server=home.server_name()
            )
            if answer.get("brief"):
                return Said(str(answer["brief"]), answer.get("records", ()))
        return Said(str(answer.get("for_any_folder", "")))

    def recall(self, event: Event, occasion: Occasion) -> Said:
        from flowstate_site.client.team import server

        said, team = Said(), server.Server.joined()
        for folder in event.folders:
            here = occasion._replace(files=_from_root(occasion.files, folder))
            if here.is_empty:
                continue
            header = server.checkout_header(folder)
            answer = team.post("recall", header, here._asdict(), app=event.dialect.app, folder=folder)
            said = Said(answer["text"], answer["records"], answer["was_a_task"] or said.was_a_task)
            if said.text:
                break
        return said

    def reminder(self, event: Event, since: float) -> str:
        """The server cannot see this computer's commits."""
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
