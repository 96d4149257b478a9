"""FlowState's own sentences and names, as the owner reads them.

Refusals are worded for apps, which need the names of tools and arguments. Each one reaches a page through `refusal`,
and each name of a row or a field through `plain` or `field`.
"""

import re
from functools import cache

from flowstate_site.lib.refusal import Refusal
from memory.models import journaled_models
from memory.text.counts import noun_for
from review.models import Item

FIELDS = {
    "checked_at": "last check",
    "fresh_at": "last check",
    "source_set_at": "source",
    "source_set_by": "source",
    "pinned_at": "pin",
    "removed_at": "removal",
    "promoted_at": "promotion",
    "picked_up_at": "pick-up",
    "picked_up_by": "pick-up",
    "picked_up_in": "pick-up",
    "decided_at": "time of the answer",
    "decided_by": "answer",
    "expires_at": "end",
    "replaced_by": "replacement",
    "where_i_was": "where it stopped",
    "user_request": "your words, as quoted",
    "is_enabled": "switched on",
    "with_bodies": "with whole messages",
    "sha256": "checksum",
    "block_commands": "blocked commands",
    "block_paths": "blocked paths",
}
"""The fields whose names say little. Any other reads well with spaces in it."""

WITH_YOUR_OWN_SIGN_IN = "Do it on FlowState's computer, signed in with your own link."
NEXT_STEPS = {
    "already_replaced": "Open the newer one, and replace that instead.",
    "already_resolved": "There is nothing left to decide.",
    "ambiguous": "Choose one of them.",
    "bad_request": "Correct it, and try again.",
    "blocker_required": "Choose a todo or a problem.",
    "claim_expired": "Claim it again.",
    "component_not_found": "If it was deleted, restore it on its own page.",
    "delete_unsupported": "Remove it on its project's overview.",
    "folder_taken": "Use that project, or choose another folder.",
    "flowstate_unavailable": "`flowstate doctor` says what to do.",
    "invalid_item_id": "The inbox lists what waits.",
    "keep_required": "Choose which to keep.",
    "link_not_found": "If it was deleted, restore it on its own page.",
    "not_allowed_remotely": WITH_YOUR_OWN_SIGN_IN,
    "phone_only": WITH_YOUR_OWN_SIGN_IN,
    "project_not_found": "Choose one of your projects, or create it first.",
    "project_required": "Choose one of your projects, or create it first.",
    "read_only_client": WITH_YOUR_OWN_SIGN_IN,
    "record_not_found": "If it was deleted, restore it on its own page.",
    "restore_conflict": "Restore the whole backup, or restore it to a new file and import that.",
    "rules_full": "Remove one first.",
    "todo_closed": "Reopen it first.",
    "too_long": "Shorten it.",
    "user_approved": WITH_YOUR_OWN_SIGN_IN,
    "user_only": WITH_YOUR_OWN_SIGN_IN,
}
"""What the owner can do about a refusal whose own next step is only for an app, by the refusal's code."""

ABOUT_RIGHTS = ("user_only", "user_approved", "already_resolved")
"""The causes of these speak of "the user". In any other, those words can only be part of somebody's name."""

_FOR_AN_APP = re.compile(
    r"""
    \b(?i:the\ user|only\ they|they\ can|(ask|tell|for)\ them|they\ ask)\b  # It speaks of the owner to another.
    | \b(calls?|action|with\ (an\ )?update|the\ queue|Give\ a)
    | (?<![\w./-])[a-z]+(_[a-z]+)+(?![\w/-]) | \b\w+\(\w+= | `[a-z]+`(?!\ extra)  # A tool or an argument.
    """,
    re.X,
)
_QUOTED = r'\w+://\S+|"[^"]*"|“[^”]*”|`[^`]*[^`\w][^`]*`'
_NAME = re.compile(r"`(?P<argument>\w+)`|" + _QUOTED + r"|(?<![\w./\\-])(?P<name>\w+)(?![\w/\\-]|\.\w)(?P<id> #\d)?")


def refusal(refused: Refusal) -> str:
    """Return why something was not done, and what the owner can do about it."""
    if refused.for_owner:
        return plain(refused.for_owner)
    step = NEXT_STEPS.get(refused.code, "") if _FOR_AN_APP.search(refused.next_step) else refused.next_step
    return f"{cause(refused)} {step}".strip()


def cause(refused: Refusal) -> str:
    """Return only why something was not done."""
    message = re.sub(r"\bby the user\b", "by you", refused.message)
    if refused.code in ABOUT_RIGHTS:
        message = re.sub(r"\b([Tt]he) user\b", r"\1 owner", message)
    return plain(message)


def plain(text: str) -> str:
    """Put the names of rows, fields and arguments in a sentence of ours into words. What it quotes stays as it is."""
    return _NAME.sub(_in_words, text).replace("as the user's words.", "as your own words.")


def field(name: str) -> str:
    name = name.removesuffix("_id")
    return FIELDS.get(name) or name.removeprefix("is_").replace("_", " ")


def noun(record_type: str) -> str:
    return "inbox item" if record_type == Item.type_name() else noun_for(record_type)


def _in_words(match: re.Match[str]) -> str:
    if match["argument"]:
        return f"“{field(match['argument']).capitalize()}”"
    name = match["name"]
    if name and match["id"] and name.removesuffix("s") in _types():
        return noun(name.removesuffix("s")) + match["id"]
    if name and "_" in name and name in _stored_names():
        return (noun(name) if name in _types() else field(name)) + (match["id"] or "")
    return match[0]


@cache
def _types() -> set[str]:
    return {model.type_name() for model in journaled_models()}


@cache
def _stored_names() -> set[str]:
    """Return the names of all types and fields, and the values that a field chooses from."""
    columns = [column for model in journaled_models() for column in model._meta.concrete_fields]
    choices = {str(value) for column in columns for value, _ in column.flatchoices}
    return {*_types(), *(column.name for column in columns), *choices}
