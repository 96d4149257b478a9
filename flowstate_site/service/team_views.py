"""What a teammate's computer asks of the server besides MCP."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from django.db import Error
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe
from pydantic import TypeAdapter, ValidationError

from flowstate_site.client.hooks.messages import Occasion
from flowstate_site.error_pages import AWAY
from flowstate_site.lib import options
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import call_log, workers
from flowstate_site.mcp.calls import Answer
from flowstate_site.mcp.transports import authentication, http
from flowstate_site.mcp.wording import relay_address
from flowstate_site.mcp.workers import Job
from flowstate_site.service import hook_answers, hook_recall
from identity import activity
from identity.actor import Actor, label
from memory.db import database
from memory.git import paths
from memory.guards import stops
from memory.work import stopped_calls, teammates_guards

T = TypeVar("T")

_OCCASION = TypeAdapter(Occasion)
_STOPS = TypeAdapter(list[stops.Stop])


@csrf_exempt
@require_safe
async def hello(request: HttpRequest) -> HttpResponseBase:
    return await _answer(request, lambda actor: {"name": actor.sign_in, "read_only": actor.read_only})


@csrf_exempt
@require_safe
async def brief(request: HttpRequest) -> HttpResponseBase:
    """Answer a teammate's hook. In a folder of no project, `brief` is empty and `for_any_folder` may have rules."""
    folder, server = request.GET.get("folder", "")[: paths.LIMIT], label(request.GET.get("server", ""))

    def write(actor: Actor) -> dict[str, object]:
        hook_recall.get_ready()
        text, records = hook_answers.brief_for_teammate(_as_hook(actor), folder, server)
        for_any_folder = "" if text else hook_answers.for_any_folder()
        return {"brief": _for_teammate(text), "records": records, "for_any_folder": _for_teammate(for_any_folder)}

    return await _answer(request, write)


@csrf_exempt
@require_POST
async def recall(request: HttpRequest) -> HttpResponseBase:
    """Answer a teammate's hook for a prompt, files, a failed command or a subagent."""
    folder = request.GET.get("folder", "")[: paths.LIMIT]

    def write(actor: Actor) -> dict[str, object]:
        said = hook_recall.recall_for_teammate(_as_hook(actor), folder, _parse(request, _OCCASION))
        return said._replace(text=_for_teammate(said.text))._asdict()

    return await _answer(request, write)


@csrf_exempt
@require_POST
async def guards(request: HttpRequest) -> HttpResponseBase:
    """Log the calls that a teammate's guards have stopped, and answer with the guards that their key may see."""

    def write(actor: Actor) -> dict[str, object]:
        if stopped := _parse(request, _STOPS):
            stopped_calls.save(stopped[: stops.MOST_WAITING], sent_by=actor)
        return {"guards": teammates_guards.for_key(actor)}

    return await _answer(request, write)


@csrf_exempt
@require_POST
async def leave(request: HttpRequest) -> HttpResponseBase:
    """End the sessions of a teammate's window that has been closed."""
    admitted = await authentication.admit(request)
    if not isinstance(admitted, authentication.Admitted):
        return admitted
    await asyncio.wrap_future(call_log.flush(ending=http.own_window(request, admitted)))
    return JsonResponse({"ok": True})


def _parse(request: HttpRequest, expected: TypeAdapter[T]) -> T:
    try:
        return expected.validate_json(request.body)
    except ValidationError:  # Its message would quote the prompt.
        raise Refusal("bad_request", "That is not what a hook sends.", "Update FlowState.") from None


def _as_hook(actor: Actor) -> Actor:
    return replace(actor, window=activity.HOOK, tool=activity.HOOK)


def _for_teammate(text: str) -> str:
    return relay_address.without_relay_address(Answer(text)).text


async def _answer(request: HttpRequest, work: Callable[[Actor], dict[str, object]]) -> HttpResponseBase:
    admitted = await authentication.admit(request)
    if not isinstance(admitted, authentication.Admitted):
        return admitted
    actor = http.actor_for(request, admitted, label(request.GET.get("app", "")) or activity.HOOK)

    def run(job: Job[dict[str, object]]) -> dict[str, object]:
        database.prepare()
        return work(actor)

    try:
        return JsonResponse(await Job(run, workers.readers).result(options.CALL_TIMEOUT.get()))
    except (Refusal, Error, TimeoutError) as error:
        if isinstance(error, Refusal) and error.code == "bad_request":
            return JsonResponse(error.as_dict(), status=400)
        return JsonResponse(AWAY.as_dict(), status=503)
