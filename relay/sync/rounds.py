"""One round of sync.

    the carrier → cards, segments → receiving → the journal → sending → upkeep → the carrier

Each step leaves what the next round can go on from, so a round may be cut off anywhere.
"""

import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import DatabaseError, transaction

from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity.actor import this_machine
from memory.db import seat
from memory.models import BulkJob, Change, LogPosition
from memory.work import ties_elsewhere
from relay.sync import alignment, membership, moves, receiving, sending, set_aside, status, upkeep
from relay.sync.alignment import Alignment
from relay.sync.cards import Cards
from relay.sync.carriers.base import OvertakenError
from relay.sync.exchange import Exchange
from relay.sync.membership import Membership
from relay.sync.receiving import Reader
from relay.sync.segments import Segment, Store
from review.erasing import erase
from review.merging import arriving_jobs, baseline

TRIES = 4
MOST_NOTES = 10
CLOCK_SLACK = timedelta(hours=1)
JOIN_AGAIN = "`flowstate sync join PLACE`"

Progress = Callable[[int], object]


@dataclass
class Report:
    sent: int = 0
    received: int = 0
    asked: int = 0
    waiting: list[str] = field(default_factory=list)
    """What has not arrived yet, and so keeps this computer behind."""
    notes: list[str] = field(default_factory=list)


def turn() -> AbstractContextManager[None]:
    """Let one process at a time sync, or change how."""
    return locks.global_lock("sync")


def between_imports() -> AbstractContextManager[None]:
    """Keep a whole import out, which writes rows before their history. Never wait for a carrier meanwhile."""
    return locks.global_lock("import-whole")


def run(on_progress: Progress = lambda lines: None) -> Report:
    with turn():
        return run_in_turn(membership.require(), on_progress)


def run_in_turn(own: Membership, on_progress: Progress = lambda lines: None) -> Report:
    report = Report()
    try:
        _try_until_published(own, report, on_progress)
    except Refusal as refusal:
        status.record(str(refusal), report.notes, refusal.code)
        raise
    except (OSError, DatabaseError) as error:
        failure = Refusal("sync_failed", f"Sync failed: {error}.", "Check the disk. The next sync goes on.")
        status.record(str(failure), report.notes, failure.code)
        raise failure from error
    except Exception as error:
        fault = f"It hit a fault ({type(error).__name__}). logs/flowstate.log has the details."
        status.record(fault, report.notes, status.FAILED)
        raise
    status.record(" ".join(report.waiting), report.notes)
    return report


def take_up(own: Membership) -> None:
    """Note in the database that it is this computer's, and that none of it is known to be in a log yet."""
    LogPosition.objects.all().delete()
    LogPosition.objects.create(log=own.id, sent_up_to=0)
    Change.objects.exclude(sync_state="").update(sync_state="")


def free_seat(own: Membership) -> int:
    """Choose a seat by chance, so that two computers which join at once are unlikely to choose the same."""
    if free := sorted(set(seat.SEATS) - {computer.seat for computer in own.others}):
        return secrets.choice(free)
    message = f"{len(seat.SEATS)} computers sync already, and that is the most."
    raise Refusal("sync_failed", message, "Run `flowstate sync remove COMPUTER` for one that is no longer in use.")


def waiting_for(own: Membership, reader: Reader, exchange: Exchange) -> list[str]:
    """Name the lines that are known to exist and cannot be read here."""
    expected = reader.needed()
    for computer in own.computers.values():
        if computer.id not in own.removed:
            for log, length in computer.lengths.items():
                expected[log] = max(length, expected.get(log, 0))
    for log, length in exchange.store.lengths().items():
        expected[log] = max(length, expected.get(log, 0))
    sentences = []
    for log, length in sorted(expected.items()):
        line = reader.taken.get(log, 0) + 1
        if line > length or any(segment.first <= line <= segment.last for segment in exchange.store.of_log(log)):
            continue
        own_files = (
            name for name in exchange.notes if (it := Segment.parse(name)) and it.log == log and it.last >= line
        )
        name = min(own_files, default=None)
        why = f"the file {name} {exchange.notes[name]}" if name else "its segment is missing, or has not arrived yet"
        sentences.append(f"Waiting for change {line:,} of {own.label_of(log)}: {why}.")
    return sentences


def _try_until_published(own: Membership, report: Report, on_progress: Progress) -> None:
    for _ in range(TRIES):
        try:
            return _round(own, report, on_progress)
        except OvertakenError:
            continue
    raise Refusal("sync_failed", "Other computers kept pushing first.", "The next sync tries again.")


def _round(own: Membership, report: Report, on_progress: Progress) -> None:
    membership.check_engine()
    check_may_sync(own)
    carrier, store = own.carrier(), Store(own)
    try:
        sizes = carrier.look()
    except Refusal:
        # Neither can wait for the carrier: a restore's copy is pruned in time, and what is erased has to go.
        with between_imports():
            sending.send_what_restores_replaced(own, store)
        upkeep.tidy(own, store)
        own.save()
        raise
    cards = Cards(own, carrier, sizes)
    own.is_shut_out = bool(cards.shut_out_by)
    own.save()
    check_may_sync(own)
    exchange = Exchange(own, store, carrier, sizes)
    exchange.fetch()
    exchange.drop_replaced()
    own.save()
    check_may_sync(own)
    _keep_a_seat(own)

    with between_imports():
        _receive_and_send(own, exchange, report, on_progress)

    upkeep.tidy(own, store)
    own.me.name, own.me.repositories = this_machine(), ties_elsewhere.own(own.kept_out)
    ties_elsewhere.note(repository for computer in own.others for repository in computer.repositories)
    exchange.publish(cards.write(store.lengths(), alignment.highest_ids(), exchange.wants), cards.strays)
    own.save()
    report.waiting += [
        f"{computer.label} has a key that this computer lacks. If that stays so, run {JOIN_AGAIN} with a new code."
        for computer in cards.shut_out_by
    ]
    passed_over = {name: why for name, why in (cards.notes | exchange.notes).items() if name not in exchange.settled}
    report.notes = [*set_aside.notes(), *exchange.warnings, *_notes(own, passed_over, report.waiting)]
    erase.finish()


def _receive_and_send(own: Membership, exchange: Exchange, report: Report, on_progress: Progress) -> None:
    store = exchange.store
    sending.send_what_restores_replaced(own, store)
    if not LogPosition.objects.filter(log=own.id).exclude(sent_up_to=None).exists():
        _adopt_database(own, store)
    # After a restore, a job that was cut off has to be taken up before any work comes in that it has not met.
    if _is_behind_own_log(own):
        _receive(receiving.as_seen_by(own.id, store), report, on_progress)
    if not _is_behind_own_log(own):
        arriving_jobs.resume_own()
    reader = Reader(store, receiving.positions())
    _receive(reader, report, on_progress)
    report.waiting = waiting_for(own, reader, exchange)
    if own.may_send_withheld:
        report.sent += sending.send_withheld(own, store)
        own.may_send_withheld = False
    report.sent += sending.send(own, store)
    report.waiting += held_up_by_jobs()
    if not report.waiting:
        set_aside.forget_join_once_known(own)


def _is_behind_own_log(own: Membership) -> bool:
    return receiving.positions().get(own.id, 0) < own.lines_written


def _receive(reader: Reader, report: Report, on_progress: Progress) -> None:
    received, asked = receiving.receive(reader, on_progress)
    report.received += received
    report.asked += asked


def held_up_by_jobs() -> list[str]:
    """Name this computer's bulk jobs. Until they have ended, later changes are not sent, and none are taken in."""
    return [
        f"Waiting for project #{job.project_id}, which is {job.get_task_display()} here. Sync goes on once FlowState "
        "has finished that in the background. If it does not, see `flowstate status` and logs/flowstate.log."
        for job in BulkJob.objects.exclude(change=None)
    ]


def check_may_sync(own: Membership) -> None:
    if own.id in own.removed:
        raise Refusal(
            "sync_stopped",
            "This computer has been removed from sync. It keeps its memory, and sends and gets nothing more.",
            f"Run `flowstate sync leave`. To sync again, get a new code from another computer, and run {JOIN_AGAIN}.",
        )
    if own.is_a_copy:
        raise Refusal(
            "sync_stopped",
            "This data folder is a copy of one that syncs, or a copy of it has synced in its name. So it has stopped.",
            f"To sync it as a computer of its own, run `flowstate sync code` and then {JOIN_AGAIN}. "
            "Otherwise run `flowstate sync leave`.",
        )


def _keep_a_seat(own: Membership) -> None:
    """Give way to a computer that has joined in the same minute and chosen the same seat."""
    if any(other.seat == own.me.seat and other.id < own.id for other in own.others):
        own.me.seat = free_seat(own)
        own.save()
    if own.me.seat is not None and seat.current() != own.me.seat:
        seat.take(own.me.seat)


def _adopt_database(own: Membership, store: Store) -> None:
    """Go on with a database that does not know of this sync: a new one, or a backup from before it began."""
    baseline.complete_all()
    aligned = Alignment(own, store)
    with transaction.atomic():
        if alignment.is_empty():
            moves.carry_out(aligned.moves())
        elif aligned.has_clashes:
            raise Refusal(
                "sync_stopped",
                "The database has been replaced by one whose ids mean other records on the other computers.",
                f"Run `flowstate sync code` and then {JOIN_AGAIN}, to renumber them, or `flowstate sync leave`.",
            )
        alignment.skip_to(aligned.highest)
        take_up(own)


def _notes(own: Membership, files: dict[str, str], waiting: list[str]) -> list[str]:
    unnamed = sorted(name for name in files if not any(name in sentence for sentence in waiting))
    notes = [f"The file {name} {files[name]}, and was passed over." for name in unnamed[:MOST_NOTES]]
    if len(unnamed) > MOST_NOTES:
        notes.append(f"So were {len(unnamed) - MOST_NOTES:,} more.")
    for computer in own.others:
        if computer.written_at and computer.seen_at and computer.written_at - computer.seen_at > CLOCK_SLACK:
            notes.append(f"The clock of {computer.label} is ahead of this computer's. One of the two is wrong.")
    return notes
