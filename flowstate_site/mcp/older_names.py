"""The tool names of FlowState 2.0, as translations onto today's actions. They are callable, and listed nowhere."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import arguments
from flowstate_site.mcp.calls import spell

Arguments = dict[str, object]


@dataclass(frozen=True)
class Now:
    tool: str
    fixed: Mapping[str, object] = field(default_factory=dict)
    renamed: Mapping[str, str | None] = field(default_factory=dict)
    """None for one that only shaped the older answer."""
    defaults: Mapping[str, object] = field(default_factory=dict)
    also: Callable[[Arguments], Arguments] = dict
    in_details: Mapping[str, str] = field(default_factory=dict)
    """Arguments that a record no longer has a field for, each with the label under which its details keep it."""

    @property
    def own_arguments(self) -> set[str]:
        return {*self.renamed, *self.in_details}


def _action(tool: str, action: str, **renamed: str) -> Now:
    return Now(tool, {"action": action}, renamed)


def _same(tool: str) -> Now:
    return Now(tool)


def _actions(tool: str, **today: str) -> dict[str, Now]:
    return {older: _action(tool, action) for older, action in today.items()}


def _folded(given: Arguments, labels: Mapping[str, str]) -> Arguments:
    if not labels:
        return given
    said = {name: value for name in labels if not arguments.is_blank(value := given.get(name))}
    lines = [f"{labels[name]}: {_as_text(value)}" for name, value in said.items()]
    details = [] if arguments.is_blank(given.get("details")) else [_as_text(given["details"])]
    rest = {name: value for name, value in given.items() if name not in labels}
    return rest | {"details": "\n".join(details + lines)}


def _twice(name: str, other: str) -> Refusal:
    message = f"`{name}` and `{other}` fill the same field here, so one would be lost. Nothing was saved."
    return Refusal("bad_request", message, f"Leave `{name}` out.", field=name)


def _as_text(value: object) -> str:
    return "; ".join(map(str, value)) if isinstance(value, list) else str(value)


def _conversation(given: Arguments) -> Arguments:
    decisions = [each for each in arguments.as_list(given.pop("key_decisions", [])) if not arguments.is_blank(each)]
    if "summary" in given:  # The older tool offered it for `end`.
        raise _twice("summary", "key_decisions" if decisions else "user_prompt_summary")
    given["kind"] = "decision" if decisions else "learning"
    given["summary"] = decisions.pop(0) if decisions else given.pop("user_prompt_summary", None)
    if arguments.is_blank(given.get("details")):
        given["details"] = given.pop("user_prompt_summary", None)
    return given | {"key_decisions": decisions}


NAMES: dict[str, Now | dict[str, Now]] = {
    "list_projects": _action("manage_projects", "list"),
    "create_project": _action("manage_projects", "create"),
    "update_project": _action("manage_projects", "update"),
    "get_context": Now("start_here", {"size": "deep"}, {"lean": None, "hours": None}),
    "create_component": _action("manage_projects", "add_component"),
    "list_components": _action("manage_projects", "list_components"),
    "update_component": _action("manage_projects", "update_component"),
    "log_learning": Now(
        "log_work", {"kind": "learning"}, {"insight": "summary", "context": "details"}, in_details={"source": "From"}
    ),
    "get_learnings": Now("search", {"content_types": ["learning"]}, {"compact": None}, {"limit": 50}),
    "log_change": Now(
        "log_work",
        {"kind": "change"},
        {"field_name": "summary", "reason": "details"},
        in_details={"old_value": "Was", "new_value": "Now", "change_type": "Type"},
    ),
    "get_recent_changes": Now(
        "search",
        {"content_types": ["change"]},
        {"hours": "since_hours", "compact": None},
        {"since_hours": 24, "limit": 50},
    ),
    "ask": Now("search", {"answer": True}, {"question": "query"}),
    "problem": {
        "log": Now(
            "log_work", {"kind": "problem"}, {"title": "summary", "description": "details", "severity": "priority"}
        ),
        **_actions("manage_problems", list="list", solve="solve", get_tree="tree"),
    },
    "attempt": _actions("manage_problems", log="add_attempt", outcome="end_attempt"),
    "todo": _same("manage_todos"),
    "review_list": _action("manage_review", "list"),
    "review_approve": _action("manage_review", "approve"),
    "review_reject": _action("manage_review", "reject"),
    "review_mode": _actions("manage_review", get="get_mode", set="set_mode"),
    "link": _same("manage_links"),
    "rules": _same("manage_rules"),
    "handoff": _same("manage_handoffs"),
    "history": _same("manage_history"),
    "cleanup_suggest": _action("manage_memory", "cleanup"),
    "import_memory": _action("manage_memory", "import", source="origin"),
    "verify": _actions("manage_memory", stale="stale", mark="mark_checked", source="set_source"),
    "session": {
        **_actions("manage_sessions", current="current", start="start", end="end"),
        **_actions("manage_sessions", list_sessions="list", list_conversations="conversations"),
        "log_conversation": Now(
            "log_work",
            {},
            {"assistant_response_summary": "details", "session_id": None},
            also=_conversation,
            in_details={"key_decisions": "Also decided", "user_prompt_summary": "Asked", "tokens_used": "Tokens"},
        ),
    },
    "file": _same("manage_files"),
    "git": _same("manage_data_git"),
    "variable": _same("manage_variables"),
    "method": _same("manage_methods"),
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


def meanings(name: str) -> list[Now]:
    """What an older name may stand for. Nothing for any other name."""
    entry = NAMES.get(name, {})
    return list(entry.values()) if isinstance(entry, dict) else [entry]


def translate(name: str, given: Mapping[str, object]) -> tuple[str, Mapping[str, object], tuple[str, ...]]:
    """Today's tool and arguments, and for an older name the line that tells the model of them."""
    now = NAMES.get(name)
    if now is None:
        return name, given, ()
    if isinstance(now, dict):
        action = str(given.get("action")).strip().lower()
        if action not in now:
            raise Refusal("bad_action", f"`action` must be one of {', '.join(now)}.", "Correct it.", field="action")
        now, given = now[action], {key: value for key, value in given.items() if key != "action"}
    filled = {key: value for key, value in given.items() if not arguments.is_blank(value)}
    for older, today in now.renamed.items():
        if today in filled and older in filled and filled[today] != filled[older]:
            raise _twice(str(today), older)
    renamed = {today: value for key, value in filled.items() if (today := now.renamed.get(key, key))}
    translated = _folded(now.also({**now.defaults, **renamed}), now.in_details) | dict(now.fixed)
    action = str(translated.get("action", ""))
    shown = dict(now.fixed) or ({"action": action} if action.isidentifier() and len(action) < 30 else {})
    call = spell(now.tool, **shown)[:-1] + (", ...)" if shown else "...)")
    return now.tool, translated, (f"`{name}` is an older name. The call is now {call}.",)
