"""The one gate. Every tool call, on every transport, passes here and always gets an answer in time."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.db import DatabaseError, connection, transaction

from flowstate_site.tools import answers, late, requests
from flowstate_site.tools.calls import Answer, Caller, Reply
from flowstate_site.tools.requests import Request
from flowstate_site.tools.workers import GivenUpError, Job
from identity.refusal import Refusal
from memory.journal import repeats
from memory.models import Project
from memory.safekeeping import database
from memory.work import projects

logger = logging.getLogger(__name__)


async def call(caller: Caller, name: str, arguments: Mapping[str, object]) -> Answer:
    try:
        request = requests.read(caller, name, arguments)
    except Refusal as refusal:
        return answers.of_refusal(refusal)

    actor = request.call.actor
    job: Job[Answer] = Job(lambda job: _run(request, job), writes=request.action.writes)
    try:
        answer = await job.result(caller.seconds)
    except (TimeoutError, asyncio.CancelledError) as interruption:
        given_up = job.give_up()
        if not given_up:
            late.watch(actor, job)
        if isinstance(interruption, asyncio.CancelledError):
            raise
        answer = answers.of_refusal(_out_of_time(request, caller.seconds, given_up=given_up))
    return replace(answer, notices=late.collect(actor))


def _run(request: Request, job: Job[Answer]) -> Answer:
    try:
        database.prepare()
        return _write(request, job) if request.action.writes else _act(request, _with_projects(request))
    except Refusal as refusal:
        return answers.of_refusal(refusal)
    except GivenUpError:
        return Answer("", is_error=True)  # Nobody reads it.
    except Exception as error:
        logger.exception("%s failed.", request.call.actor.tool)
        connection.close()
        cause = f"The database refused: {error}." if isinstance(error, DatabaseError) else "FlowState hit a fault."
        next_step = "Try once more. If it fails again, tell the user; logs/flowstate.log has the details."
        return answers.of_refusal(Refusal("tool_failed", f"{cause} Nothing was saved.", next_step))


def _write(request: Request, job: Job[Answer]) -> Answer:
    """The write, its history, its index entries and its receipt are one transaction: all are kept, or none."""
    while True:
        job.check_wanted()
        try:
            with transaction.atomic():
                job.begin()
                return _write_once(request)
        except DatabaseError as error:
            if not database.is_busy(error):  # The call's time limit may be longer than SQLite's patience.
                raise


def _write_once(request: Request) -> Answer:
    values = _with_projects(request)
    comparable = {name: value.pk if isinstance(value, Project) else value for name, value in values.items()}
    fingerprint = repeats.fingerprint(request.call.actor.window, [request.call.actor.tool, comparable])
    if receipt := repeats.earlier_receipt(fingerprint):
        note = "This exact write was saved in the last two minutes, so it was not saved again."
        return answers.of_reply(Reply({"already_saved": True, "note": note}, receipt))
    answer = _act(request, values)
    if answer.receipt:
        repeats.remember(fingerprint, answer.receipt)
    return answer


def _with_projects(request: Request) -> dict[str, Any]:
    values, actor = dict(request.values), request.call.actor
    for name, parameter in request.action.parameters.items():
        if parameter.type is Project and name in values:
            values[name] = projects.find(values[name], actor=actor)
        elif parameter.type is Project and parameter.required:
            raise projects.not_found("", actor=actor)
    return values


def _act(request: Request, values: dict[str, Any]) -> Answer:
    reply = request.action.function(request.call, **values)
    if request.ignored and isinstance(reply.body, dict):
        # Said out loud, or the text in a misspelt `detail` would be lost without anyone knowing.
        reply = replace(reply, body={**reply.body, "ignored_arguments": request.ignored})
    return answers.of_reply(reply)


def _out_of_time(request: Request, seconds: float, *, given_up: bool) -> Refusal:
    if not given_up:
        return Refusal(
            "still_saving",
            f"The write had begun but not finished after {seconds:g} seconds.",
            "Your next answer says how it ended. Sending the same call again is safe: it will not be saved twice.",
        )
    cause = "the database stayed busy" if request.action.writes else "it took too long"
    return Refusal(
        "flowstate_timeout",
        f"Gave up after {seconds:g} seconds, because {cause}. Nothing was saved.",
        "It is safe to retry. If that fails too, tell the user.",
    )
