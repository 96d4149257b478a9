"""Keeping the file of published guards in step with the rules and the ties."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet

from flowstate_site.lib.db import internals, locks
from flowstate_site.lib.db.prepared import Query, prepared, prepared_objects
from flowstate_site.lib.refusal import Refusal
from memory.db import location
from memory.guards import published
from memory.guards.published import GuardedRule, Published, Tie
from memory.models import Folder, Rule
from memory.models.rules import RuleQuerySet
from memory.text.quoting import flat

SOURCES = frozenset(model._meta.label_lower for model in (Rule, Folder))
"""The models whose changes may change the file."""


def path() -> Path:
    return published.file_of(location.database_name())


def guards_of(rules: RuleQuerySet) -> list[GuardedRule]:
    return _as_guards(_guarded(rules))


def _guarded(rules: RuleQuerySet) -> RuleQuerySet:
    return rules.guarded().select_related("project").order_by("pk")


def _as_guards(rules: Iterable[Rule]) -> list[GuardedRule]:
    return [
        GuardedRule(
            rule.pk,
            published.EVERYWHERE if rule.project.is_everywhere else rule.project_id,
            flat(rule.text),
            rule.blocked_commands,
            rule.blocked_paths,
            rule.lifted_until.timestamp() if rule.lifted_until else 0,
        )
        for rule in rules
    ]


def as_it_should_be() -> Published:
    guards = _as_guards(_all_guarded())
    return Published(guards, _ties()) if guards else published.NONE


def refresh() -> bool:
    """Write the file if it is out of date, and return whether it is right now."""
    if published.is_current(path(), as_it_should_be()):
        return True
    # The rules are read again under the lock, so that the process which writes last has the newest.
    with suppress(OSError, Refusal), locks.process_lock("guards"):
        return published.write(path(), as_it_should_be())
    return False


def refresh_after_commit() -> None:
    if refresh not in internals.commit_callbacks():
        transaction.on_commit(refresh, robust=True)


def _ties() -> list[Tie]:
    """Return the ties of all projects. One that has no guard still decides where another's end."""
    by_apps = {pk for (pk,) in _folders_by_apps()}
    with_rules = {pk for (pk,) in _projects_with_rules()}
    return [
        Tie(
            row.project_id,
            row.remote,
            row.subfolder,
            row.path,
            row.key,
            row.anchor,
            sighting=str(row.sighting_file),
            rules_since=row.created_at.timestamp() if row.project_id in with_rules else 0,
            by_app_at=row.updated_at.timestamp() if row.pk in by_apps else 0,
        )
        for row in _folders()
    ]


# Every brief checks the file against these four.
@prepared_objects
def _all_guarded() -> QuerySet[Rule]:
    return _guarded(Rule.objects.all())


@prepared_objects
def _folders() -> QuerySet[Folder]:
    return Folder.objects.order_by("pk")


@prepared
def _folders_by_apps() -> Query:
    return Folder.objects.made_by_apps().values_list("pk")


@prepared
def _projects_with_rules() -> Query:
    return Rule.objects.in_force().values_list("project")
