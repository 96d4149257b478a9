"""The reference page of the error codes. Those that an argument declares are read from the tools."""

from collections import defaultdict

from flowstate_site.mcp.catalogue import TOOLS

INTRODUCTION = """\
# Error codes

Written by `python3 manage.py reference errors > docs/errors.md`.

A [refusal](calls.md#a-refusal) has one of these codes in `error`, and a code never changes its meaning. Its `message`
names the exact cause, and `next` says what to do."""

ARGUMENTS = {
    "bad_request": "An argument is wrong in a way that has no code of its own. `field` names it.",
    "bad_action": "The tool has no such action.",
    "bad_type": "An argument has the wrong type, or names a type of record that it cannot take.",
    "bad_kind": "`kind` is missing, or is no kind of record.",
    "bad_url bad_time bad_evidence bad_record": "The URL, time, evidence or record is not in a form that is accepted.",
    "url_required blocker_required item_id_required keep_required kinds_required": "The action needs that argument.",
    "too_long": "A text, a list or the request is past its `limit`. Nothing is ever cut to fit.",
    "too_large": "An import or a file is past its [limit](limits.md).",
    "rule_too_long rules_full pins_full too_much_evidence": "That [limit](limits.md) has been reached.",
    "secret_detected": "The text in `field` looks like a [secret](security.md#secrets).",
    "unknown_format": "There is nothing in it that FlowState can [import](importing.md).",
    "unknown_tool not_in_profile": "There is no such tool, or it is not in this app's set of tools.",
}
"""The meaning of each code. Codes that share one are parted by spaces."""

SECTIONS = {
    "Projects and records": {
        "project_required project_not_found": "No project was named, or an unknown one. `candidates` has likely names.",
        "project_mismatch": "That id belongs to another project.",
        "ambiguous": "The value fits two things, such as one project's name and another's number.",
        "name_taken": "A project, component or sign-in has that name already, or one that looks like it.",
        "folder_taken": "The folder belongs to another project, or tying it would escape another's hard rules.",
        "record_not_found component_not_found link_not_found session_missing": "Nothing has that id or name.",
        "already_replaced": "The decision has been replaced already, by the one in `replaced_by`.",
        "self_link cycle same_record": "Something would wait for, replace or dispute itself.",
        "todo_closed": "The todo is done or cancelled.",
        "claimed_by_other not_your_claim": "Another window has claimed the todo. `holder` names it.",
        "not_claimed claim_expired": "There is no claim to renew.",
        "ids_changed": "The memory has [joined others](sync.md) since this chat's brief. Call `start_here` again.",
    },
    "Deleting and undoing": {
        "nothing_to_undo": "That change is unknown, or has been undone already.",
        "changed_since": "It has been changed or deleted since.",
        "not_your_record": "It is another app's work, or another window's claim or session.",
        "user_approved": "It was the owner's own change or decision, so an app cannot take it back.",
        "delete_needs_approval": "The undo would delete again what an undo brought back. Use a delete.",
        "still_referenced": "The undo would remove a record that a link, attempt, handoff or claim refers to.",
        "parent_missing": "What it belonged to is deleted too, and has to come back first.",
        "restore_conflict": "It cannot come back: something newer has its name or place, or it would close a cycle.",
        "erased": "It has been erased for good.",
        "delete_unsupported": "A hard rule, or the project Everywhere, cannot be deleted.",
        "safety_copy_failed": "The copy that must come first could not be made, so nothing was changed.",
    },
    "Review": {
        "user_only": "Only the owner may do that, and not by this route.",
        "phone_only": "An app that comes through the [relay](relay.md) may not decide that in the chat.",
        "own_item": "The app queued the item itself, and `user_request` does little but repeat the item's words.",
        "invalid_item_id not_in_summary": "There is no such item or group, or the summary does not list that record.",
        "already_decided already_resolved": "The item, or the conflict, no longer waits.",
        "changed_since_request request_outdated": "What the item is about has changed since it was queued.",
        "stale_approval": "The item has changed since it was shown, or the dialog's answer is not a fresh one.",
        "not_a_card_tap": "A card's tool was called without a valid code. `expired` says whether the code ran out.",
        "confirm_name_required confirm_name_mismatch": "To approve a project's delete, type its exact name.",
    },
    "Signing in": {
        "paused_by_user": "The owner has paused this app.",
        "read_only_client not_allowed_remotely": "This key or token may not do that.",
        "unauthorized": "HTTP 401. The key or token is missing, wrong or revoked.",
        "bad_origin bad_host": "HTTP 403 and 421. The request's `Origin` or `Host` is another site's.",
        "token_exposed": "HTTP 403. A token for the internet came unencrypted from another computer.",
        "not_found": "HTTP 404. This port does not serve that path.",
        "rate_limited": "HTTP 429. Wait for as long as `Retry-After` says.",
        "wrong_passphrase locked_out": "The passphrase is wrong, or has been guessed at too often.",
        "too_many_clients": "Too many apps are signed in by OAuth. Revoke one.",
        "invalid_redirect_uri invalid_client_metadata": "The app's OAuth registration is not [accepted](remote.md).",
        "phone_approvals_unavailable": "Review by phone is switched off, or FlowState has no public address.",
        "bad_pairing_code": "The phone's code has been used, or is too old.",
    },
    "Faults": {
        "flowstate_timeout": "The call reached its time limit. Nothing was saved, and nothing will be.",
        "still_saving": "The call reached its time limit while saving. The window's next answer says how it ended.",
        "flowstate_unavailable": "The database cannot be used, or the service died or froze during the call.",
        "tool_failed": "There was a fault, or the disk is full. Nothing was saved.",
        "chats_unavailable": "The file of chats is damaged or too new. Briefs and searches go on without it.",
    },
    "Only at the terminal": {
        "backup_failed bad_backup erase_unfinished": "A [backup](backups.md), restore or erasure could not be done.",
        "wrong_recovery_code newer_copy not_private github_unavailable git_failed": (
            "The off-site copy, or data-git, could not be pushed or fetched."
        ),
        "credential_unavailable": "The credential store is locked, or has lost the token or the off-site key.",
        "sync_off sync_failed sync_paused sync_stopped wrong_sync_code": "See [Sync](sync.md#if-it-stops).",
        "relay_not_enrolled relay_unavailable relay_refused waitlisted certificate_failed": "See [Relay](relay.md).",
        "update_refused update_failed": "Nothing was changed, or the old version is back.",
        "model_unavailable": "The model for search by meaning cannot be loaded, or a kick-off finds no `claude`.",
        "model_failed bad_state_file": "A [kick-off](kick-off.md) got no answer, or cannot read its own file.",
        "nothing_to_do": "The feature is switched off, or there is nothing to clear.",
    },
}


def page() -> str:
    parts = [INTRODUCTION]
    for heading, meanings in {"Arguments": ARGUMENTS | _declared_by_arguments(), **SECTIONS}.items():
        rows = [f"| {_in_code(codes.split(), ', ')} | {meaning} |" for codes, meaning in meanings.items()]
        parts += [f"## {heading}", "\n".join(["| Code | Meaning |", "|---|---|", *rows])]
    return "\n\n".join(parts)


def _declared_by_arguments() -> dict[str, str]:
    """Return the meaning of each code that an argument declares, unless one is written out above."""
    explained = {code for meanings in (ARGUMENTS, *SECTIONS.values()) for codes in meanings for code in codes.split()}
    names: dict[tuple[str, str], set[str]] = defaultdict(set)
    for tool in TOOLS.values():
        for action in tool.actions.values():
            for name, parameter in action.parameters.items():
                names[parameter.arg.missing, "is missing"].add(name)
                names[parameter.arg.invalid, "has a value that it cannot take"].add(name)
    return {
        code: f"{_in_code(sorted(names[code, fault]), ' or ')} {fault}."
        for code, fault in sorted(names)
        if code not in explained
    }


def _in_code(words: list[str], between: str) -> str:
    return between.join(f"`{word}`" for word in words)
