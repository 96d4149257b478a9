"""The MCP server, on the official SDK. It speaks the handshake revisions and the stateless one."""

import json
from collections.abc import Callable
from typing import Any

import mcp_types as types
from mcp.server import Server, ServerRequestContext
from mcp.shared.exceptions import MCPError

from flowstate_site import __version__
from flowstate_site.tools import catalogue, elicitation, guidance
from flowstate_site.tools.calls import Caller
from identity.actor import label
from memory.text.neutral import neutralise

Context = ServerRequestContext[Any, Any]
Page = types.PaginatedRequestParams | None


def app_name(context: Context) -> str:
    client = context.session.client_params
    return (label(client.client_info.name) if client else "") or "unknown app"


def build(identify: Callable[[Context], Caller]) -> Server[Any]:
    """A server for one transport. `identify` says who sent a request."""

    async def list_tools(context: Context, params: Page) -> types.ListToolsResult:
        caller = identify(context)
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name,
                    description=tool.description(),
                    input_schema=tool.schema(stateless=caller.stateless),
                    annotations=types.ToolAnnotations.model_validate(tool.annotations()),
                    _meta=tool.meta() or None,
                )
                for tool in catalogue.listed(caller.profile)
            ]
        )

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        answer = await elicitation.call(context, identify(context), params)
        if isinstance(answer, types.InputRequiredResult):
            return answer
        # Text alone: given structured content too, some apps show the model only that, and others only the text.
        content: list[types.ContentBlock] = [types.TextContent(text=text) for text in (answer.text, *answer.notices)]
        return types.CallToolResult(content=content, is_error=bool(answer.code))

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
    return server


async def _list_prompts(context: Context, params: Page) -> types.ListPromptsResult:
    project = types.PromptArgument(name="project", description="The project's name.", required=False)
    prompt = types.Prompt(name=guidance.PROMPT_NAME, description=guidance.PROMPT_ABOUT, arguments=[project])
    return types.ListPromptsResult(prompts=[prompt])


async def _get_prompt(context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if params.name != guidance.PROMPT_NAME:
        raise MCPError(code=types.INVALID_PARAMS, message=f"The only prompt is {guidance.PROMPT_NAME}.")
    project = neutralise(label((params.arguments or {}).get("project", "")))
    text = guidance.start_prompt(project and json.dumps(project, ensure_ascii=False))
    message = types.PromptMessage(role="user", content=types.TextContent(text=text))
    return types.GetPromptResult(description=guidance.PROMPT_ABOUT, messages=[message])


# Several apps list resources whatever a server declares, and show an error if it has no answer.
async def _list_resources(context: Context, params: Page) -> types.ListResourcesResult:
    return types.ListResourcesResult(resources=[])


async def _list_resource_templates(context: Context, params: Page) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


async def _read_resource(context: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    raise MCPError(code=types.INVALID_PARAMS, message="Resource not found", data={"uri": params.uri})
