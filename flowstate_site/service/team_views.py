"""What a teammate's computer asks of the server besides MCP."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from django.db import Error
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from flowstate_site.error_pages import AWAY
from flowstate_site.lib import options
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import call_log
from flowstate_site.mcp.calls import Answer
from flowstate_site.mcp.transports import authentication, http
from flowstate_site.mcp.wording import relay_address
from flowstate_site.mcp.workers import Job
from flowstate_site.service import hook_answers
from identity import activity
from identity.actor import Actor, label
from memory.db import database
from memory.git import paths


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
        text = hook_answers.brief_for_teammate(replace(actor, window=activity.HOOK, tool=activity.HOOK), folder, server)
        texts = {"brief": text, "for_any_folder": "" if text else hook_answers.for_any_folder()}
        return {key: relay_address.without_relay_address(Answer(each)).text for key, each in texts.items()}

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


async def _answer(request: HttpRequest, work: Callable[[Actor], dict[str, object]]) -> HttpResponseBase:
    admitted = await authentication.admit(request)
    if not isinstance(admitted, authentication.Admitted):
        return admitted
    actor = http.actor_for(request, admitted, label(request.GET.get("app", "")) or activity.HOOK)

    def run(job: Job[dict[str, object]]) -> dict[str, object]:
        database.prepare()
        return work(actor)

    try:
        return JsonResponse(await Job(run, writes=False).result(options.CALL_TIMEOUT.get()))
    except (Refusal, Error, TimeoutError):
        return JsonResponse(AWAY.as_dict(), status=503)
