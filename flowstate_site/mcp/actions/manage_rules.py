from collections.abc import Sequence
from typing import Annotated

from flowstate_site.mcp.actions.common import UserRequest
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Tool
from flowstate_site.mcp.wording import answers, review_rows, rows
from memory.guards import patterns
from memory.guards.guard import MOST_PATTERNS, Guard
from memory.models import Project, Rule
from memory.recall import lookup
from memory.text import limits
from review import intake
from review.queue import Queued

RULE = Arg(f"Up to {limits.RULE} characters.", limit=limits.RULE, missing="rule_required", too_long="rule_too_long")

manage_rules = Tool("manage_rules", "Hard rules", "Hard rules: what no AI may ever do.")


def _patterns(about: str) -> Arg:
    notes = f"A rule can block {MOST_PATTERNS} commands and paths together."
    return Arg(about, notes=notes, limit=patterns.LONGEST, most_items=MOST_PATTERNS)


@manage_rules.action("list", effect=Effect.READ, self_evident=True)
def list_rules(call: Call, project: Project, include_removed: bool = False, offset: int = 0) -> Reply:
    """A project's own rules."""
    chosen = project.rules.all() if include_removed else project.rules.in_force()
    shown = chosen.select_related("author", "removed_by").order_by("pk")[offset : offset + answers.MOST_ROWS]
    page = answers.page(call, [rows.rule(rule) for rule in shown], total=chosen.count(), offset=offset, key="rules")
    used = sum(map(len, project.rules.in_force().values_list("text", flat=True)))
    return Reply({"project": project.name, **page, "characters_used": used, "characters_max": Rule.CHARACTERS})


@manage_rules.action("add", effect=Effect.ADDITIVE)
def add(
    call: Call,
    project: Project,
    rule: Annotated[str, RULE],
    block_commands: Annotated[Sequence[str], _patterns("Commands to stop: git push --force.")] = (),
    block_paths: Annotated[Sequence[str], _patterns("Not to be changed: db/*.sql.")] = (),
) -> Reply:
    """Ask the user for a rule."""
    result = intake.add_rule(project, rule, Guard(tuple(block_commands), tuple(block_paths)), actor=call.actor)
    if isinstance(result, Queued):
        message = "It is not in force until the user approves it."
        return Reply(_asked(result, message), result.receipt)
    return Reply({"rule": rows.rule(result.row), "project_id": project.pk, "note": "It is in force."}, result.receipt)


@manage_rules.action("remove", effect=Effect.ADDITIVE)
def remove(
    call: Call, project: Project, rule_id: Annotated[int, Arg(missing="rule_id_required")], user_request: UserRequest
) -> Reply:
    """Ask the user to remove it."""
    result = intake.remove_rule(lookup.one(Rule, project, rule_id, call.actor), user_request, actor=call.actor)
    if isinstance(result, Queued):
        message = f"R{rule_id} stays in force until the user approves its removal."
        return Reply({**_asked(result, message), "rule_id": rule_id}, result.receipt)
    return Reply({"removed": rule_id, "note": f"R{rule_id} is no longer in force."}, result.receipt)


def _asked(queued: Queued, message: str) -> answers.Row:
    body = {"queued_for_review": queued.item.pk, "project_id": queued.item.project_id, "message": message}
    return body | review_rows.guidance(queued.item)
