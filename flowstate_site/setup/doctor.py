"""What `flowstate doctor` looks at. It mends nothing, and names the fix for each fault."""

import shutil
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from django.utils import timezone

from flowstate_site.client.team.server import Server
from flowstate_site.lib import config, control, home, options, permissions
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import places
from flowstate_site.lib.system.outcomes import aligned
from flowstate_site.setup import clients, connections, entries, guard_check, plugin, protected_folders, trial_start
from flowstate_site.setup.clients import Client
from flowstate_site.setup.config_files import Document
from flowstate_site.setup.findings import Finding, Findings, Level
from identity import activity, credentials, pauses, tokens
from identity.credentials import Store
from memory.backups import health, nightly, offsite, schedule
from memory.chats import consent
from memory.chats import status as chat_status
from memory.chats.following import FOLLOWER, ROUND_SECONDS
from memory.db import backup_files, database, job_results, loss, offsite_state, seat
from memory.guards import published
from memory.models import BulkJob, Folder, Project, Record
from memory.recall.meaning import current, files
from memory.work import ties
from memory.work.ties import Tie
from relay.device import at_login, status, transparency
from relay.device import state as relay_state
from relay.sync import status as sync_status
from review.imports.flowstate2 import discovery
from review.management import left_jobs


def everything() -> Findings:
    for finding in _all_checks():
        yield finding._replace(fix=home.in_this_profile(finding.fix))


def _all_checks() -> Findings:
    yield from _run_check("Options", _options)
    yield from _run_check("Permissions", _permissions)  # Before anything starts the service, which closes what is open.
    yield from protected_folders.findings()
    if options.SERVER.is_set():
        of_team = list(_run_check("Team", _team))
        yield from of_team
        if of_team[0].level is Level.OK:
            yield from _run_check("Guards", guard_check.findings)
            yield from _apps()
        return
    of_database = list(_run_check("Database", _database))
    yield from of_database
    yield from _run_check("Credentials", _credentials)
    yield from _run_check("Backups", _backups)
    yield from _run_check("Service", _service)
    yield from _run_check("Relay", _relay)
    yield from _run_check("Sync", _sync)
    # Starting an app's server would put a new, empty database in the place of a missing one.
    if all(finding.level is Level.OK for finding in of_database):
        yield from _run_check("Projects", _bulk_jobs)
        yield from _run_check("Older memory", _older_memory)
        yield from _run_check("Folders", _folders)
        yield from _run_check("Guards", guard_check.findings)
        yield from _run_check("Meaning", _meaning)
        yield from _run_check("Chats", _chats)
        yield from _apps()


def connection(client: Client) -> Findings:
    """Start the app's server, and its hook, as the app would. An app that is not connected has no findings."""

    def check() -> Findings:
        for path in client.config_files():
            entries.check_name_is_ours(document := Document(path), client)
            if entry := entries.server(document, client):
                yield _try_server(client, path, entry)

    for finding in _run_check(client.title, check):
        yield finding._replace(fix=finding.fix.replace("flowstate setup", client.setup_command))


def _bulk_jobs() -> Findings:
    for job in BulkJob.objects.order_by("project"):
        yield Finding(Level.NOTE, "Projects", f"{job}, and is closed until that is done.", left_jobs.advice(job))


def _older_memory() -> Findings:
    if path := discovery.find_unimported():
        yield Finding(
            Level.NOTE, "Older memory", f"{path} has not been brought over.", f'Run `flowstate import "{path}"`.'
        )


def _run_check(subject: str, check: Callable[[], Findings]) -> Findings:
    try:
        yield from check()
    except Refusal as refusal:
        yield Finding(Level.FAULT, subject, refusal.message, refusal.next_step)


def _options() -> Findings:
    for option in options.ALL.values():
        option.get()
    known = {
        *options.ALL,
        clients.OWN_CONFIGS,
        published.HOOKED_APPS,
        nightly.REGISTRATION.key,
        at_login.REGISTRATION.key,
    }
    unknown = sorted(config.read(config.file()).keys() - known)
    if unknown:
        text = f"config.json has keys that mean nothing: {', '.join(unknown)}."
        yield Finding(Level.NOTE, "Options", text, "`flowstate config` lists those that do.")
    aside = config.broken_copies()
    for path in aside:
        text = "config.json could not be read, and the last good copy took its place."
        yield Finding(Level.FAULT, "Options", text, f"Carry over what you need from {path}, then delete that file.")
    if not unknown and not aside:
        yield Finding(Level.OK, "Options", "All can be read.")


def _permissions() -> Findings:
    if places.SYSTEM == places.WINDOWS:
        yield Finding(Level.NOTE, "Permissions", "Not checked on Windows.", "`flowstate tighten` sets them.")
    elif found := permissions.open_to_others(permissions.data_paths(with_strangers=True)):
        text = f"Other users can get at {permissions.first_of(found)}."
        yield Finding(Level.FAULT, "Permissions", text, "Run `flowstate tighten`.")
    else:
        yield Finding(Level.OK, "Permissions", "Only you can read the data.")


def _database() -> Findings:
    path = options.database()
    if not database.engine().exists():
        lacking = path if isinstance(path, Path) else f"memory in {options.database_name()}"
        raise Refusal(
            "flowstate_unavailable", f"There is no {lacking}.", "Put it back or, to start anew, run `flowstate setup`."
        )
    database.prepare()
    if health.check():
        damage = " ".join(database.find_damage().split())
        raise Refusal(
            "flowstate_unavailable", f"{options.database_name()} is damaged: {damage}.", backup_files.restore_advice()
        )
    counts = f"projects: {Project.objects.count():,}, records: {Record.objects.count():,}"
    state = f"{places.abbreviate(path)} is whole" if isinstance(path, Path) else f"{options.database_name()} answers"
    yield Finding(Level.OK, "Database", f"{state} ({counts}).")


def _team() -> Findings:
    team = Server.joined()
    yield Finding(Level.OK, "Team", f"{team.url} knows you as {team.ask('hello').get('name')}.")


def _credentials() -> Findings:
    state = credentials.state()
    text = f"The credential store {state}. The token is {tokens.describe_storage()}."
    if state is Store.REFUSED or (state is Store.WORKS and credentials.in_files()):
        yield Finding(Level.NOTE, "Credentials", text, "Run `flowstate keychain retry`.")
    else:
        yield Finding(Level.OK, "Credentials", text)


def _backups() -> Findings:
    newest = backup_files.newest_good(only_backups=True)
    text = f"The newest good one is from {_when(newest.made_at)}." if newest else "There is none yet."
    if lost := loss.notice():
        yield Finding(Level.FAULT, "Backups", lost)
    elif schedule.is_on():
        yield Finding(Level.OK, "Backups", f"{text} {schedule.describe()}")
    else:
        yield Finding(Level.NOTE, "Backups", f"{text} {schedule.describe()}", "Run `flowstate config backups on`.")
    if offsite.is_code_unseen():
        yield Finding(Level.NOTE, "Backups", "You have not seen the off-site recovery code.", offsite.SAVE_THE_CODE)
    commands = {job_results.BACKUP: "backup"}
    if offsite_state.is_on():
        commands[job_results.OFFSITE] = "offsite push"
    for job, again in commands.items():
        if (last := job_results.last(job)) and not last.is_ok:
            yield Finding(Level.FAULT, "Backups", f"{_when(last.at)}: {last.text}", f"Then run `flowstate {again}`.")


def _service() -> Findings:
    if not (service := control.known_status()):
        yield Finding(Level.OK, "Service", "Not running. An app starts it when it is needed.")
    elif not service["automatic"] and service["build"] < control.this_build():
        yield Finding(
            Level.FAULT, "Service", "`flowstate serve` runs an older FlowState.", "Stop it and start it again."
        )
    else:
        yield Finding(Level.OK, "Service", f"Running at {service['address']}, pid {service['pid']}.")


def _relay() -> Findings:
    if relay_state.stamp() is None:
        return
    now = status.RelayStatus.now()
    text = f"The tunnel is {now.tunnel_in_words}."
    if now.tunnel in (status.OFF, status.STOPPED):
        yield Finding(Level.NOTE, "Relay", text, "Run `flowstate relay enable --at-login`.")
    else:
        yield Finding(Level.FAULT if now.why else Level.OK, "Relay", text)
    if now.enrolment.is_on and (now.renewal_error or not now.has_certificate):
        yield Finding(Level.FAULT, "Relay", f"Certificate: {now.certificate_in_words}", "Run `flowstate relay renew`.")
    if now.logs.open_alerts:
        yield Finding(Level.FAULT, "Relay", f"The certificate logs are {now.logs}.", "See `flowstate relay status`.")
    elif now.enrolment.is_on and now.logs.verdict == transparency.UNKNOWN:
        yield Finding(Level.NOTE, "Relay", f"The certificate logs are {now.logs}.", "Run `flowstate relay ct-check`.")


def _sync() -> Findings:
    if seat.current() is None:
        return
    from relay.sync import membership, rounds  # They load the cryptography, which few computers need.

    own, last = membership.require(), sync_status.last()
    rounds.check_may_sync(own)
    if last and last.failing_since:
        level = Level.FAULT if last.is_worth_telling else Level.NOTE
        text = f"Not in sync since {_when(last.failing_since)}. {last.trouble}"
        yield Finding(level, "Sync", text, "Run `flowstate sync` to try again.")
    else:
        when = _when(last.tried_at) if last else "never"
        text = f"Through {own.shown_place}. Other computers: {len(own.others)}. Last synced: {when}."
        yield Finding(Level.OK, "Sync", text)
    for note in last.notes if last else ():
        yield Finding(Level.NOTE, "Sync", note)


def _folders() -> Findings:
    tied = [Tie(row) for row in Folder.objects.select_related("project")]
    doubts = []
    for tie in tied:
        path, project = tie.place.path, tie.row.project
        bind = f'flowstate projects bind "#{project.pk}"'
        if not path.exists():
            clones = " Other clones still find it." if tie.row.remote else ""
            text = f"{project.name} is tied to {path}, which is gone.{clones}"
            doubts.append(Finding(Level.NOTE, "Folders", text, f"Run `{bind}` where it is now."))
        elif not tie.is_intact:
            text = f"{path} holds another repository now, so {project.name} is not found there."
            doubts.append(Finding(Level.FAULT, "Folders", text, f"If it is the same work, run `{bind}` there."))
        elif inside := ties.untied_repositories_in(tie):
            text = f"{project.name} is tied to {path}, and not to the repositories in it, such as {inside[0].name}."
            fix = f"If they are part of it, run `{bind} --with-repositories` there."
            doubts.append(Finding(Level.NOTE, "Folders", text, fix))
    if tied and not shutil.which("git"):
        doubts.append(
            Finding(Level.NOTE, "Folders", "Without git, records are not checked against the code.", "Install it.")
        )
    if not tied:
        text = "No project is tied to a folder, so the hooks have no brief to deliver."
        bind = "`flowstate projects bind NAME` for a project that you have"
        yield Finding(
            Level.NOTE, "Folders", text, f"In a repository, run `flowstate projects create NAME .`, or {bind}."
        )
    else:
        yield from doubts or [Finding(Level.OK, "Folders", f"Tied to projects: {len(tied)}.")]


def _meaning() -> Findings:
    if folder := files.in_use():
        yield Finding(
            Level.OK, "Meaning", f"Its model loads. Records to index: {current.open_folder(folder).missing():,}."
        )


def _chats() -> Findings:
    if not consent.current().is_on:
        return
    FOLLOWER.catch_up(ROUND_SECONDS)
    apps = chat_status.of_apps()
    for app in apps:
        if not app.is_understood:
            text = f"The newest chat in {app.title} was not understood. The app may have changed its format."
            yield Finding(Level.FAULT, "Chats", text, "Run `flowstate update`. A newer version reads such chats again.")
    if all(app.is_understood for app in apps):
        unknown = sum(app.unknown_lines for app in apps)
        yield Finding(Level.OK, "Chats", f"Kept: {sum(app.chats for app in apps):,}. Unknown lines: {unknown:,}.")


def _apps() -> Findings:
    is_joined = bool(options.SERVER.get())  # If so, the log of the apps' calls is on the team's server.
    seen = [] if is_joined else pauses.apps()
    is_any_connected = False
    for client in clients.all_clients():
        findings = list(connection(client))
        if not findings and client is clients.CLAUDE_CODE and plugin.is_enabled():
            findings = [Finding(Level.OK, client.title, "It has the plugin, which was not tried.")]
        is_any_connected |= bool(findings)
        if not findings and client.is_installed():
            yield Finding(Level.NOTE, client.title, "Not connected.", f"Run `{client.setup_command}`.")
        for finding in findings:
            yield finding if is_joined else finding._replace(text=f"{finding.text} {_last_use(client, seen)}".strip())
    if not is_any_connected:
        yield Finding(Level.NOTE, "Apps", "No app that set-up knows is connected.", "Run `flowstate setup`.")


def _try_server(client: Client, path: Path, entry: dict[str, Any]) -> Finding:
    if entry.get("enabled") is False or entry.get("disabled") is True:
        return Finding(Level.NOTE, client.title, f"{home.server_name()} is switched off.", f"Switch it on in {path}.")
    if entries.is_over_http(entry):
        return Finding(
            Level.NOTE, client.title, "It connects over HTTP, which was not tried.", "Keep `flowstate serve` running."
        )
    trial_start.start_server(entry)
    if not client.hooks:
        return Finding(Level.OK, client.title, "Its server answers.")
    commands = connections.hook_commands(client.hooks)
    for command in {str(command): command for listed in commands.values() for command in listed}.values():
        trial_start.run_hook(command)
    wanted = client.hooks.events(recall=options.RECALL.get(), remind=False)
    if not commands and options.HOOKS.get():
        return Finding(Level.NOTE, client.title, "Its server answers, but it has no hook.", trial_start.AGAIN)
    if commands and (missing := [event for event in wanted if event not in commands]):
        text = f"Its server answers, and its hook runs, but not yet at {', '.join(missing)}."
        return Finding(Level.NOTE, client.title, text, trial_start.AGAIN)
    return Finding(
        Level.OK, client.title, f"Its server answers, and {'its hook runs' if commands else 'it has no hook'}."
    )


def _last_use(client: Client, seen: list[activity.AppSummary]) -> str:
    if not client.name_prefixes:
        return ""
    own = [app for app in seen if app.name.casefold().startswith(client.name_prefixes)]
    brief = activity.last_brief([app.name for app in own])
    read = _when(brief.at) if brief else "never"
    if brief and brief.tool == activity.HOOK:
        read += " by the hook"
    wrote = max((app.last_write for app in own if app.last_write), default=None)
    paused = " You have paused its writes." if any(app.paused or app.stopped_with for app in own) else ""
    return f"Last brief: {read}. Last write: {_when(wrote) if wrote else 'never'}.{paused}"


def _when(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M}"


def describe(finding: Finding, width: int = 7) -> Iterator[str]:
    level = finding.level.upper() if finding.level is Level.FAULT else finding.level
    return aligned(level, width, finding.subject, finding.text, f"Fix: {finding.fix}" if finding.fix else "")
