"""Starting a group of computers, joining and leaving it, and what the owner keeps out of it."""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from django.db import transaction

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.backups import recovery
from memory.db import backup_files, seat
from memory.models import BulkJob, LogPosition, Project
from memory.work import bulk_jobs, projects
from relay.sync import alignment, cards, carriers, membership, moves, rounds, sending, set_aside
from relay.sync.alignment import Alignment
from relay.sync.cards import Cards
from relay.sync.carriers.base import OvertakenError
from relay.sync.carriers.folder import NAME, FolderCarrier
from relay.sync.exchange import Exchange
from relay.sync.membership import Computer, Membership
from relay.sync.moves import Moves
from relay.sync.receiving import Reader
from relay.sync.rounds import Progress, Report
from relay.sync.segments import Store
from review import bulk_runs
from review.merging import arriving_jobs, baseline

UNCHANGED = "Nothing was changed."


class Joined(NamedTuple):
    report: Report
    moves: Moves
    safety_copy: Path | None


def set_up(place: str, kept_out: Collection[Project] = ()) -> Report:
    with rounds.turn():
        if membership.is_set_up():
            raise _already_syncing(membership.require())
        own = _new_membership(place, None, kept_out)
        carrier = own.carrier()
        carrier.prepare()
        if any(name.endswith(cards.ENDING) for name in carrier.look()):
            ours = "branch flowstate-sync" if own.is_git else f"folder {NAME}"
            raise Refusal(
                "sync_failed",
                f"Other computers sync through {own.shown_place} already, or once did. {UNCHANGED}",
                f"Run `flowstate sync join PLACE` to join them. If none is left, delete the {ours} to start anew.",
            )
        bulk_runs.finish_all()
        projects.everywhere()  # Made later, it would get another id on each computer.
        private_files.remove_tree(seat.sync_folder() / "segments")
        own.me.seat = seat.SEATS[0]
        with rounds.between_imports():
            baseline.complete_all()
            with transaction.atomic():
                _check_no_job_runs()
                _begin(own)
        try:
            return rounds.run_in_turn(own)
        except Refusal as refusal:
            with suppress(Refusal, OvertakenError):  # A folder may have taken some files before it was full.
                carrier.publish([], [name for name in carrier.look() if name.startswith(own.id)], forget=False)
            _end()
            raise Refusal(refusal.code, f"{refusal.message} Sync was not set up.", refusal.next_step) from refusal


def code() -> str:
    with rounds.turn():
        own = membership.require()
        if own.id in own.removed:
            message = "This computer has been removed, and its code opens nothing."
            raise Refusal("sync_stopped", message, "Run `flowstate sync code` on another computer.")
        return recovery.spell(own.current_key())


def check_may_join() -> None:
    membership.check_engine()
    if (former := membership.load()) and _is_in_order(former):
        raise _already_syncing(former)


def join(
    place: str,
    typed_code: str,
    kept_out: Collection[Project] = (),
    *,
    confirm: Callable[[Moves], object],
    on_progress: Progress = lambda lines: None,
) -> Joined:
    """Join the group. If the memory is not empty, `confirm` is first told which ids would change, and may refuse."""
    if (key := recovery.read_spelt(typed_code)) is None:
        message = f"That is no sync code: a letter is wrong or missing. {UNCHANGED}"
        raise Refusal("wrong_sync_code", message, "Run `flowstate sync code` on a computer that syncs, and copy it.")
    with rounds.turn():
        check_may_join()
        own = _new_membership(place, key, kept_out)
        with TemporaryDirectory(dir=seat.sync_folder(), prefix="joining-") as folder:
            store = _fetch_all(own, Path(folder, "segments"))
            _succeed(membership.load(), own)
            own.me.seat = rounds.free_seat(own)
            bulk_runs.finish_all()
            baseline.complete_all()
            aligned = Alignment(own, store)
            safety_copy = None
            if not alignment.is_empty():
                confirm(aligned.moves())
                safety_copy = backup_files.safety_copy(backup_files.BEFORE_SYNC)
            private_files.remove_tree(seat.sync_folder() / "segments")
            store.folder.rename(seat.sync_folder() / "segments")
        with rounds.between_imports(), transaction.atomic():
            _check_no_job_runs()
            made = aligned.moves()
            moves.carry_out(made)
            set_aside.note_join(made)
            aligned.state_former_numbers()
            alignment.skip_to(aligned.highest)
            _begin(own)
        return Joined(rounds.run_in_turn(own, on_progress), made, safety_copy)


def leave() -> list[str]:
    """Stop syncing, and keep the memory. Return a warning for each thing that is left unfinished."""
    with rounds.turn():
        if not membership.is_set_up():
            membership.require()
        warnings = []
        try:
            own = membership.require()
            if not own.is_a_copy and own.id not in own.removed:
                own.me.has_left = True
                rounds.run_in_turn(own)
        except Refusal as refusal:
            warnings.append(f"The others were not told, and may lack this computer's last changes. {refusal.message}")
        warnings += [
            f"{job} here. The others will not get that, nor the changes since it began."
            for job in BulkJob.objects.exclude(change=None)
        ]
        cut_off = BulkJob.objects.filter(change=None)
        warnings += [
            f"Project #{job.project_id} was {job.get_task_display()} by another computer, and only part of that has "
            "arrived. It is open again. Undo that in its history to get back what has gone."
            for job in cut_off.exclude(task=BulkJob.Task.UNDO)
        ]
        arriving_jobs.give_up(cut_off)
        _end()
        return warnings


def find(own: Membership, typed: str) -> Computer:
    """Find another computer by its name, or by the beginning of its id."""
    sought = typed.strip().casefold()
    candidates = [computer for computer in own.computers.values() if computer.id not in own.removed]
    matches = [each for each in candidates if sought and each.name.casefold() == sought]
    matches = matches or [each for each in candidates if len(sought) >= 4 and each.id.startswith(sought)]
    others = [computer for computer in matches if computer.id != own.id]
    others = [computer for computer in others if not computer.has_left] or others
    if len(others) == 1:
        return others[0]
    if others:
        message = f"Several computers have that name: {', '.join(computer.label for computer in others)}."
        raise Refusal("ambiguous", message, "Give the id in the brackets.")
    if matches:
        raise Refusal("bad_request", "That is this computer.", "`flowstate sync leave` stops its sync.")
    raise Refusal("bad_request", f'No computer is called "{typed}".', "`flowstate sync status` lists them.")


def remove(computer: str) -> Report:
    """Shut the computer out. All segments are written anew, under a key that it does not get."""
    with rounds.turn():
        own = membership.require()
        with suppress(Refusal):  # What it has sent so far is kept. The removal holds even if that cannot be read now.
            rounds.run_in_turn(own)
        left = [name for name, each in own.computers.items() if each.has_left]
        own.removed = sorted({*own.removed, *left, computer})
        own.save()
        return rounds.run_in_turn(own)


def keep_out(project: Project) -> None:
    _check_can_be_kept_out(project)
    with rounds.turn():
        own = membership.require()
        own.keep_out([*own.kept_out, project.uuid])


def create_kept_out(name: str, *, actor: Actor) -> Project:
    """Make a project of which not even the name is sent. No round can come between the two steps."""
    with rounds.turn(), transaction.atomic():
        own = membership.require()
        project = projects.create(name, actor=actor).row
        own.keep_out([*own.kept_out, project.uuid])
        return project


def include(project: Project) -> None:
    with rounds.turn():
        own = membership.require()
        if project.uuid not in own.kept_out:
            raise Refusal("bad_request", f"{project.name} is not kept out.", "`flowstate sync status` lists what is.")
        own.may_send_withheld = True
        own.save()
        own.keep_out(uuid for uuid in own.kept_out if uuid != project.uuid)


def _check_can_be_kept_out(project: Project) -> None:
    if project.is_everywhere:
        raise Refusal("bad_request", f"{project.name} is on every computer.", "Name another project.")


def _new_membership(place: str, key: bytes | None, kept_out: Collection[Project]) -> Membership:
    for project in kept_out:
        _check_can_be_kept_out(project)
    own = Membership.new(carriers.resolve(place), key)
    if kept_out:
        own.keep_out([*own.kept_out, *(project.uuid for project in kept_out)])
    own.restores_seen = list(sending.copies_before_restores())
    return own


def _check_no_job_runs() -> None:
    """Refuse if a bulk job has begun in the last moment. The others would get only what it has not removed yet."""
    if job := bulk_jobs.running():
        raise Refusal("sync_failed", f"{job}. {UNCHANGED}", "Try again in a minute.")


def _begin(own: Membership) -> None:
    """Save the membership, under the write lock, so that no write gets an id from before the seat was taken."""
    assert own.me.seat is not None
    rounds.take_up(own)
    own.save()
    seat.take(own.me.seat)


def _end() -> None:
    private_files.remove_tree(seat.sync_folder())
    LogPosition.objects.all().delete()


def _is_in_order(own: Membership) -> bool:
    """Return False if the membership cannot go on, so that joining again is the way out."""
    has_database = LogPosition.objects.filter(log=own.id).exclude(sent_up_to=None).exists()
    return has_database and not own.is_a_copy and own.id not in own.removed and not own.is_shut_out


def _succeed(former: Membership | None, own: Membership) -> None:
    """Let the former self of a computer that joins again give up its seat."""
    if former and former.id in own.computers and not former.is_a_copy:
        own.computers[former.id].has_left = True


def _fetch_all(own: Membership, folder: Path) -> Store:
    """Fetch the group's cards and logs, or refuse if any is missing: the ids in it could not be avoided."""
    carrier, store = own.carrier(), Store(own, folder)
    sizes = carrier.look() if own.is_git or FolderCarrier(Path(own.place)).folder.is_dir() else {}
    if not any(name.endswith(cards.ENDING) for name in sizes):
        message = f"No computer syncs through {own.shown_place}, or its files have not arrived yet. {UNCHANGED}"
        next_step = "If the first computer has run `flowstate sync setup`, wait for its files, or check the place."
        raise Refusal("sync_failed", message, next_step)
    read = Cards(own, carrier, sizes)
    if len(own.computers) == 1 or read.shut_out_by or not any(map(own.is_safe, own.keys)):
        message = f"That code does not open the files in {own.shown_place}. {UNCHANGED}"
        next_step = "Get it anew with `flowstate sync code`. It changes when a computer is removed."
        raise Refusal("wrong_sync_code", message, next_step)
    exchange = Exchange(own, store, carrier, sizes)
    exchange.fetch()
    if waiting := rounds.waiting_for(own, _read_through(store), exchange):
        raise Refusal("sync_failed", f"{' '.join(waiting)} {UNCHANGED}", "Try again once all files have arrived.")
    return store


def _read_through(store: Store) -> Reader:
    """Return a reader that stands at each log's first gap, as far as the segments' names tell."""
    reached: dict[str, int] = {}
    for log in store.lengths():
        for segment in store.of_log(log):
            if segment.first <= reached.get(log, 0) + 1:
                reached[log] = max(segment.last, reached.get(log, 0))
    return Reader(store, reached)


def _already_syncing(own: Membership) -> Refusal:
    message = f"This computer syncs through {own.shown_place} already. {UNCHANGED}"
    return Refusal("bad_request", message, "Run `flowstate sync leave` first.")
