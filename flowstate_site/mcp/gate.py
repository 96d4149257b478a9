"""The one gate. Every tool call, on every transport, passes here and always gets an answer in time."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

from django.db import DatabaseError, Error, connection, transaction

from flowstate_site.lib import jsonrpc
from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import call_log, flowstate2, lost_claims, unfinished_writes, workers
from flowstate_site.mcp.call_log import Entry
from flowstate_site.mcp.calls import Answer, Call, Caller, Reply
from flowstate_site.mcp.catalogue import TOOLS
from flowstate_site.mcp.checks import validation
from flowstate_site.mcp.checks.validation import Request
from flowstate_site.mcp.registry import Effect
from flowstate_site.mcp.wording import answers, relay_address, review_links
from flowstate_site.mcp.workers import GivenUpError, Job
from identity import pauses
from identity.actor import Actor
from memory.backups import health
from memory.db import database
from memory.journal import Receipt, repeats
from memory.models import Event, Project, Reason
from memory.text import names
from memory.work import projects, renumbered, sessions, usage_log
from relay.sync import arrivals
from review.dialogs import Response

logger = logging.getLogger(__name__)

MOST_LOST_RACES = 3
POSTSCRIPT_SECONDS = 2
RECALLING_TOOLS = {"start_here": Reason.BRIEF, "search": Reason.SEARCH}


async def call(caller: Caller, name: str, arguments: Mapping[str, object], response: Response | None = None) -> Answer:
    """Check a call, run it on a worker thread, and log it. `response` answers a dialog that the call has led to."""
    notices: tuple[str, ...] = ()
    try:
        validation.check_markup(name, arguments)
        is_older_name = name in flowstate2.NAMES
        if is_older_name:
            name, arguments, notice = flowstate2.translate(name, arguments)
            notices = (notice,)
        request = validation.parse(caller, name, arguments, is_older_name=is_older_name)
        if response:
            request = validation.with_response(request, response)
    except Refusal as refusal:
        answer = answers.from_refusal(refusal)
        call_log.save_soon(Entry(replace(caller.actor, tool=name if name in TOOLS else "unknown")), answer)
        return replace(answer, notices=notices)

    actor = request.call.actor
    entry = Entry(actor)
    deadline = time.monotonic() + caller.seconds
    lost: list[lost_claims.Notice] = []
    answer = await _run_in_time(request, entry, lost, caller.seconds)
    if not entry.is_saved:
        call_log.save_soon(entry, answer)
    answer = await _with_postscript(request, answer, min(POSTSCRIPT_SECONDS, deadline - time.monotonic()))
    if not actor.on_this_computer:
        answer = relay_address.without_relay_address(answer)
    if answer.question:
        return answer
    _count_usage(request, entry, answer)
    notices += await _arrivals(actor, min(POSTSCRIPT_SECONDS, deadline - time.monotonic()))
    return replace(answer, notices=unfinished_writes.collect(actor) + lost_claims.tell(lost) + notices)


async def _arrivals(actor: Actor, seconds: float) -> tuple[str, ...]:
    """Tell what sync has brought since the window's brief. The answer goes out even if that fails or is late."""
    if not arrivals.has_had_a_brief(actor.window):
        return ()
    try:
        told = await workers.read(partial(arrivals.tell, actor.window, actor), seconds)
    except (TimeoutError, Refusal, Error):
        return ()
    return (told,) if told else ()


def _count_usage(request: Request, entry: Entry, answer: Answer) -> None:
    """Count every brief and search, and any other answer that shows records."""
    if answer.code:
        return
    if reason := RECALLING_TOOLS.get(request.call.tool):
        call_log.count_soon(entry, reason, answer)
    elif any(map(usage_log.is_record, answer.read)):
        call_log.count_soon(entry, Reason.RELATED if request.action.writes else Reason.READ, answer)


async def _run_in_time(request: Request, entry: Entry, lost: list[lost_claims.Notice], seconds: float) -> Answer:
    if request.action.groundwork:
        deadline = time.monotonic() + seconds
        try:
            ready = await Job(lambda job: _with_groundwork(request, entry), workers.readers).result(seconds)
        except TimeoutError:
            message = "The call's time ran out while it was still reading. Nothing was saved."
            return answers.from_refusal(Refusal("flowstate_timeout", message, "Tell the user."))
        if isinstance(ready, Answer):
            return ready
        request, seconds = ready, deadline - time.monotonic()
    pool = workers.writers if request.action.writes else workers.readers
    job: Job[Answer] = Job(lambda job: _run(request, entry, lost, job), pool)
    try:
        return await job.result(seconds)
    except (TimeoutError, asyncio.CancelledError) as interruption:
        given_up = job.give_up()
        if not given_up:
            unfinished_writes.watch(request.call.actor, job)
        if isinstance(interruption, asyncio.CancelledError):
            raise
        return answers.from_refusal(_out_of_time(request, given_up=given_up))


async def _with_postscript(request: Request, answer: Answer, seconds: float) -> Answer:
    """Add the action's postscript. The write is saved, so its answer goes out even if that fails or is late."""
    postscript, receipt = request.action.postscript, answer.receipt
    if not (postscript and receipt and postscript.applies(request.values)):
        return answer
    try:
        more = await workers.read(partial(postscript.read, request.call, request.values, receipt), seconds)
    except TimeoutError:
        return answer
    except Exception:
        logger.exception("%s was saved, but its postscript failed.", request.call.actor.tool)
        return answer
    return answers.extended(answer, more)


def _run(request: Request, entry: Entry, lost: list[lost_claims.Notice], job: Job[Answer]) -> Answer:
    """Run the action, and add to `lost` the claims that the window has yet to hear of, even if it is refused."""
    try:
        database.prepare()
        lost.extend(lost_claims.untold(request.call.actor))
        if request.action.writes:
            return _write(request, entry, job)
        return _run_action(request, request.call, _resolve_projects(request, entry), entry)
    except Refusal as refusal:
        return answers.from_refusal(refusal)
    except GivenUpError:
        return Answer("")  # The caller has stopped waiting, so nobody reads this.
    except Exception as error:
        logger.exception("%s failed.", request.call.actor.tool)
        connection.close()
        return answers.from_refusal(_explain_failure(error))


def _with_groundwork(request: Request, entry: Entry) -> Request | Answer:
    """Return the request with the result of its action's groundwork or, if that fails, the call's answer."""
    assert request.action.groundwork
    try:
        database.prepare()
        pauses.check(request.call.actor)
        result = request.action.groundwork(request.call, _resolve_projects(request, entry))
    except Refusal as refusal:
        return answers.from_refusal(refusal)
    except Exception as error:
        logger.exception("%s failed.", request.call.actor.tool)
        connection.close()
        return answers.from_refusal(_explain_failure(error))
    return replace(request, call=replace(request.call, groundwork=result))


def _explain_failure(error: Exception) -> Refusal:
    if database.is_outage(error):
        message = f"The database is not answering: {database.cause(error)}. Nothing was saved."
        return Refusal("flowstate_unavailable", message, "Try again in a moment.")
    cause = "FlowState hit a fault."
    if isinstance(error, DatabaseError):
        cause = f"The database refused: {database.cause(error)}."
    next_step = "Try once more. If it fails again, tell the user; logs/flowstate.log has the details."
    if database.is_damage(error) and (trouble := health.trouble() or health.check()):
        next_step = f"Tell the user now: {trouble}"
    return Refusal("tool_failed", f"{cause} Nothing was saved.", next_step)


def _write(request: Request, entry: Entry, job: Job[Answer]) -> Answer:
    """Save the write, its history, index entries, receipt and log line in one transaction: all are kept, or none."""
    lost_races = 0
    while True:
        job.check_wanted()
        is_committing = False
        try:
            with transaction.atomic():
                _lock_project(request)
                job.begin()
                pauses.check(request.call.actor)
                renumbered.check(request.call.actor)
                answer = _write_unless_repeated(request, entry)
                call_log.save_now(entry, answer)
                is_committing = True
        except Error as error:
            if is_committing and database.is_outage(error):
                message = "The database went away at the very end of this write, so it may or may not have been saved."
                raise Refusal("flowstate_unavailable", message, jsonrpc.SEND_AGAIN) from error
            # A busy database is tried for as long as the call lasts, which may be longer than its own patience.
            if not database.engine().is_worth_a_retry(error):
                lost_races += 1
                if not database.has_lost_a_race(error) or lost_races > MOST_LOST_RACES:
                    raise
            job.start_over()
        else:
            entry.is_saved = True
            return answer


def _lock_project(request: Request) -> None:
    """Take the project's lock before anything is read. Whatever is wrong with its name is said later."""
    if is_postgres() and "project" in request.values:
        with suppress(Refusal):
            locks.hold_projects(projects.find(str(request.values["project"]), actor=request.call.actor).pk)


def _write_unless_repeated(request: Request, entry: Entry) -> Answer:
    try:
        values = _resolve_projects(request, entry)
    except Refusal:
        # The retry of a rename names a project that the first attempt has done away with.
        if receipt := repeats.earlier_receipt(_fingerprint(request, request.values)):
            return _already_saved(receipt)
        raise
    fingerprint = _fingerprint(request, values)
    is_guarded = not request.action.repeatable
    if is_guarded and (receipt := repeats.earlier_receipt(fingerprint)):
        return _already_saved(receipt)

    project, call = entry.project, request.call
    former_key = project.key if project else None
    if project:
        call = replace(call, actor=sessions.with_session(project, call.actor))
    answer = _run_action(request, call, values, entry)
    # A request to change something folds into the one that waits, and has to be made anew once that is out of date.
    is_request = answer.receipt is not None and answer.receipt.change.event == Event.QUEUED
    if is_guarded and answer.receipt and not (is_request and request.action.effect is Effect.DESTRUCTIVE):
        repeats.remember(fingerprint, answer.receipt)
        if project and project.key != former_key:
            repeats.remember(_fingerprint(request, request.values), answer.receipt, replacing=True)
    return replace(answer, wrote=answer.receipt is not None)


def _fingerprint(request: Request, values: dict[str, Any]) -> str:
    def comparable(name: str, value: object) -> object:
        if request.action.parameters[name].type is not Project:
            return value
        return value.pk if isinstance(value, Project) else names.key(str(value))

    actor = request.call.actor
    # When its connection breaks, an app that signs in comes back in a new session, and so as a new window.
    sender = f"{actor.sign_in}\0{actor.app}" if actor.sign_in and not request.call.stateless else actor.window
    return repeats.fingerprint(sender, [actor.tool, {name: comparable(name, values[name]) for name in values}])


def _already_saved(receipt: Receipt) -> Answer:
    done = "queued for review" if receipt.change.event == Event.QUEUED else "saved"
    note = f"This exact write was {done} in the last two minutes, so it was not saved again."
    return answers.from_reply(Reply({"already_saved": True, "note": note}, receipt))


def _resolve_projects(request: Request, entry: Entry) -> dict[str, Any]:
    """Return the request's values with each project's name replaced by the project, which is also noted for the log."""
    values = dict(request.values)
    actor = request.call.actor
    for name, parameter in request.action.parameters.items():
        if parameter.type is Project and name in values:
            values[name] = projects.find(values[name], actor=actor)
        elif parameter.type is Project and parameter.required:
            raise projects.not_found("", actor=actor)
    if isinstance(values.get("project"), Project):
        entry.project = values["project"]
    return values


def _run_action(request: Request, call: Call, values: dict[str, Any], entry: Entry) -> Answer:
    reply = request.action.function(call, **values)
    entry.project = reply.project or entry.project
    if isinstance(reply.body, str):
        return answers.from_reply(reply)
    body = dict(reply.body)
    if "how_to_decide" in body:
        project = entry.project.pk if entry.project else None
        body |= review_links.for_answer(call, project, is_writing=request.action.writes)
    if request.ignored:
        # Name the ignored arguments, or the text in a misspelt `detail` would be lost without anyone knowing.
        body["ignored_arguments"] = request.ignored + cast(list[str], body.get("ignored_arguments", []))
    return answers.from_reply(replace(reply, body=body))


def _out_of_time(request: Request, *, given_up: bool) -> Refusal:
    if not given_up:
        message = "The write had begun but not finished when the call's time ran out."
        retry = "Do not repeat it before then." if request.action.repeatable else "A retry will not save it twice."
        return Refusal("still_saving", message, f"Your next answer says how it ended. {retry}")
    cause = " while the database stayed busy" if request.action.writes else ""
    message = f"The call's time ran out{cause}. Nothing was saved."
    return Refusal("flowstate_timeout", message, "It is safe to retry. If that fails too, tell the user.")
