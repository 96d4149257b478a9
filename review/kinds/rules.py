"""An app's request to add or remove a hard rule."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Author
from memory.journal import OpenChange
from memory.models import Event, Project, Rule, snapshots
from memory.recall.similarity import wording
from memory.work import rules
from review import policy
from review.kinds.base import Choice, Fact, Handler, Outcome, filled, register
from review.models import Item, ItemKind

MOST_WAITING = 20
MOST_FROM_ONE = 10


def request_adding(project: Project, text: str, *, actor: Actor) -> Item:
    rules.check_room(project, text)
    fold = snapshots.digest(ItemKind.RULE, wording(text))
    _check_queue_has_room(project, fold, actor)
    return Item(project=project, kind=ItemKind.RULE, summary=text, fold=fold)


def request_removal(rule: Rule, user_request: str) -> Item:
    """Return an item that asks to lift the rule. These need no cap, since at most one waits for each rule."""
    return Item(project=rule.project, kind=ItemKind.RULE, rule=rule, details=user_request, fold=f"lift:{rule.pk}")


@register(ItemKind.RULE, "hard rule", routes=policy.OWNER_ALONE, icon="rule")
class RuleRequest(Handler):
    def editable(self, item: Item) -> tuple[str, ...]:
        return () if item.rule_id else ("summary",)

    def title(self, item: Item) -> str:
        return f"Remove hard rule R{item.rule.pk}: {item.rule.text}" if item.rule else f"Add hard rule: {item.summary}"

    def loosens(self, item: Item) -> bool:
        return item.rule_id is not None

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        if item.rule:
            return filled((f"Remove R{item.rule.pk}", item.rule.text), ("The app says you said", item.details))
        return [("New rule", item.summary)]

    def effect(self, item: Item) -> str:
        if item.rule_id:
            return "Lifts the rule: no AI is told to keep it any more."
        whose = "every project" if item.project.is_everywhere else "this project"
        return f"Puts it first in the brief of {whose}, as a rule of yours that no AI may break."

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        if item.rule:
            rules.lift(change, item.rule)
            return Outcome(f"R{item.rule.pk} is lifted.", item.rule, Event.RULE_REMOVED)
        rule = rules.write(change, item.project, choice.edits.get("summary", item.summary), author=choice.author(item))
        return Outcome(f"In force as R{rule.pk}.", rule, Event.RULE_ADDED)

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("The rules stay as they are.")


def _check_queue_has_room(project: Project, fold: str, actor: Actor) -> None:
    waiting = list(project.review_items.pending().filter(kind=ItemKind.RULE, rule=None).select_related("author"))
    if any(other.fold == fold for other in waiting):
        return
    caller = Author.objects.for_actor(actor)
    own = sum(other.author.may_be(caller) for other in waiting)
    if own >= MOST_FROM_ONE or len(waiting) >= MOST_WAITING:
        whose = f"{own} of your rules" if own >= MOST_FROM_ONE else f"{len(waiting)} rules"
        raise Refusal("rules_full", f"{whose} already wait for the user.", "Ask for no more until those are decided.")
