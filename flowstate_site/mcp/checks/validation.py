"""The checks on a call that need no database, so that their refusals come at once."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import flowstate2, popups
from flowstate_site.mcp.calls import Call, Caller
from flowstate_site.mcp.catalogue import TOOLS
from flowstate_site.mcp.checks import id_kinds, stray_markup, unused_arguments
from flowstate_site.mcp.registry import MODEL, WINDOW, Action, Effect, Profile, Tool
from identity.actor import Actor, label
from memory.models import Project
from memory.text import secrets
from memory.text.limits import one_line
from review.dialogs import Response


@dataclass(frozen=True)
class Request:
    call: Call
    action: Action
    values: dict[str, Any]
    ignored: list[str]
    """Arguments that held something and that the action does not take."""


def check_markup(name: str, raw: Mapping[str, object]) -> None:
    """Check the call as it was sent, before all else: whatever else is wrong with it may only follow from this."""
    translations = flowstate2.translations(name)
    tool_names = {name, *(rule.tool for rule in translations)} & TOOLS.keys()
    actions = [action for tool in tool_names for action in TOOLS[tool].actions.values()]
    parameters = [parameter for action in actions for parameter in action.parameters.values()]
    older = {argument for rule in translations for argument in (*rule.renamed, *rule.in_details)}
    names = {parameter.name for parameter in parameters} | {*unused_arguments.READ_BY_THE_GATE}
    texts = {parameter.name for parameter in parameters if parameter.is_text or parameter.type is Project}
    stray_markup.check(raw, names | older, texts | older)


def parse(caller: Caller, name: str, raw: Mapping[str, object], *, is_older_name: bool) -> Request:
    tool = _tool(caller, name)
    action = _action(tool, raw)
    meant = unused_arguments.meant(tool, raw) if action.writes else frozenset()
    ignored = unused_arguments.check(tool, action, raw, meant, is_older_name=is_older_name)
    values = _convert(action, {**raw, "project": flowstate2.project_argument(raw)})
    model = MODEL.read(raw.get("model")) or ""
    handle = WINDOW.read(raw.get("window")) or ""

    actor = _actor(caller, f"{tool.name}.{action.name}".rstrip("."), model, handle)
    if action.writes:
        actor.check_may_write()
        _check_for_secrets(action, values, actor.model)

    written = {name: action.parameters[name].write(value) for name, value in values.items()}
    if action.name:
        written = {"action": action.name, **written}
    call = Call(
        actor,
        tool.name,
        written,
        caller.stateless,
        handle,
        caller.most_questions,
        caller.draws_cards,
        meant,
        caller.profile,
    )
    return Request(call, action, values, ignored)


def with_response(request: Request, response: Response) -> Request:
    """Return a request that takes the answer to the call's dialog. The call's own action must not run again."""
    request.call.actor.check_may_write()
    action = Action("", lambda call: popups.answer(call, response), Effect.DESTRUCTIVE, {}, repeatable=True)
    return Request(request.call, action, {}, [])


def _tool(caller: Caller, name: str) -> Tool:
    if name not in TOOLS:
        raise Refusal("unknown_tool", f'There is no tool "{one_line(name[:200], 64)}".', "Use one from tools/list.")
    # A smaller profile only saves context. The specialist tools are the ones that the owner has to switch on.
    if TOOLS[name].profile is Profile.FULL and caller.profile != "full":
        raise Refusal("not_in_profile", f"{name} is switched off.", "The user can set FLOWSTATE_TOOLS=full.")
    return TOOLS[name]


def _action(tool: Tool, raw: Mapping[str, object]) -> Action:
    if tool.selector is None:
        return tool.actions[""]
    action: Action | None = tool.selector.read(raw.get("action"))
    if action is None:
        raise tool.selector.refuse_missing()
    return action


def _convert(action: Action, raw: Mapping[str, object]) -> dict[str, Any]:
    values = {}
    for parameter in action.parameters.values():
        if (value := parameter.read(raw.get(parameter.name))) is not None:
            values[parameter.name] = value
        elif parameter.required and parameter.type is not Project:  # The gate itself refuses a missing project.
            raise parameter.refuse_missing()
    id_kinds.check(action.parameters, raw, values)
    return values


def _check_for_secrets(action: Action, values: dict[str, Any], model: str) -> None:
    stored = {name: value for name, value in values.items() if not action.parameters[name].arg.may_hold_secrets}
    for field, value in {**stored, "model": model}.items():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str):
                secrets.check(field, text)
    secrets.check_together(stored)


def _actor(caller: Caller, tool: str, model: str, handle: str) -> Actor:
    actor = replace(caller.actor, tool=tool, model=label(model) or caller.actor.model)
    if not caller.stateless:
        return actor
    # The credential is hashed into the window id, so a handle is no use to anyone else who reads it.
    parts = (actor.identified_by, actor.sign_in, actor.app, actor.machine, handle.strip())
    return replace(actor, window=hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32])
