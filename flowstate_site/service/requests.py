"""Answering the requests that `client.service_requests` sends for the hook and the everyday commands."""

import io
from collections.abc import Callable
from typing import Any

from django.core.management import CommandError

from flowstate_site.lib import base_command
from flowstate_site.lib.control import Message
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import call_log
from flowstate_site.service import hook_answers, hook_recall
from memory.management import everyday


def output_of(name: str, arguments: list[str], cwd: str, has_terminal: bool) -> str | None:
    """Return what an everyday command prints, or None if it must run at the terminal to write or show its usage."""
    command = base_command.load(name)
    assert isinstance(command, everyday.MemoryCommand)
    try:
        flags = vars(command.create_parser("flowstate", name).parse_args(command.replace_surrogates(arguments)))
    except (CommandError, SystemExit):
        return None
    if command.writes(flags):
        return None
    command.cwd, command.has_terminal, printed = cwd, has_terminal, io.StringIO()
    try:
        with base_command.escaping_refusals():
            command.execute(**flags, stdout=printed)
    except Refusal:
        if printed.getvalue():  # An answer holds either the output or the refusal.
            return None
        raise
    return printed.getvalue()


HANDLERS: dict[str, Callable[..., object]] = {
    "brief": hook_answers.brief,
    "recall": hook_recall.recall,
    "reminder": hook_answers.reminder,
    "command": output_of,
}


def result(name: str, /, **arguments: Any) -> object:
    if name == "brief":
        hook_recall.get_ready()
    return HANDLERS[name](**arguments)


def answer(request: Message) -> Message:
    try:
        return {"result": result(request["name"], **request["arguments"])}
    except Refusal as refusal:
        return {"refusal": [refusal.code, refusal.message, refusal.next_step]}


def answer_without_service(name: str, **arguments: Any) -> object:
    """Answer a request in this process, and save the activity log, since the process ends straight afterwards."""
    answered = HANDLERS[name](**arguments)
    call_log.flush_before_exit()
    return answered
