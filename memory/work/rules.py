"""Hard rules. Only the owner puts one in force or lifts it."""

import unicodedata

from django.db.models import Q

from flowstate_site.lib import invisible
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.terminal import JOINERS
from identity.actor import Actor
from identity.models import Author
from memory import journal
from memory.journal import OpenChange, Saved
from memory.models import Event, Project, Rule
from memory.models.projects import EVERYWHERE
from memory.recall.similarity import wording
from memory.text import limits, secrets


def in_force_for(project: Project) -> list[Rule]:
    """Return the rules in force in the project, with Everywhere's first."""
    found = Rule.objects.in_force().filter(Q(project=project) | Q(project__uuid=EVERYWHERE))
    return sorted(found, key=lambda rule: (rule.project_id == project.pk, rule.pk))


def clean(text: str) -> str:
    """Return the rule on one line, or refuse it. The owner must be able to see all that an AI will read."""
    text = " ".join(text.split())
    if not text.strip(JOINERS):
        raise Refusal("rule_required", "The rule is empty.", "Say in a sentence what must never be done.")
    if len(text) > limits.RULE:
        message = f"The rule has {len(text):,} characters, and the limit is {limits.RULE}."
        raise Refusal("rule_too_long", message, "Shorten it, or split it.", limit=limits.RULE)
    for char in text:
        is_control = unicodedata.category(char) in ("Cc", "Cf", "Cs", "Co") and char not in JOINERS
        if is_control or char == invisible.BRAILLE_BLANK or not invisible.remove(char):
            message = f"The rule holds a control or invisible character, U+{ord(char):04X}."
            raise Refusal("bad_request", message, "Leave it out.", field="rule")
    secrets.check("rule", text)
    return text


def existing(project: Project, text: str) -> Rule | None:
    return next((rule for rule in project.rules.in_force() if wording(rule.text) == wording(text)), None)


def check_room(project: Project, text: str, *, replacing: Rule | None = None) -> None:
    if not Rule(pk=replacing.pk if replacing else None, project=project, text=text).fits():
        raise Refusal(
            "rules_full",
            f"{project.name} has no room: the limit is {Rule.MOST} rules, of {Rule.CHARACTERS:,} characters in all.",
            "The user has to remove one first.",
        )


def add(project: Project, text: str, *, actor: Actor) -> Saved[Rule]:
    """Put a rule in force. If the project has that rule already, it comes back without a receipt."""
    with journal.change(actor, project=project) as change:
        rule = write(change, project, text)
    return Saved(rule, change.receipt)


def write(change: OpenChange, project: Project, text: str, *, author: Author | None = None) -> Rule:
    owner = _require_owner(change)
    text = clean(text)
    rule = existing(project, text)
    if rule is None:
        check_room(project, text)
        rule = change.create(Rule(project=project, text=text, author=author or owner, confirmed_by=owner))
    change.describe_as(rule, Event.RULE_ADDED)
    return rule


def reword(rule: Rule, text: str, *, actor: Actor) -> Saved[Rule]:
    with journal.change(actor, project=rule.project) as change:
        owner = _require_owner(change)
        text = clean(text)
        check_room(rule.project, text, replacing=rule)
        change.update(rule, text=text, confirmed_by=rule.confirmed_by or owner)
    return Saved(rule, change.receipt)


def remove(rule: Rule, *, actor: Actor) -> Saved[Rule]:
    with journal.change(actor, project=rule.project) as change:
        lift(change, rule)
    return Saved(rule, change.receipt)


def lift(change: OpenChange, rule: Rule) -> None:
    owner = _require_owner(change)
    rule.refresh_from_db()
    change.describe_as(rule, Event.RULE_REMOVED)
    if rule.removed_at is None:
        change.update(rule, removed_at=change.entry.recorded_at, removed_by=owner)


def confirm(rule: Rule, *, actor: Actor) -> Saved[Rule]:
    with journal.change(actor, project=rule.project) as change:
        rule.refresh_from_db()
        change.update(rule, confirmed_by=rule.confirmed_by or _require_owner(change))
    return Saved(rule, change.receipt)


def _require_owner(change: OpenChange) -> Author:
    if not change.entry.author.is_owner:
        raise Refusal("user_only", "Only the user sets or removes a hard rule.", "Ask with manage_rules.")
    return change.entry.author
