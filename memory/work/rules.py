"""Hard rules and their guards. Only the owner sets, lifts or removes one."""

import unicodedata
from datetime import timedelta

from flowstate_site.lib import invisible
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.terminal import JOINERS
from identity.actor import Actor
from identity.models import Author
from memory import journal
from memory.guards import command_patterns, path_patterns
from memory.guards.guard import MOST_PATTERNS, NO_GUARD, Guard
from memory.journal import OpenChange, Saved
from memory.models import Event, Project, Rule
from memory.recall.similarity import wording
from memory.text import limits, secrets

LIFT = timedelta(hours=1)


def in_force_for(project: Project) -> list[Rule]:
    """Return the rules in force in the project, with Everywhere's first."""
    found = Rule.objects.of(project).in_force()
    return sorted(found, key=lambda rule: (rule.project_id == project.pk, rule.pk))


def clean(text: str) -> str:
    """Return the rule on one line, or refuse it. The owner must be able to see all that an AI will read."""
    text = " ".join(text.split())
    if not text.strip(JOINERS):
        raise Refusal("rule_required", "The rule is empty.", "Say in a sentence what must never be done.")
    if len(text) > limits.RULE:
        message = f"The rule has {len(text):,} characters, and the limit is {limits.RULE}."
        raise Refusal("rule_too_long", message, "Shorten it, or split it.", limit=limits.RULE)
    _check_can_be_shown(text, "rule")
    return text


def clean_guard(guard: Guard) -> Guard:
    """Return the guard as it is stored, or refuse it."""
    cleaned = []
    for field, given, clean_one in [
        ("block_commands", guard.commands, command_patterns.clean),
        ("block_paths", guard.paths, path_patterns.clean),
    ]:
        for pattern in given:
            _check_can_be_shown(pattern.replace("\t", " "), field)
        try:
            cleaned.append(tuple(dict.fromkeys(map(clean_one, given))))
        except Refusal as refusal:
            raise Refusal(refusal.code, refusal.message, refusal.next_step, field=field) from None
    if sum(map(len, cleaned)) > MOST_PATTERNS:
        message = f"A rule can block {MOST_PATTERNS} commands and paths."
        raise Refusal("too_long", message, "Use `*` for those that are alike, or split the rule.", limit=MOST_PATTERNS)
    return Guard(*cleaned)


def _check_can_be_shown(text: str, field: str) -> None:
    for char in text:
        is_control = unicodedata.category(char) in ("Cc", "Cf", "Cs", "Co") and char not in JOINERS
        if is_control or char == invisible.BRAILLE_BLANK or not invisible.remove(char):
            message = f"The rule holds a control or invisible character, U+{ord(char):04X}."
            raise Refusal("bad_request", message, "Leave it out.", field=field)
    secrets.check(field, text)


def existing(project: Project, text: str) -> Rule | None:
    return next((rule for rule in project.rules.in_force() if wording(rule.text) == wording(text)), None)


def check_room(project: Project, text: str, *, replacing: Rule | None = None) -> None:
    if not Rule(pk=replacing.pk if replacing else None, project=project, text=text).fits():
        raise Refusal(
            "rules_full",
            f"{project.name} has no room: the limit is {Rule.MOST} rules, of {Rule.CHARACTERS:,} characters in all.",
            "The user has to remove one first.",
        )


def add(project: Project, text: str, guard: Guard = NO_GUARD, *, actor: Actor) -> Saved[Rule]:
    """Put a rule in force. If the project has that rule already, it only gains what is new in the guard."""
    with journal.change(actor, project=project) as change:
        rule = write(change, project, text, guard)
    return Saved(rule, change.receipt)


def write(
    change: OpenChange, project: Project, text: str, guard: Guard = NO_GUARD, *, author: Author | None = None
) -> Rule:
    owner = _require_owner(change)
    text = clean(text)
    rule = existing(project, text)
    if rule is None:
        check_room(project, text)
        rule = Rule(project=project, text=text, author=author or owner, confirmed_by=owner, **_fields_of(guard))
        change.create(rule)
    elif guard:
        _write_guard(change, rule, rule.guard.plus(guard))
    change.describe_as(rule, Event.RULE_ADDED)
    return rule


def edit(rule: Rule, text: str, guard: Guard, *, actor: Actor) -> Saved[Rule]:
    with journal.change(actor, project=rule.project) as change:
        owner = _require_owner(change)
        text = clean(text)
        check_room(rule.project, text, replacing=rule)
        change.update(rule, text=text, confirmed_by=rule.confirmed_by or owner)
        _write_guard(change, rule, guard)
    return Saved(rule, change.receipt)


def unguard(rule: Rule, going: Guard, *, actor: Actor) -> Saved[Rule]:
    with journal.change(actor, project=rule.project) as change:
        rule.refresh_from_db()
        _write_guard(change, rule, rule.guard.minus(going))
    return Saved(rule, change.receipt)


def lift_guard(rule: Rule, *, actor: Actor) -> Saved[Rule]:
    """Let through for an hour what the rule's guard would stop."""
    with journal.change(actor, project=rule.project) as change:
        _require_owner(change)
        rule.refresh_from_db()
        check_is_guarded(rule)
        change.describe_as(rule, Event.GUARD_LIFTED)
        change.update(rule, lifted_until=change.entry.recorded_at + LIFT)
    return Saved(rule, change.receipt)


def end_lift(rule: Rule, *, actor: Actor) -> Saved[Rule]:
    with journal.change(actor, project=rule.project) as change:
        _require_owner(change)
        rule.refresh_from_db()
        if rule.is_lifted:
            change.update(rule, lifted_until=None)
    return Saved(rule, change.receipt)


def check_is_guarded(rule: Rule) -> None:
    if rule.removed_at or not rule.guard:
        why = "is removed" if rule.removed_at else "has no guard"
        raise Refusal("bad_request", f"R{rule.pk} {why}, so it stops nothing.", "`flowstate rules` lists the guards.")


def remove(rule: Rule, *, actor: Actor) -> Saved[Rule]:
    with journal.change(actor, project=rule.project) as change:
        write_removal(change, rule)
    return Saved(rule, change.receipt)


def write_removal(change: OpenChange, rule: Rule) -> None:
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


def _write_guard(change: OpenChange, rule: Rule, guard: Guard) -> None:
    """A changed guard holds at once, even if the former one was lifted. Giving a rule one also makes it the owner's."""
    owner = _require_owner(change)
    rule.refresh_from_db()
    if guard != rule.guard:
        change.update(rule, **_fields_of(guard), lifted_until=None, confirmed_by=rule.confirmed_by or owner)


def _fields_of(guard: Guard) -> dict[str, list[str]]:
    guard = clean_guard(guard)
    return {"blocked_commands": list(guard.commands), "blocked_paths": list(guard.paths)}


def _require_owner(change: OpenChange) -> Author:
    if not change.entry.author.is_owner:
        raise Refusal("user_only", "Only the user sets or removes a hard rule.", "Ask with manage_rules.")
    return change.entry.author
