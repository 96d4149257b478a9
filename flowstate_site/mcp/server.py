"""The MCP server, on the official SDK. It speaks the handshake revisions and the stateless one."""

import json
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import mcp_types as types
from django.db import DatabaseError
from mcp.server import Server, ServerRequestContext
from mcp.server.apps import APP_MIME_TYPE, EXTENSION_ID, client_supports_apps
from mcp.shared.exceptions import MCPError

from flowstate_site import __version__
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import card_pages, catalogue, elicitation, guidance, workers
from flowstate_site.mcp.calls import Caller
from flowstate_site.mcp.registry import Tool
from identity import names
from identity.actor import label
from memory.text.neutral import neutralise
from review import trust

logger = logging.getLogger(__name__)

Context = ServerRequestContext[Any, Any]
Page = types.PaginatedRequestParams | None


def app_name(context: Context) -> str:
    client = context.session.client_params
    name = names.clean_app_name(client.client_info.name) if client else ""
    return name or "unknown app"


def build(identify: Callable[[Context], Caller]) -> Server[Any]:
    """Build the server for one transport. `identify` says who sent a request."""

    async def list_tools(context: Context, params: Page) -> types.ListToolsResult:
        caller = identify(context)
        with_cards = client_supports_apps(context) and await _is_trusted_with_cards(caller)
        tools = catalogue.tools_for(caller.profile, with_cards=with_cards)
        return types.ListToolsResult(tools=[_definition(tool, caller) for tool in tools])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        caller = replace(identify(context), draws_cards=client_supports_apps(context))
        answer = await elicitation.call(context, caller, params)
        if isinstance(answer, types.InputRequiredResult):
            return answer
        # Structured content only for cards: given both, some apps show the model only that, and others only the text.
        content: list[types.ContentBlock] = [types.TextContent(text=text) for text in (answer.text, *answer.notices)]
        return types.CallToolResult(
            content=content, is_error=bool(answer.code), structured_content=answer.structured, _meta=answer.meta
        )

    server = Server(
        "flowstate",
        title="FlowState",
        version=__version__,
        instructions=guidance.INSTRUCTIONS,
        get_tool_input_schema=lambda name: {"type": "object"},  # No argument of ours is mirrored in a header.
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_resource_templates,
        on_read_resource=_read_resource,
    )
    server.middleware.clear()  # The SDK's default is a tracing hook, and FlowState reports to nobody.
    server.extensions[EXTENSION_ID] = {}
    return server


def _definition(tool: Tool, caller: Caller) -> types.Tool:
    full = caller.profile == "full"
    return types.Tool(
        name=tool.name,
        description=tool.description(),
        input_schema=tool.schema(stateless=caller.stateless, full=full),
        annotations=None if tool.for_page_only else types.ToolAnnotations.model_validate(tool.annotations(full=full)),
        _meta=tool.meta(full=full) or None,
    )


async def _is_trusted_with_cards(caller: Caller) -> bool:
    try:
        return await workers.read(lambda: trust.is_trusted(caller.actor, trust.Shows.CARDS), caller.seconds)
    except (Refusal, DatabaseError, TimeoutError):  # The other tools must be listed, to be able to say what is wrong.
        logger.exception("Could not read the card list.")
        return False


async def _list_prompts(context: Context, params: Page) -> types.ListPromptsResult:
    project = types.PromptArgument(name="project", description="The project's name.", required=False)
    prompt = types.Prompt(name=guidance.PROMPT_NAME, description=guidance.PROMPT_ABOUT, arguments=[project])
    return types.ListPromptsResult(prompts=[prompt])


async def _get_prompt(context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if params.name != guidance.PROMPT_NAME:
        raise MCPError(code=types.INVALID_PARAMS, message=f"The only prompt is {guidance.PROMPT_NAME}.")
    project = neutralise(label((params.arguments or {}).get("project", "")))
    text = guidance.start_prompt(json.dumps(project, ensure_ascii=False) if project else "")
    message = types.PromptMessage(role="user", content=types.TextContent(text=text))
    return types.GetPromptResult(description=guidance.PROMPT_ABOUT, messages=[message])


# Several apps list resources whatever a server declares, and show an error if it has no answer.
async def _list_resources(context: Context, params: Page) -> types.ListResourcesResult:
    pages = card_pages.PAGES.items() if client_supports_apps(context) else ()
    listed = [
        types.Resource(uri=uri, name=f"{kind}-card", mime_type=APP_MIME_TYPE, _meta=card_pages.META)
        for uri, kind in pages
    ]
    return types.ListResourcesResult(resources=listed)


async def _list_resource_templates(context: Context, params: Page) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


async def _read_resource(context: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    if params.uri not in card_pages.PAGES:
        raise MCPError(code=types.INVALID_PARAMS, message="Resource not found", data={"uri": params.uri})
    html = card_pages.html(params.uri)
    page = types.TextResourceContents(uri=params.uri, mime_type=APP_MIME_TYPE, text=html, _meta=card_pages.META)
    return types.ReadResourceResult(contents=[page])
