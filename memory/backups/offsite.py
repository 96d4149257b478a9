"""The off-site copy: the newest backup, encrypted here and pushed to a private repository at GitHub."""

from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from flowstate_site.lib import github
from flowstate_site.lib.refusal import Refusal
from memory.backups import offsite_repository, recovery
from memory.backups.offsite_repository import Repository
from memory.backups.recovery import Code
from memory.db import backup_files, copies, job_results, location
from memory.db.offsite_state import State, load
from memory.text import times

SAVE_THE_CODE = "Run `flowstate offsite key`, and keep the code elsewhere. Without it the copy is useless."


def set_up(repository: str, *, dry_run: bool = False) -> State:
    """The key is made once, and outlasts any change of repository."""
    known, address = load(), github.address_of(repository)
    if github.name_in(address).lower() != known.name.lower():
        known.profile, known.ours, known.code_shown = settings.PROFILE, {}, False
    known.address, known.is_on = address, True
    with offsite_repository.opened(address, known.profile) as remote:
        github.check_private(address, remote.git)
    if not dry_run:
        known.fingerprint = recovery.fingerprint(_key(known) if known.fingerprint else recovery.load_or_make())
        known.save()
    return known


def disable() -> None:
    """The key and the copy at GitHub stay."""
    if (known := load()).is_on:
        known.is_on = False
        known.save()


def required() -> State:
    if not (known := load()).is_on:
        raise Refusal("bad_request", "No off-site copy is set up.", "Run `flowstate offsite setup --repo OWNER/NAME`.")
    return known


def code() -> Code:
    known = load() if load().fingerprint else required()
    return Code(_key(known), known.name, known.profile)


def note_code_shown() -> None:
    if (known := load()).fingerprint:
        known.code_shown = True
        known.save()


def is_code_unseen() -> bool:
    """An AI may have run the set-up, and then the owner has never read that there is a code to keep."""
    try:
        known = load()
    except Refusal:
        return False
    return known.is_on and not known.code_shown


def enter(given: Code) -> None:
    """Put the key back where the credential store has lost it."""
    if _other_key(load(), given.key):
        message = "That is the code of another key than this computer's. Nothing was changed."
        raise Refusal("wrong_recovery_code", message, "Use the one that `flowstate offsite key` showed here.")
    recovery.save(given.key)
    note_code_shown()


def push(*, replace_newer: bool = False, dry_run: bool = False) -> str:
    """Says what it did."""
    with offsite_repository.opened(required().address, required().profile) as remote:
        known = required()
        key, backup = _key(known), backup_files.newest_good(only_backups=True)
        if backup is None:
            raise Refusal("bad_request", "There is no good backup to push.", "Run `flowstate backup --offsite`.")
        github.check_private(known.address, remote.git)
        tip, made_at = remote.tip(), backup.made_at.isoformat()
        is_newer = tip not in known.ours or made_at < known.ours[tip] <= timezone.now().isoformat()
        if tip and is_newer and not replace_newer:
            raise _in_the_way(remote, known)
        pushed = job_results.last(job_results.PUSHED)
        if tip and pushed and pushed.text != location.tag() and not replace_newer:
            raise Refusal(
                "bad_request",
                f"The copy in {known.name} is of another database than {location.database_name()}. Nothing was pushed.",
                "If this one is to take its place: `flowstate offsite push --replace-newer`.",
            )
        what = f"the backup of {timezone.localtime(backup.made_at):%Y-%m-%d %H:%M}, encrypted, to {known.name}"
        if dry_run:
            return f"Would push {what}, which is private. Nothing was sent."
        commit = remote.pack(backup, key)
        # First, so that a push whose end this process does not live to see is still known as ours.
        known.ours = {name: time for name, time in known.ours.items() if name == tip} | {commit: made_at}
        known.save()
        remote.push(commit, over=tip)
        job_results.note(job_results.PUSHED, location.tag())
    return f"Pushed {what}."


def download(given: Code, repository: str = "") -> tuple[Path, State | None]:
    """The backup, among the safety copies. And the state to save if this computer can carry on with the pushes."""
    known = load()
    if not (repository or given.repository or known.address):
        raise Refusal("bad_request", "That code does not name its repository.", "Add --repo OWNER/NAME.")
    is_known = known.address and not repository and given.repository in ("", known.name)
    address = known.address if is_known else github.address_of(repository or given.repository)
    profile, target = given.profile if given.repository else settings.PROFILE, copies.new_database_path("offsite")
    with offsite_repository.opened(address, profile) as remote:
        if not remote.tip():
            raise Refusal("bad_backup", f"{github.name_in(address)} has no branch {remote.branch}.", "Check the name.")
        commit = remote.fetch()
        remote.unpack(commit, given.key, target)
        ours = {commit: str(remote.note(commit).get("made_at", ""))}
    heir = State(address, profile, True, recovery.fingerprint(given.key), ours, code_shown=True)
    return target, None if known.ours and _other_key(known, given.key) else heir


def _other_key(known: State, key: bytes) -> bool:
    if known.fingerprint:
        return known.fingerprint != recovery.fingerprint(key)
    return recovery.is_saved() and recovery.load() != key


def _key(known: State) -> bytes:
    if recovery.fingerprint(key := recovery.load()) != known.fingerprint:
        message = "The saved key is not the one that the off-site copy was set up with."
        raise Refusal("credential_unavailable", message, recovery.ENTER)
    return key


def _in_the_way(remote: Repository, known: State) -> Refusal:
    """One from elsewhere counts as newer whatever its date: a new computer's first backup is the latest, and empty."""
    commit = remote.fetch()
    try:
        when = f", of {times.minute(datetime.fromisoformat(str(remote.note(commit).get('made_at'))))},"
    except (ValueError, OverflowError):  # Whoever pushed it wrote the note.
        when = ""
    whose = "is newer than this computer's newest backup" if commit in known.ours else "was pushed from elsewhere"
    return Refusal(
        "newer_copy",
        f"The copy in {known.name}{when} {whose}. It was left as it is.",
        "Fetch it with `flowstate offsite restore`, or overwrite it with `flowstate offsite push --replace-newer`.",
    )
