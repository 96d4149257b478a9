"""An app's request to add or remove a hard rule."""

from collections.abc import Mapping
from typing import Any

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Author
from memory.guards.guard import Guard
from memory.journal import OpenChange
from memory.models import Event, Project, Rule, snapshots
from memory.recall.similarity import wording
from memory.work import guard_gaps, rules
from review import policy
from review.kinds.base import Choice, Fact, Handler, Outcome, filled, register
from review.models import Item, ItemKind

MOST_WAITING = 20
MOST_FROM_ONE = 10


def request_adding(project: Project, text: str, guard: Guard, *, actor: Actor) -> Item:
    """Return an item that asks for the rule, or for more of a guard if the project has that rule."""
    fold = snapshots.digest(ItemKind.RULE, wording(text), *(map(sorted, guard) if guard else ()))
    _check_queue_has_room(project, fold, actor)
    payload = {"block_commands": list(guard.commands), "block_paths": list(guard.paths)} if guard else {}
    return Item(project=project, kind=ItemKind.RULE, summary=text, payload=payload, fold=fold)


def request_removal(rule: Rule, user_request: str) -> Item:
    """Return an item that asks to remove the rule. These need no cap, since at most one waits for each rule."""
    return Item(project=rule.project, kind=ItemKind.RULE, rule=rule, details=user_request, fold=f"lift:{rule.pk}")


@register(ItemKind.RULE, "hard rule", routes=policy.OWNER_ALONE, icon="rule")
class RuleRequest(Handler):
    def editable(self, item: Item) -> tuple[str, ...]:
        if item.rule_id:
            return ()
        return ("summary", "block_commands", "block_paths") if _guard_in(item.payload) else ("summary",)

    def title(self, item: Item) -> str:
        if item.rule:
            return f"Remove hard rule R{item.rule.pk}: {item.rule.text}"
        return f"{'Hard rule with a guard' if _guard_in(item.payload) else 'Add hard rule'}: {item.summary}"

    def title_says_all(self, item: Item) -> bool:
        return not _guard_in(item.payload)

    def loosens(self, item: Item) -> bool:
        return item.rule_id is not None

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        if item.rule:
            stops = [("No longer stops", words) for words in item.rule.guard.in_words()]
            return filled((f"Remove R{item.rule.pk}", item.rule.text), *stops, ("The app says you said", item.details))
        guard = _guard_in(item.payload)
        return [("Rule" if guard else "New rule", item.summary), *(("Would stop", words) for words in guard.in_words())]

    def effect(self, item: Item) -> str:
        if item.rule_id:
            return "Removes the rule: no AI is told to keep it any more."
        whose = "every project" if item.project.is_everywhere else "this project"
        effect = f"Puts it first in the brief of {whose}, as a rule of yours that no AI may break."
        if not _guard_in(item.payload):
            return effect
        if item.is_pending and (existing := rules.existing(item.project, item.summary)):
            effect = f"Adds this guard to your rule R{existing.pk}."
        where = "in all folders" if item.project.is_everywhere else "in this project's folders"
        then = f"Your apps then refuse those calls {where}. Reading a file is never stopped."
        return " ".join([effect, then, *guard_gaps.of(item.project)])

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        if item.rule:
            rules.write_removal(change, item.rule)
            return Outcome(f"R{item.rule.pk} is removed.", item.rule, Event.RULE_REMOVED)
        text = choice.edits.get("summary", item.summary)
        rule = rules.write(
            change, item.project, text, _guard_in({**item.payload, **choice.edits}), author=choice.author(item)
        )
        return Outcome(f"In force as R{rule.pk}.", rule, Event.RULE_ADDED)

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("The rules stay as they are.")


def _guard_in(fields: Mapping[str, Any]) -> Guard:
    return Guard(tuple(fields.get("block_commands", ())), tuple(fields.get("block_paths", ())))


def _check_queue_has_room(project: Project, fold: str, actor: Actor) -> None:
    waiting = list(project.review_items.pending().filter(kind=ItemKind.RULE, rule=None).select_related("author"))
    if any(other.fold == fold for other in waiting):
        return
    caller = Author.objects.for_actor(actor)
    own = sum(other.author.may_be(caller) for other in waiting)
    if own >= MOST_FROM_ONE or len(waiting) >= MOST_WAITING:
        whose = f"{own} of your rules" if own >= MOST_FROM_ONE else f"{len(waiting)} rules"
        raise Refusal("rules_full", f"{whose} already wait for the user.", "Ask for no more until those are decided.")
