"""Connecting an app and disconnecting it: each of its files is read, edited, copied and replaced once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from flowstate_site.lib import options
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import places
from flowstate_site.lib.system.launching import Launcher
from flowstate_site.lib.system.outcomes import Outcome, Verb, failure_noted
from flowstate_site.setup import clients, entries, hook_scripts, listed_hooks, plugin
from flowstate_site.setup.app_hooks import Hooks, ListedHooks
from flowstate_site.setup.clients import Client
from flowstate_site.setup.config_files import Document

Edit = Callable[[Document], str | None]
"""An edit may return a note for the user."""


def connect(
    client: Client, launcher: Launcher, *, hooks: bool, recall: bool, remind: bool, dry_run: bool
) -> list[Outcome]:
    add_server = partial(entries.add_server, client=client, launcher=launcher)
    own = client.hooks
    events = own.events(recall=recall, remind=remind) if own else []
    edit_hooks: Edit | None = None
    if isinstance(own, ListedHooks) and hooks:
        edit_hooks = partial(listed_hooks.add, hooks=own, launcher=launcher, events=events)
    elif isinstance(own, ListedHooks):
        edit_hooks = partial(listed_hooks.remove, hooks=own)
    outcomes = _edit(client, add_server, edit_hooks, Verb.UPDATED, dry_run)
    if not own or edit_hooks or outcomes[0].verb is Verb.FAILED:
        return outcomes
    if hooks:
        return outcomes + hook_scripts.write(own, hook_subject(client), launcher, events, dry_run=dry_run)
    return outcomes + hook_scripts.remove(own, hook_subject(client), dry_run=dry_run)


def disconnect(client: Client, *, along_with: Collection[Client], dry_run: bool) -> list[Outcome]:
    remove_server = partial(entries.remove_server, client=client)
    own = client.hooks
    if not own or any(app not in along_with and entries.is_connected(app) for app in sharing_hooks_with(client)):
        return _edit(client, remove_server, None, Verb.REMOVED, dry_run)
    if isinstance(own, ListedHooks):
        return _edit(client, remove_server, partial(listed_hooks.remove, hooks=own), Verb.REMOVED, dry_run)
    outcomes = _edit(client, remove_server, None, Verb.REMOVED, dry_run)
    return outcomes + hook_scripts.remove(own, hook_subject(client), dry_run=dry_run)


def sharing_hooks_with(client: Client) -> list[Client]:
    path = client.hooks.path() if client.hooks else None
    return [app for app in clients.KNOWN if app is not client and app.hooks and app.hooks.path() == path]


def hook_subject(client: Client) -> str:
    return f"{client.title} hook"


def hook_commands(hooks: Hooks) -> Mapping[str, Sequence[str | list[str]]]:
    """Return what the app runs of ours at each event that has a hook."""
    if isinstance(hooks, ListedHooks):
        return listed_hooks.commands(Document(hooks.path()), hooks)
    return hook_scripts.commands(hooks)


def apps_with_guards() -> list[Client]:
    """Return the apps whose files have the guards' hook. `doctor` names a file that cannot be read."""
    return list(filter(_has_guards, clients.KNOWN))


def _has_guards(client: Client) -> bool:
    if client is clients.CLAUDE_CODE and plugin.is_enabled() and options.HOOKS.get_anew():
        return True
    with suppress(Refusal, OSError, ValueError):
        if client.hooks and client.hooks.guards:
            return hook_commands(client.hooks).keys() >= set(client.hooks.guards)
    return False


def _edit(client: Client, edit_server: Edit, edit_hooks: Edit | None, verb: Verb, dry_run: bool) -> list[Outcome]:
    edits: dict[Path, list[Edit]] = {path: [edit_server] for path in client.config_files()}
    if client.hooks and edit_hooks:
        edits.setdefault(client.hooks.path(), []).append(edit_hooks)
    outcomes: list[Outcome] = []
    for path, changes in edits.items():
        if verb is Verb.UPDATED and edit_server not in changes and outcomes[0].verb is Verb.FAILED:
            break  # Without the server, a hook's brief would name tools that the app does not have.
        subject = client.title if edit_server in changes else hook_subject(client)
        with failure_noted(outcomes, subject, path):
            document, existed = Document(path), path.exists()
            notes = [note for change in changes if (note := change(document))]
            if document.text != document.as_found:
                if verb is Verb.REMOVED:
                    notes.append("Only FlowState's entries in it.")
                if not dry_run and (backup := document.save()):
                    notes.append(f"A copy of what it was: {places.abbreviate(backup)}")
                outcomes.append(Outcome(verb if existed else Verb.CREATED, subject, path, " ".join(notes)))
            elif existed:
                outcomes.append(Outcome(Verb.UNCHANGED, subject, path, " ".join(notes)))
    return outcomes
