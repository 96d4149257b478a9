"""Connecting an app and disconnecting it: each of its files is read, edited, copied and replaced once."""

from collections.abc import Callable
from pathlib import Path

from flowstate_site.install import entries, places
from flowstate_site.install.clients import Client
from flowstate_site.install.documents import Document
from flowstate_site.install.launching import Launcher
from flowstate_site.install.outcomes import Outcome, Verb, failure_noted

Edit = Callable[[Document], None]


def connect(client: Client, launcher: Launcher, *, hooks: bool, remind: bool, dry_run: bool) -> list[Outcome]:
    def edit_hooks(document: Document) -> None:
        assert client.hooks
        if hooks:
            entries.add_hooks(document, client, launcher, remind=remind)
        else:
            entries.remove_hooks(document, client.hooks)

    return _edit(client, lambda file: entries.add_server(file, client, launcher), edit_hooks, Verb.UPDATED, dry_run)


def disconnect(client: Client, *, dry_run: bool) -> list[Outcome]:
    def edit_hooks(document: Document) -> None:
        assert client.hooks
        entries.remove_hooks(document, client.hooks)

    return _edit(client, lambda file: entries.remove_server(file, client), edit_hooks, Verb.REMOVED, dry_run)


def _edit(client: Client, edit_server: Edit, edit_hooks: Edit, verb: Verb, dry_run: bool) -> list[Outcome]:
    edits: dict[Path, list[Edit]] = {path: [edit_server] for path in client.config_files()}
    if hooks_file := client.hooks_file():
        edits.setdefault(hooks_file, []).append(edit_hooks)
    outcomes: list[Outcome] = []
    for path, changes in edits.items():
        if verb is Verb.UPDATED and edit_server not in changes and outcomes[0].verb is Verb.FAILED:
            break  # Its hook would deliver a brief that names tools which the app does not have.
        subject = client.title if edit_server in changes else f"{client.title} hook"
        with failure_noted(outcomes, subject, path):
            document, existed = Document(path), path.exists()
            for change in changes:
                change(document)
            if document.text != document.as_found:
                backup = None if dry_run else document.save()
                note = f"A copy of what it was: {places.shown(backup)}" if backup else ""
                outcomes.append(Outcome(verb if existed else Verb.CREATED, subject, path, note))
            elif existed:
                outcomes.append(Outcome(Verb.UNCHANGED, subject, path))
    return outcomes
