"""The review mode and the approvals switch: a project's own, else the whole install's, else the default."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from django.db.models import Q

from flowstate_site.lib.db.prepared import Query, prepared
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.journal import OpenChange, Saved
from memory.models import Event, Kind, Project, RowChange
from memory.models.projects import EVERYWHERE
from memory.work import projects
from review.models import Mode, Safeguards


class Level(NamedTuple):
    """A mode with its kinds. An empty mode stands for none of its own."""

    mode: str = ""
    kinds: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.mode} ({', '.join(self.kinds)})" if self.kinds else str(self.mode)

    def holds(self, kind: str, *, suggested: bool = False) -> bool:
        return self.mode == Mode.EVERYTHING or kind in self.kinds or (suggested and self.mode != Mode.OFF)


DEFAULT = Level(Mode.AUTO_ONLY)


@dataclass(frozen=True)
class InForce:
    level: Level
    source: str
    """Where the level is set: project, install or default."""
    approvals: bool
    approvals_source: str

    def holds(self, kind: str, *, suggested: bool = False) -> bool:
        return self.level.holds(kind, suggested=suggested)


@prepared
def _stored_settings(project: int, /) -> Query:
    rows = Safeguards.objects.filter(Q(project=project) | Q(project__uuid=EVERYWHERE))
    return rows.values_list("project__uuid", "mode", "kinds", "approvals")


def in_force(project: Project | None) -> InForce:
    """Return the settings that apply to a project. None, like Everywhere, stands for the whole install."""
    rows = {
        "install" if uuid == EVERYWHERE else "project": rest
        for uuid, *rest in _stored_settings(project.pk if project else 0)
    }
    result = InForce(DEFAULT, "default", False, "default")
    for source in ("install", "project"):  # The project's own comes last, and so wins.
        mode, kinds, approvals = rows.get(source, ("", (), None))
        if mode:
            result = replace(result, level=Level(mode, tuple(kinds)), source=source)
        if approvals is not None:
            result = replace(result, approvals=approvals, approvals_source=source)
    return result


def describe_source(source: str, project: Project | None) -> str:
    """Return a clause that says where a setting comes from, or "" if it was set for just what is shown."""
    if source == "default":
        return ", by default"
    return ", as for all projects" if project and source == "install" else ""


def parse_level(mode: Mode | None, kinds: Collection[Kind], *, clear: bool) -> Level:
    if bool(mode) == clear:
        raise Refusal("bad_mode", "Give either a mode or `clear`.", f"The modes are {', '.join(Mode.values)}.")
    if mode == Mode.TYPES and not kinds:
        raise Refusal("kinds_required", "The mode `types` needs kinds.", f"Choose from {', '.join(Kind.values)}.")
    return Level(mode or "", tuple(kind for kind in Kind.values if kind in kinds and mode == Mode.TYPES))


def scope(project: Project | None) -> Project:
    """Return the project in whose row a setting is kept."""
    if project and project.is_everywhere:
        message = f"What an app writes to {project.name} always waits for review."
        raise Refusal("bad_request", message, "Leave the project out to set the whole install.", field="project")
    return project or projects.everywhere()


def resulting(scope: Project, new: Level) -> Level:
    """Return what would be in force with this as the scope's own level."""
    if new.mode:
        return new
    return DEFAULT if scope.is_everywhere else in_force(None).level


def needs_approval(scope: Project, new: Level) -> bool:
    """Whether this would turn review off, directly or by falling back to the install's mode, under approvals."""
    now = in_force(scope)
    if resulting(scope, new).mode != Mode.OFF or now.level.mode == Mode.OFF:
        return False
    return now.approvals or (scope.is_everywhere and Safeguards.objects.filter(approvals=True).exists())


def holds_less(scope: Project, new: Level) -> bool:
    """Whether anything that waits for review now would then not."""
    return bool(_no_longer_held(scope, new))


def loosens_the_owners(scope: Project, new: Level) -> bool:
    """Whether the new level would free something that the owner chose to hold, whatever apps have set since."""
    chosen = _owners_choice(scope)
    if not chosen.mode and not scope.is_everywhere:
        chosen = _owners_choice(Project.objects.filter(uuid=EVERYWHERE).first())
    return bool(chosen.mode and _held_under(chosen) & _no_longer_held(scope, new))


def write_mode(change: OpenChange, scope: Project, new: Level, user_request: str) -> Safeguards:
    row = Safeguards.objects.filter(project=scope).first() or Safeguards(project=scope)
    author = change.entry.author
    # By choosing the mode that an app has set, the owner makes it their own.
    is_adopted = author.is_owner and row.mode_set_by is not None and not row.mode_set_by.is_owner
    if Level(row.mode, tuple(row.kinds)) != new or is_adopted:
        who = {"mode_set_at": change.entry.recorded_at, "mode_set_by": author}
        _write(change, row, mode=new.mode, kinds=list(new.kinds), user_request=user_request, **who)
    return row


def set_approvals(scope: Project, is_on: bool | None, *, actor: Actor) -> Saved[Safeguards]:
    """Turn approvals on, which anyone may, or off. None returns a project to the install's setting."""
    if not (is_on or actor.is_owner):
        raise Refusal("user_only", "Only the user turns approvals off.", "They can do so in their own terminal.")
    with journal.change(actor, project=scope, by_review=True) as change:
        row = Safeguards.objects.filter(project=scope).first() or Safeguards(project=scope)
        if row.approvals != is_on:
            _write(change, row, approvals=is_on)
    return Saved(row, change.receipt)


def _held_under(level: Level) -> set[tuple[str, bool]]:
    """Return each pair of a kind and "is it marked as a suggestion?" that the level holds."""
    cases = product((*Kind.values, "handoff"), (False, True))
    return {(kind, suggested) for kind, suggested in cases if level.holds(kind, suggested=suggested)}


def _no_longer_held(scope: Project, new: Level) -> set[tuple[str, bool]]:
    return _held_under(in_force(scope).level) - _held_under(resulting(scope, new))


def _owners_choice(scope: Project | None) -> Level:
    """Return the level that the owner last set for the scope, from its history if an app has set another since."""
    row = Safeguards.objects.filter(project=scope).first()
    if row is None:
        return Level()
    state = {"mode": row.mode, "kinds": row.kinds}
    entries = RowChange.objects.filter(record_type=row.record_type, record_id=row.pk, before__has_key="mode_set_at")
    for entry in entries.filter(after__isnull=False).select_related("change__author").order_by("-pk"):
        if entry.change.author.is_owner:
            return Level(state["mode"], tuple(state["kinds"]))
        state |= entry.before or {}
    return Level()


def _write(change: OpenChange, row: Safeguards, **values: object) -> None:
    if row.pk is None:
        change.create(row)  # Create it empty, so that history shows the first choice like any other: old and new.
    change.update(row, **values)
    change.describe_as(row, Event.MODE)
