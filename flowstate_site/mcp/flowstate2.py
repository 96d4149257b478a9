"""What this door keeps only for users of FlowState 2.0 to 2.4, whose skills, prompts and scripts name it.

The tool names of 2.0 are translated onto today's actions. They can be called, and are listed nowhere. The filters that
`get_learnings` and `get_recent_changes` pass on are declared by `search`, as unlisted arguments.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import arguments
from flowstate_site.mcp.calls import format_call
from review.imports.flowstate2 import discovery

Arguments = dict[str, object]

PROJECT_ALIASES = ("project_id", "project_name")


@dataclass(frozen=True)
class Translation:
    """How a call by a tool name of FlowState 2 becomes a call of today's `tool`."""

    tool: str
    fixed: Mapping[str, object] = field(default_factory=dict)
    renamed: Mapping[str, str | None] = field(default_factory=dict)
    """Today's name for each argument. One that only shaped FlowState 2's answer has None, and is dropped."""
    defaults: Mapping[str, object] = field(default_factory=dict)
    rewrite: Callable[[Arguments], Arguments] | None = None
    in_details: Mapping[str, str] = field(default_factory=dict)
    """Arguments that a record no longer has a field for, each with the label under which its details keep it."""


def _action(tool: str, action: str, **renamed: str) -> Translation:
    return Translation(tool, {"action": action}, renamed)


def _actions(tool: str, **today: str) -> dict[str, Translation]:
    return {older: _action(tool, action) for older, action in today.items()}


def _fold_into_details(given: Arguments, labels: Mapping[str, str]) -> Arguments:
    lines = [] if arguments.is_blank(given.get("details")) else [_as_text(given["details"])]
    for name, label in labels.items():
        if not arguments.is_blank(given.get(name)):
            lines.append(f"{label}: {_as_text(given[name])}")
    rest = {name: value for name, value in given.items() if name not in labels}
    return rest | {"details": "\n".join(lines)}


def _same_field_twice(name: str, other: str) -> Refusal:
    message = f"`{name}` and `{other}` fill the same field here, so one would be lost. Nothing was saved."
    return Refusal("bad_request", message, f"Leave `{name}` out.", field=name)


def _as_text(value: object) -> str:
    return "; ".join(map(str, value)) if isinstance(value, list) else str(value)


def _conversation_as_record(given: Arguments) -> Arguments:
    decisions = [text for text in arguments.as_list(given.pop("key_decisions", [])) if not arguments.is_blank(text)]
    if "summary" in given:  # FlowState 2's tool offered a summary for `end`.
        raise _same_field_twice("summary", "key_decisions" if decisions else "user_prompt_summary")
    given["kind"] = "decision" if decisions else "learning"
    given["summary"] = decisions.pop(0) if decisions else given.pop("user_prompt_summary", None)
    if arguments.is_blank(given.get("details")):
        given["details"] = given.pop("user_prompt_summary", None)
    return given | {"key_decisions": decisions}


NAMES: dict[str, Translation | dict[str, Translation]] = {
    "list_projects": _action("manage_projects", "list"),
    "create_project": _action("manage_projects", "create"),
    "update_project": _action("manage_projects", "update"),
    "get_context": Translation("start_here", {"size": "deep"}, {"lean": None, "hours": None}),
    "create_component": _action("manage_projects", "add_component"),
    "list_components": _action("manage_projects", "list_components"),
    "update_component": _action("manage_projects", "update_component"),
    "log_learning": Translation(
        "log_work", {"kind": "learning"}, {"insight": "summary", "context": "details"}, in_details={"source": "From"}
    ),
    "get_learnings": Translation("search", {"content_types": ["learning"]}, {"compact": None}, {"limit": 50}),
    "log_change": Translation(
        "log_work",
        {"kind": "change"},
        {"field_name": "summary", "reason": "details"},
        in_details={"old_value": "Was", "new_value": "Now", "change_type": "Type"},
    ),
    "get_recent_changes": Translation(
        "search",
        {"content_types": ["change"]},
        {"hours": "since_hours", "compact": None},
        {"since_hours": 24, "limit": 50},
    ),
    "ask": Translation("search", {"answer": True}, {"question": "query"}),
    "problem": {
        "log": Translation(
            "log_work", {"kind": "problem"}, {"title": "summary", "description": "details", "severity": "priority"}
        ),
        **_actions("manage_problems", list="list", solve="solve", get_tree="tree"),
    },
    "attempt": _actions("manage_problems", log="add_attempt", outcome="end_attempt"),
    "todo": Translation("manage_todos"),
    "review_list": _action("manage_review", "list"),
    "review_approve": _action("manage_review", "approve"),
    "review_reject": _action("manage_review", "reject"),
    "review_mode": _actions("manage_review", get="get_mode", set="set_mode"),
    "link": Translation("manage_links"),
    "rules": Translation("manage_rules"),
    "handoff": Translation("manage_handoffs"),
    "history": Translation("manage_history"),
    "cleanup_suggest": _action("manage_memory", "cleanup"),
    "import_memory": _action("manage_memory", "import", source="origin"),
    "verify": _actions("manage_memory", stale="stale", mark="mark_checked", source="set_source"),
    "session": {
        **_actions("manage_sessions", current="current", start="start", end="end"),
        **_actions("manage_sessions", list_sessions="list", list_conversations="conversations"),
        "log_conversation": Translation(
            "log_work",
            {},
            {"assistant_response_summary": "details", "session_id": None},
            rewrite=_conversation_as_record,
            in_details={"key_decisions": "Also decided", "user_prompt_summary": "Asked", "tokens_used": "Tokens"},
        ),
    },
    "file": Translation("manage_files"),
    "git": Translation("manage_data_git"),
    "variable": Translation("manage_variables"),
    "method": Translation("manage_methods"),
    "self_improve": _actions(
        "manage_skills",
        learn_skill="learn",
        get_skills="list",
        confirm_skill="confirm",
        get_metrics="list_metrics",
        save_state="save_state",
        get_state="get_state",
        log_metric="log_metric",
    ),
}


def translations(name: str) -> list[Translation]:
    """Return all that a tool name of FlowState 2 may stand for, and nothing for any other name."""
    entry = NAMES.get(name, {})
    return list(entry.values()) if isinstance(entry, dict) else [entry]


def translate(name: str, given: Mapping[str, object]) -> tuple[str, Arguments, str]:
    """Return today's tool and arguments for a call by FlowState 2's name, and a line that tells the model of them."""
    sent = {key: value for key, value in given.items() if not arguments.is_blank(value)}
    rule = NAMES[name]
    if isinstance(rule, dict):
        action = str(sent.pop("action", "")).strip().lower()
        if action not in rule:
            raise Refusal("bad_action", f"`action` must be one of {', '.join(rule)}.", "Correct it.", field="action")
        rule = rule[action]

    translated = dict(rule.defaults)
    for key, value in sent.items():
        if today := rule.renamed.get(key, key):
            if today != key and today in sent and sent[today] != value:
                raise _same_field_twice(today, key)
            translated[today] = value
    if rule.rewrite:
        translated = rule.rewrite(translated)
    if rule.in_details:
        translated = _fold_into_details(translated, rule.in_details)
    translated.update(rule.fixed)

    shown = rule.fixed
    action = str(translated.get("action", ""))
    if not shown and action.isidentifier() and len(action) < 30:
        shown = {"action": action}
    call = format_call(rule.tool, **shown).removesuffix(")") + (", ...)" if shown else "...)")
    return rule.tool, translated, f"`{name}` is an older name. The call is now {call}."


def project_argument(raw: Mapping[str, object]) -> object:
    """Return what a call gives as its project, under today's argument name or one of FlowState 2's."""
    return next((raw[name] for name in ("project", *PROJECT_ALIASES) if not arguments.is_filler(raw.get(name))), None)


def import_advice() -> list[str]:
    """Return the lines for a brief without projects, if this computer has a FlowState 2 database to import."""
    offer = discovery.offer()
    return [offer, "Tell the user, and ask before you create a project."] if offer else []
