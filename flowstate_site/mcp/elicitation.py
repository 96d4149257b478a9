"""Carrying a dialog to the app and its answer back, in both eras of the protocol."""

import asyncio
import logging
from dataclasses import replace
from typing import Any

import mcp_types as types
from django.utils import timezone
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from flowstate_site.mcp import gate
from flowstate_site.mcp.calls import Answer, Caller
from review import dialogs
from review.dialogs import Question, Response

logger = logging.getLogger(__name__)

Context = ServerRequestContext[Any, Any]

KEY = "decision"
MOST_QUESTIONS = 20
MOST_ROUNDS = 8
"""The limit where each question is a new request. The SDK's client gives up after ten."""


async def call(
    context: Context, caller: Caller, params: types.CallToolRequestParams
) -> Answer | types.InputRequiredResult:
    """Run a tool call, with any dialogs that it leads to."""
    name, arguments = params.name, params.arguments or {}
    by_rounds = context.protocol_version in MODERN_PROTOCOL_VERSIONS
    if _has_forms(context) and (by_rounds or context.session.can_send_request):
        caller = replace(caller, most_questions=MOST_ROUNDS if by_rounds else MOST_QUESTIONS)

    answer = await gate.call(caller, name, arguments, _response_in(params))
    while question := answer.question:
        if by_rounds:
            form = types.ElicitRequestFormParams(message=question.message, requested_schema=question.schema)
            requests: types.InputRequests = {KEY: types.ElicitRequest(params=form)}
            return types.InputRequiredResult(input_requests=requests, request_state=question.code)
        answer = await gate.call(caller, name, arguments, await _ask(context, question))
    return answer


def _has_forms(context: Context) -> bool:
    """Return whether the client has declared forms, which the SDK does not check. Naming no mode means forms."""
    capabilities = context.session.client_capabilities
    declared = capabilities.elicitation if capabilities else None
    return declared is not None and (declared.form is not None or declared.url is None)


def _response_in(params: types.CallToolRequestParams) -> Response | None:
    if not params.request_state and not params.input_responses:
        return None
    result = (params.input_responses or {}).get(KEY)
    code = params.request_state or ""
    if isinstance(result, types.ElicitResult):
        return Response(code, result.action, result.content or {})
    return Response(code, "")


async def _ask(context: Context, question: Question) -> Response:
    sent_at = timezone.now()
    try:
        async with asyncio.timeout(dialogs.WAIT.total_seconds()):
            result = await context.session.elicit_form(question.message, question.schema, context.request_id)
    except (TimeoutError, MCPError, ValidationError) as error:
        logger.info("A dialog got no answer: %s.", type(error).__name__)
        return Response(question.code, "", sent_at=sent_at)
    return Response(question.code, result.action, result.content or {}, sent_at)
