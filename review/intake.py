"""Where a door hands in a write. It goes ahead, or it waits for the owner, and either way the caller carries on."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Author
from memory import journal
from memory.guards.guard import NO_GUARD, Guard
from memory.journal import Protected, Receipt, Saved, chunks, undo
from memory.models import (
    Attempt,
    Change,
    Handoff,
    Journaled,
    Link,
    LinkType,
    Project,
    Record,
    RowChange,
    Rule,
    Solution,
    Source,
)
from memory.models.links import End
from memory.recall import similarity
from memory.work import (
    bulk_jobs,
    claims,
    corrections,
    deletes,
    edits,
    handoffs,
    links,
    problems,
    records,
    revisions,
    rules,
)
from memory.work.corrections import Correctable
from memory.work.edits import Edited
from memory.work.records import Draft, Written
from review import bypass_checks, conflicts, holds, kinds, policy, queue, safeguards
from review.conflicts import Reconciled
from review.kinds import deletes as delete_items
from review.kinds import edits as edit_items
from review.kinds import handoffs as handoff_items
from review.kinds import records as record_items
from review.kinds import replacements, sources
from review.kinds import rules as rule_items
from review.kinds import settings as setting_items
from review.kinds.base import HANDLERS, Aftermath
from review.models import Item, Safeguards
from review.queue import Queued
from review.safeguards import Level

SAME_CLAIM = 0.8
"""How alike two summaries must be for one to count as repeating the other."""


@dataclass(frozen=True)
class Logged:
    written: Written
    aftermath: Aftermath
    receipt: Receipt | None
    guess: Record | None
    """Another app's guess that the record repeats, which is why it was not tagged user_stated."""


@dataclass(frozen=True)
class HandoffHeld:
    note: Queued
    released: bool
    """Whether a claim was released, which does not wait with the note."""


def log(
    project: Project,
    draft: Draft,
    *,
    suggested: bool = False,
    group: str = "",
    happened_at: datetime | None = None,
    actor: Actor,
) -> Logged | Queued:
    """Save a new record, or hold it. A held one waits in `group`, or else in that of the actor's session."""
    with journal.lock(project):
        draft = revisions.with_revision(project, draft, actor)
        guess = _repeated_guess(project, draft.summary, actor) if draft.source == Source.USER_STATED else None
        if guess:
            draft = replace(draft, source=Source.AI_INFERRED)
        if holds.draft_waits(project, draft, actor, suggested=suggested):
            with journal.rehearsal(actor, project=project) as change:
                records.write(change, project, draft, actor=actor)
            item = record_items.request(project, draft, actor=actor)
            item.group = group or item.group
            return queue.put(item, actor=actor, in_place_of=record_items.plainer_request(project, draft, actor=actor))
        with journal.change(actor, project=project, happened_at=happened_at) as change:
            written = record_items.write(change, project, draft, actor=actor)
        return Logged(written, record_items.follow_up(written, draft, actor=actor), change.receipt, guess)


def update(row: Correctable, values: dict[str, Any], *, actor: Actor) -> tuple[Edited, Queued | None]:
    """Edit a row. Changes to what is the owner's wait, and so do new words wherever new records do."""
    project = corrections.project_of(row)
    with journal.lock(project):
        held = set()
        if isinstance(row, Record | Handoff) and holds.words_wait(project, row.record_type, actor):
            held = {name for name in values if name in edit_items.TEXTS or project.is_everywhere}
        try:
            done = _update_at_once(row, values, actor, leaving=held)
        except Protected as protected:
            held |= {name for name in values if edits.field_of(row, name) in protected.fields}
            done = _update_at_once(row, values, actor, leaving=held)
        if not held:
            return done, None
        proposed = {name: value for name, value in values.items() if name in held}
        with journal.rehearsal(actor, project=project) as change:
            would_change = corrections.write(change, row, proposed, actor=actor).receipt is not None
        row.refresh_from_db()
        if not would_change:
            return done, None
        return done, queue.put(edit_items.request(row, proposed, actor=actor), actor=actor)


def end_attempt(attempt: Attempt, values: dict[str, str], *, actor: Actor) -> tuple[Saved[Attempt], Queued | None]:
    """End the attempt. The outcome is saved at once, even if the notes have to wait."""
    with journal.lock(attempt.project):
        try:
            return problems.end_attempt(attempt, actor=actor, **values), None
        except Protected:
            rest = {name: value for name, value in values.items() if name != "notes"}
            saved = problems.end_attempt(attempt, actor=actor, **rest)
            return saved, update(attempt, {"details": values["notes"]}, actor=actor)[1]


def solve(
    problem: Record, words: dict[str, str], winning_attempt_id: int | None, *, actor: Actor
) -> tuple[Saved[Solution], Queued | None]:
    """Solve the problem. It is closed at once, even if new words for its solution have to wait."""
    with journal.lock(problem.project):
        try:
            return problems.solve(problem, winning_attempt_id=winning_attempt_id, actor=actor, **words), None
        except Protected as protected:
            if "status" in protected.fields:  # The owner has given the problem up, and only they take it up again.
                raise
            present = Solution.objects.get(problem=problem)
            saved = problems.solve(problem, present.summary, winning_attempt_id=winning_attempt_id, actor=actor)
            return saved, update(saved.row, words, actor=actor)[1]


def leave_handoff(project: Project, where_i_was: str, next_step: str, *, actor: Actor) -> Saved[Handoff] | Queued:
    with journal.lock(project):
        if holds.words_wait(project, "handoff", actor):
            return queue.put(handoff_items.request(project, where_i_was, next_step, actor=actor), actor=actor)
        return handoffs.leave(project, where_i_was, next_step, actor=actor)


def hand_off(todo: Record, where_i_was: str, next_step: str, *, actor: Actor) -> claims.HandedOff | HandoffHeld:
    where_i_was = where_i_was or f"Stopped work on {todo.reference}."
    with journal.lock(todo.project):
        if not holds.words_wait(todo.project, "handoff", actor):
            return claims.hand_off(todo, where_i_was, next_step, actor=actor)
        claims.check_open(todo)
        released = claims.release(todo, actor=actor) is not None
        note = handoff_items.request(todo.project, where_i_was, next_step, todo=todo, actor=actor)
        return HandoffHeld(queue.put(note, actor=actor), released)


def link(
    project: Project, source: End, link_type: str, target: End | str, *, note: str = "", actor: Actor
) -> tuple[Saved[Link], Reconciled] | Queued:
    with journal.lock(project):
        try:
            saved = links.add(project, source, link_type, target, note=note, actor=actor)
        except Protected as protected:
            with journal.rehearsal(actor, project=project) as change:
                made = links.write(change, source, link_type, target, note=note)
            if "note" in protected.fields:  # The link is there already.
                made.refresh_from_db()
                return queue.put(edit_items.request(made, {"details": note}, actor=actor), actor=actor)
            assert isinstance(source, Record)
            assert isinstance(target, Record)
            target.refresh_from_db()
            return queue.put(replacements.request(source, target, note), actor=actor)
        newer, older = saved.row.from_record, saved.row.to_record
        if link_type != LinkType.SUPERSEDES or not (newer and older and saved.receipt):
            return saved, Reconciled()
        bypass_checks.check_may_replace(newer, older, actor)  # Checked last, so a malformed link is refused as such.
        return saved, conflicts.reconcile(project)


def unlink(project: Project, link: Link, *, actor: Actor) -> tuple[Saved[Link], Reconciled] | Queued:
    with journal.lock(project):
        bypass_checks.check_may_unlink(link, actor)
        try:
            saved = links.remove(project, link, actor=actor)
        except Protected:
            return queue.put(delete_items.request(link, project), actor=actor)
        if link.link_type != LinkType.SUPERSEDES:
            return saved, Reconciled()
        return saved, conflicts.reconcile(link.project)


def undo_change(target: Change, *, project: Project, main: str = "", actor: Actor) -> tuple[undo.Undone, Reconciled]:
    """Undo a change. The project may be a deleted one."""
    for handler in HANDLERS.values():
        handler.check_undo(target)
    with journal.lock(project):
        target = chunks.head_of(target)
        if bulk_jobs.is_head(target):
            done = bulk_jobs.undo_head(target, project=project, actor=actor)
        else:
            done = undo.undo(target, project=project, main=main, actor=actor)
        home = Project.objects.filter(pk=target.project_id or 0).first()
        if home is None:
            return done, Reconciled()
        bypass_checks.check_undo(target, done.rows, home, actor)
        if target.record_type == Item.type_name():
            for item in Item.objects.filter(pk=target.record_id):
                kinds.handler_for(item).after_undo(item)
        if actor.is_owner:
            conflicts.reopen_for(home, done.rows)
        return done, conflicts.reconcile(home)


def delete(row: Journaled, *, project: Project, actor: Actor) -> Aftermath | Queued:
    actor.check_has_owners_credential("delete")
    with journal.lock(project):
        if not holds.delete_waits(row, project, actor):
            if isinstance(row, Link):
                bypass_checks.check_may_unlink(row, actor)
            with suppress(Protected):
                deleted = deletes.delete(row, project=project, actor=actor)
                return Aftermath(deleted=deleted, reconciled=conflicts.reconcile(project))
        return queue.put(delete_items.request(row, project), actor=actor)


def delete_now(row: Journaled, *, project: Project, actor: Actor) -> deletes.Deleted:
    """Delete a row for the owner, whose deletes never wait."""
    if not actor.is_owner:
        raise Refusal("user_only", "Only the user deletes without the checks on an app's delete.", "Sign in.")
    with journal.lock(project):
        deleted = deletes.delete(row, project=project, actor=actor)
        conflicts.reconcile(project)
    return deleted


def clear(project: Project, *, actor: Actor) -> deletes.Deleted:
    if not actor.is_owner:
        raise Refusal("user_only", "Only the user clears a project.", "They can do so in their own terminal.")
    return deletes.clear(project, actor=actor)


def ask_to_confirm(record: edits.Statement, *, actor: Actor) -> Queued:
    with journal.lock(record.project):
        record.refresh_from_db()
        return queue.put(sources.request(record), actor=actor)


def add_rule(project: Project, text: str, guard: Guard = NO_GUARD, *, actor: Actor) -> Saved[Rule] | Queued:
    """Queue an app's request for a rule. If the project has that rule and guard, return it without a receipt."""
    text, guard = rules.clean(text), rules.clean_guard(guard)
    with journal.lock(project):
        if existing := rules.existing(project, text):
            text, guard = existing.text, guard.minus(existing.guard)
            if not guard:
                return Saved(existing, None)
            rules.clean_guard(existing.guard.plus(guard))
        else:
            rules.check_room(project, text)
        return queue.put(rule_items.request_adding(project, text, guard, actor=actor), actor=actor)


def remove_rule(rule: Rule, user_request: str, *, actor: Actor) -> Saved[Rule] | Queued:
    with journal.lock(rule.project):
        rule.refresh_from_db()
        if rule.removed_at:
            return Saved(rule, None)
        return queue.put(rule_items.request_removal(rule, user_request), actor=actor)


def set_mode(
    project: Project | None, new: Level, user_request: str = "", *, actor: Actor
) -> Saved[Safeguards] | Queued:
    """Set the review mode of a project, or with None of the whole install. An app's loosening may have to wait."""
    scope = safeguards.scope(project)
    with journal.lock(scope):
        if not actor.is_owner and (safeguards.needs_approval(scope, new) or safeguards.loosens_the_owners(scope, new)):
            return queue.put(setting_items.request_mode(scope, new, user_request), actor=actor)
        if policy.is_barred_from_chat(actor) and safeguards.holds_less(scope, new):  # It would then need no approval.
            message = "An app that comes through the relay cannot have less held for review. Nothing was changed."
            raise Refusal("phone_only", message, "The user can run `flowstate review mode` on FlowState's computer.")
        with journal.change(actor, project=scope, by_review=True) as change:
            row = safeguards.write_mode(change, scope, new, user_request)
        return Saved(row, change.receipt)


def _update_at_once(row: Correctable, values: dict[str, Any], actor: Actor, *, leaving: set[str]) -> Edited:
    values = {name: value for name, value in values.items() if name not in leaving}
    if leaving and not values:
        return Edited(row, None)
    with journal.change(actor, project=corrections.project_of(row)) as change:
        done = corrections.write(change, row, values, actor=actor)
        if not (isinstance(row, Record) and "summary" in values and change.rows):
            return done
        if row.source == Source.USER_STATED and _repeated_guess(row.project, row.summary, actor):
            change.update(row, **edits.retag(change, row, Source.AI_INFERRED))
            return replace(done, no_longer_user_stated=True)
    return done


def _repeated_guess(project: Project, summary: str, actor: Actor) -> Record | None:
    """Return another app's record that says the same, and that is a guess or was one until an app retagged it."""
    if actor.is_owner:
        return None
    caller = Author.objects.for_actor(actor)
    for record, score, _ in similarity.most_alike(summary, project.pk):
        if score < SAME_CLAIM or record.is_confirmed or record.author.is_same_caller(caller):
            continue
        retagged = RowChange.objects.filter(subject=record.uuid, before__source=Source.AI_INFERRED)
        if record.source == Source.AI_INFERRED or retagged.exists():
            return record
    return None
