"""Connecting an app and disconnecting it: each of its files is read, edited, copied and replaced once."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import places
from flowstate_site.lib.system.launching import Launcher
from flowstate_site.lib.system.outcomes import Outcome, Verb, failure_noted
from flowstate_site.setup import clients, entries
from flowstate_site.setup.clients import Client
from flowstate_site.setup.config_files import Document

Edit = Callable[[Document], str | None]
"""An edit may return a note for the user."""


def connect(
    client: Client, launcher: Launcher, *, hooks: bool, recall: bool, remind: bool, dry_run: bool
) -> list[Outcome]:
    add_server = partial(entries.add_server, client=client, launcher=launcher)
    if hooks:
        edit_hooks = partial(entries.add_hooks, client=client, launcher=launcher, recall=recall, remind=remind)
    else:
        edit_hooks = partial(entries.remove_hooks, client=client)
    return _edit(client, add_server, edit_hooks, Verb.UPDATED, dry_run)


def disconnect(client: Client, *, dry_run: bool) -> list[Outcome]:
    remove_server = partial(entries.remove_server, client=client)
    remove_hooks = partial(entries.remove_hooks, client=client)
    return _edit(client, remove_server, remove_hooks, Verb.REMOVED, dry_run)


def apps_with_guards() -> list[Client]:
    """Return the apps whose files have the guards' hook. `doctor` names a file that cannot be read."""
    found = []
    for client in clients.KNOWN:
        with suppress(Refusal):
            if client.hooks and (file := client.hooks_file()) and entries.has_guards(Document(file), client.hooks):
                found.append(client)
    return found


def _edit(client: Client, edit_server: Edit, edit_hooks: Edit, verb: Verb, dry_run: bool) -> list[Outcome]:
    edits: dict[Path, list[Edit]] = {path: [edit_server] for path in client.config_files()}
    if hooks_file := client.hooks_file():
        edits.setdefault(hooks_file, []).append(edit_hooks)
    outcomes: list[Outcome] = []
    for path, changes in edits.items():
        if verb is Verb.UPDATED and edit_server not in changes and outcomes[0].verb is Verb.FAILED:
            break  # Without the server, a hook's brief would name tools that the app does not have.
        subject = client.title if edit_server in changes else f"{client.title} hook"
        with failure_noted(outcomes, subject, path):
            document, existed = Document(path), path.exists()
            notes = [note for change in changes if (note := change(document))]
            if document.text != document.as_found:
                if not dry_run and (backup := document.save()):
                    notes.append(f"A copy of what it was: {places.abbreviate(backup)}")
                outcomes.append(Outcome(verb if existed else Verb.CREATED, subject, path, " ".join(notes)))
            elif existed:
                outcomes.append(Outcome(Verb.UNCHANGED, subject, path, " ".join(notes)))
    return outcomes
