"""The one gate. Every tool call, on every transport, passes here and always gets an answer in time."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any, cast

from django.db import DatabaseError, Error, connection, transaction

from flowstate_site.lib import jsonrpc
from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import (
    answers,
    call_log,
    older_names,
    relay_address,
    review_links,
    unfinished_writes,
    validation,
)
from flowstate_site.mcp.call_log import Entry
from flowstate_site.mcp.calls import Answer, Call, Caller, Reply
from flowstate_site.mcp.catalogue import TOOLS
from flowstate_site.mcp.registry import Effect
from flowstate_site.mcp.validation import Request
from flowstate_site.mcp.workers import GivenUpError, Job
from identity import pauses
from memory.backups import health
from memory.db import database
from memory.journal import Receipt, repeats
from memory.models import Event, Project
from memory.text import names
from memory.work import projects, sessions
from review.dialogs import Response

logger = logging.getLogger(__name__)

RACES = 3


async def call(caller: Caller, name: str, arguments: Mapping[str, object], response: Response | None = None) -> Answer:
    renamed: tuple[str, ...] = ()
    try:
        validation.check_markup(name, arguments)
        name, arguments, renamed = older_names.translate(name, arguments)
        request = validation.read(caller, name, arguments, by_older_name=bool(renamed))
        request = validation.answering(request, response) if response else request
    except Refusal as refusal:
        answer = answers.of_refusal(refusal)
        call_log.save_soon(Entry(replace(caller.actor, tool=name if name in TOOLS else "unknown")), answer)
        return replace(answer, notices=renamed)

    actor, entry = request.call.actor, Entry(request.call.actor)
    job: Job[Answer] = Job(lambda job: _run(request, entry, job), writes=request.action.writes)
    try:
        answer = await job.result(caller.seconds)
    except (TimeoutError, asyncio.CancelledError) as interruption:
        given_up = job.give_up()
        if not given_up:
            unfinished_writes.watch(actor, job)
        if isinstance(interruption, asyncio.CancelledError):
            raise
        answer = answers.of_refusal(_out_of_time(request, given_up=given_up))
    if not entry.is_saved:
        call_log.save_soon(entry, answer)
    answer = answer if actor.on_this_computer else relay_address.without_relay_address(answer)
    return answer if answer.question else replace(answer, notices=unfinished_writes.collect(actor) + renamed)


def _run(request: Request, entry: Entry, job: Job[Answer]) -> Answer:
    try:
        database.prepare()
        if request.action.writes:
            return _write(request, entry, job)
        return _act(request, request.call, _with_projects(request, entry), entry)
    except Refusal as refusal:
        return answers.of_refusal(refusal)
    except GivenUpError:
        return Answer("")  # Nobody reads it.
    except Exception as error:
        logger.exception("%s failed.", request.call.actor.tool)
        connection.close()
        if database.is_outage(error):
            message = f"The database is not answering: {database.cause(error)}. Nothing was saved."
            return answers.of_refusal(Refusal("flowstate_unavailable", message, "Try again in a moment."))
        cause = (
            f"The database refused: {database.cause(error)}."
            if isinstance(error, DatabaseError)
            else "FlowState hit a fault."
        )
        next_step = "Try once more. If it fails again, tell the user; logs/flowstate.log has the details."
        if database.is_damage(error) and (trouble := health.trouble() or health.check()):
            next_step = f"Tell the user now: {trouble}"
        return answers.of_refusal(Refusal("tool_failed", f"{cause} Nothing was saved.", next_step))


def _write(request: Request, entry: Entry, job: Job[Answer]) -> Answer:
    """The write, its history, index entries, receipt and log line are one transaction: all are kept, or none."""
    races = count(1)
    while True:
        job.check_wanted()
        answer = None
        try:
            with transaction.atomic():
                _lock(request)
                job.begin()
                pauses.check(request.call.actor)
                done = _write_once(request, entry)
                call_log.save_now(entry, done)
                answer = done
        except Error as error:
            if answer and database.is_outage(error):
                message = "The database went away at the very end of this write, so it may or may not have been saved."
                raise Refusal("flowstate_unavailable", message, jsonrpc.SEND_AGAIN) from error
            # The call's time limit may be longer than the database's patience.
            if not (database.is_worth_a_retry(error) or (database.has_lost_a_race(error) and next(races) <= RACES)):
                raise
            job.start_over()
        else:
            entry.is_saved = True
            return answer


def _lock(request: Request) -> None:
    """Before anything is read. Whatever is wrong with the project's name is said later."""
    if is_postgres() and "project" in request.values:
        with suppress(Refusal):
            locks.hold_projects(projects.find(str(request.values["project"]), actor=request.call.actor).pk)


def _write_once(request: Request, entry: Entry) -> Answer:
    try:
        values = _with_projects(request, entry)
    except Refusal:
        # The retry of a rename names a project that the first attempt has done away with.
        if receipt := repeats.earlier_receipt(_fingerprint(request, request.values)):
            return _already_saved(receipt)
        raise
    fingerprint, is_guarded = _fingerprint(request, values), not request.action.repeatable
    if is_guarded and (receipt := repeats.earlier_receipt(fingerprint)):
        return _already_saved(receipt)

    project, call = entry.project, request.call
    former_key = project and project.key
    if project:
        call = replace(call, actor=sessions.joined(project, call.actor))
    answer = _act(request, call, values, entry)
    # A request to change something folds into the one that waits, and has to be made anew once that is out of date.
    is_request = answer.receipt and answer.receipt.change.event == Event.QUEUED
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
    return answers.of_reply(Reply({"already_saved": True, "note": note}, receipt))


def _with_projects(request: Request, entry: Entry) -> dict[str, Any]:
    values, actor = dict(request.values), request.call.actor
    for name, parameter in request.action.parameters.items():
        if parameter.type is Project and name in values:
            values[name] = projects.find(values[name], actor=actor)
        elif parameter.type is Project and parameter.required:
            raise projects.not_found("", actor=actor)
    if isinstance(values.get("project"), Project):
        entry.project = values["project"]
    return values


def _act(request: Request, call: Call, values: dict[str, Any], entry: Entry) -> Answer:
    reply = request.action.function(call, **values)
    entry.project = reply.project or entry.project
    if isinstance(reply.body, dict) and "how_to_decide" in reply.body:
        project = entry.project.pk if entry.project else None
        reply = replace(
            reply, body=reply.body | review_links.for_answer(call, project, is_writing=request.action.writes)
        )
    if request.ignored and isinstance(reply.body, dict):
        # Said out loud, or the text in a misspelt `detail` would be lost without anyone knowing.
        by_the_action = cast(list[str], reply.body.get("ignored_arguments", []))
        reply = replace(reply, body={**reply.body, "ignored_arguments": [*request.ignored, *by_the_action]})
    return answers.of_reply(reply)


def _out_of_time(request: Request, *, given_up: bool) -> Refusal:
    if not given_up:
        retry = "Do not repeat it before then." if request.action.repeatable else "A retry will not save it twice."
        return Refusal(
            "still_saving",
            "The write had begun but not finished when the call's time ran out.",
            f"Your next answer says how it ended. {retry}",
        )
    cause = " while the database stayed busy" if request.action.writes else ""
    return Refusal(
        "flowstate_timeout",
        f"The call's time ran out{cause}. Nothing was saved.",
        "It is safe to retry. If that fails too, tell the user.",
    )
