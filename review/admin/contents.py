"""The admins for projects, records and the review queue."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin, messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from flowstate_site.lib.refusal import Refusal
from identity import signin
from identity.actor import Actor
from memory.models import (
    Alert,
    Attachment,
    Attempt,
    Capture,
    Claim,
    Component,
    Conflict,
    Folder,
    Handoff,
    Journaled,
    Kind,
    Link,
    Method,
    Mute,
    Note,
    Priority,
    Project,
    Record,
    Rule,
    Skill,
    Solution,
    Source,
    Variable,
)
from memory.models.records import priority_choices
from memory.text import secrets
from memory.text.limits import one_line
from memory.work import components, edits, knowhow, pins, projects, rules
from memory.work.records import Draft
from review import intake, wording
from review.admin.base import JournaledAdmin, ReadOnlyAdmin, site
from review.models import Item, Preference, Safeguards, TrustedApp


@admin.display(description="Text")
def short_title(row: Journaled) -> str:
    return one_line(row.title, 100)


@admin.register(Project, site=site)
class ProjectAdmin(JournaledAdmin):
    list_display = ["name", "status", "created_at"]
    list_filter = ["status"]
    search_fields = ["name", "description"]
    editable = ("name", "description", "status")
    add_fields = ("name", "description")

    def write(self, row: Project | None, values: dict[str, Any], actor: Actor) -> Project:
        if row is None:
            return projects.create(actor=actor, **values).row
        intake.update(row, values, actor=actor)
        return row


@admin.register(Component, site=site)
class ComponentAdmin(JournaledAdmin):
    list_display = ["name", "project", "status"]
    list_filter = ["status", "project"]
    search_fields = ["name", "description"]
    editable = ("name", "description", "status")
    add_fields = ("project", "name", "description")

    def write(self, row: Component | None, values: dict[str, Any], actor: Actor) -> Component:
        if row:
            intake.update(row, values, actor=actor)
            return row
        return components.add(actor=actor, **values).row


@admin.register(Rule, site=site)
class RuleAdmin(JournaledAdmin):
    list_display = ["id", "text", "project", "removed_at"]
    list_filter = ["project", ("removed_at", admin.EmptyFieldListFilter)]
    search_fields = ["text"]
    editable = ("text",)
    add_fields = ("project", "text")
    deletable = False

    def write(self, row: Rule | None, values: dict[str, Any], actor: Actor) -> Rule:
        if row is None:
            return rules.add(actor=actor, **values).row
        return rules.edit(row, values.get("text", row.text), row.guard, actor=actor).row


class RecordLikeAdmin(JournaledAdmin):
    def editable_on(self, row: edits.Editable) -> Iterable[str]:
        return [field for field in edits.FIELDS[row.record_type].values() if field != "component"]

    def write(self, row: Any, values: dict[str, Any], actor: Actor) -> Journaled:
        # FIELDS maps a tool's argument to the model's field, and `intake.update` takes the arguments.
        names = {field: name for name, field in edits.FIELDS[row.record_type].items()}
        if "priority" in values:
            values = {**values, "priority": values["priority"] or Priority.NORMAL}
        saved, _queued = intake.update(row, {names[field]: value for field, value in values.items()}, actor=actor)
        return saved.row


@admin.register(Record, site=site)
class RecordAdmin(RecordLikeAdmin):
    list_display = ["reference", short_title, "project", "status", "author", "created_at"]
    list_filter = ["kind", "status", "source", ("pinned_at", admin.EmptyFieldListFilter), "project"]
    list_select_related = ["project", "author"]
    search_fields = ["summary", "details"]
    add_fields = ("project", "kind", "summary", "details")
    actions = ["pin", "unpin"]

    def get_form(self, request: HttpRequest, obj: Model | None = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if isinstance(obj, Record) and "priority" in form.base_fields:
            form.base_fields["priority"].choices = priority_choices(obj.kind)
        return form

    @admin.action(description="Pin selected records to the brief")
    def pin(self, request: HttpRequest, chosen: QuerySet[Record]) -> None:
        for record in chosen.order_by("pk"):
            try:
                pins.pin(record, seen=pins.fingerprint(record), actor=signin.actor_of(request))
            except Refusal as refusal:
                self.message_user(request, f"Stopped at {record.reference}. {wording.refusal(refusal)}", messages.ERROR)
                return
            # The list does not say which wording it showed, so the message shows the one that is pinned.
            self.message_user(request, f"Pinned {record.reference}: {one_line(record.summary, 300)}")

    @admin.action(description="Unpin selected records")
    def unpin(self, request: HttpRequest, chosen: QuerySet[Record]) -> None:
        for record in chosen.filter(pinned_at__isnull=False).order_by("pk"):
            pins.unpin(record, actor=signin.actor_of(request))
            self.message_user(request, f"Unpinned {record.reference}.")

    def write(self, row: Record | None, values: dict[str, Any], actor: Actor) -> Journaled:
        if row:
            return super().write(row, values, actor)
        draft = Draft(
            kind=Kind(values["kind"]), summary=values["summary"], details=values["details"], source=Source.USER_STATED
        )
        logged = intake.log(values["project"], draft, actor=actor)
        assert isinstance(logged, intake.Logged), "the owner's writes are never queued"
        return logged.written.record


@admin.register(Attempt, site=site)
class AttemptAdmin(RecordLikeAdmin):
    list_display = ["id", short_title, "problem", "outcome", "created_at"]
    list_filter = ["outcome", "project"]
    search_fields = ["description", "notes"]


@admin.register(Solution, site=site)
class SolutionAdmin(RecordLikeAdmin):
    list_display = ["id", short_title, "problem", "created_at"]
    list_filter = ["project"]
    search_fields = ["summary", "key_insight"]


@admin.register(Handoff, site=site)
class HandoffAdmin(RecordLikeAdmin):
    list_display = ["id", short_title, "project", "author", "picked_up_at"]
    list_filter = ["project", ("picked_up_at", admin.EmptyFieldListFilter)]
    search_fields = ["where_i_was", "next_step"]


@admin.register(Link, site=site)
class LinkAdmin(RecordLikeAdmin):
    list_display = ["id", short_title, "project", "removed_at"]
    list_filter = ["link_type", "project"]
    list_select_related = ["project", "from_component", "from_record", "to_project", "to_component", "to_record"]
    search_fields = ["url", "note"]


class KnowhowAdmin(JournaledAdmin):
    list_display = ["id", short_title, "category", "project"]
    list_filter = ["category", "project"]
    search_fields = ["name", "description"]

    def write(self, row: Any, values: dict[str, Any], actor: Actor) -> Journaled:
        if "steps" in values:
            values = {**values, "steps": _clean_steps(values["steps"])}
        if row:
            saved, _queued = intake.update(row, values, actor=actor)
            return saved.row
        added: Journaled = knowhow.add(self.model(**values), actor=actor).row
        return added


def _clean_steps(typed: object) -> list[str]:
    if not isinstance(typed, list | None) or not all(isinstance(step, str) for step in typed or ()):
        raise Refusal("bad_request", "The steps are a list of texts.", 'Write ["first", "second"].', field="steps")
    secrets.check("steps", "\n".join(typed or ()))
    return typed or []


@admin.register(Variable, site=site)
class VariableAdmin(KnowhowAdmin):
    editable = ("name", "value", "description", "category")
    add_fields = ("project", *editable)


@admin.register(Method, site=site)
class MethodAdmin(KnowhowAdmin):
    editable = ("name", "description", "category", "steps", "code_example")
    add_fields = ("project", *editable)


@admin.register(Attachment, Skill, Note, site=site)
class DeletableAdmin(JournaledAdmin):
    list_display = ["id", short_title, "project", "created_at"]
    list_filter = ["project"]
    search_fields = ["project__name"]

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


site.register(Capture, ReadOnlyAdmin, list_display=["project", "path", "is_enabled"], search_fields=["path"])


# These change only through a decision, a setting or an agent's own call.
@admin.register(Item, site=site)
class ItemAdmin(ReadOnlyAdmin):
    list_display = ["id", short_title, "kind", "project", "status", "route", "created_at"]
    list_filter = ["status", "kind", "route", "project"]
    search_fields = ["summary", "details", "user_request", "reason"]


@admin.register(Conflict, site=site)
class ConflictAdmin(ReadOnlyAdmin):
    list_display = ["id", "newer", "older", "status", "topic", "project"]
    list_filter = ["status", "is_disagreement", "project"]
    search_fields = ["topic"]


@admin.register(Claim, site=site)
class ClaimAdmin(ReadOnlyAdmin):
    list_display = ["todo", "holder", "project", "expires_at"]
    list_filter = ["project"]
    list_select_related = ["todo", "project", "session__author"]
    search_fields = ["todo__summary"]


@admin.register(Folder, site=site)
class FolderAdmin(ReadOnlyAdmin):
    list_display = ["path", "project", "remote"]
    list_filter = ["project"]
    search_fields = ["path", "remote"]


@admin.register(Alert, site=site)
class AlertAdmin(ReadOnlyAdmin):
    list_display = ["id", "project", "component", "cause", "created_at"]
    list_filter = ["project"]
    search_fields = ["component__name"]


@admin.register(Mute, site=site)
class MuteAdmin(ReadOnlyAdmin):
    list_display = ["id", "project", "target", "file", "created_at"]
    list_filter = ["project"]
    search_fields = ["file"]


@admin.register(Safeguards, site=site)
class SafeguardsAdmin(ReadOnlyAdmin):
    list_display = ["project", "mode", "kinds", "approvals"]
    list_filter = ["mode", "approvals"]
    search_fields = ["project__name"]


@admin.register(TrustedApp, site=site)
class TrustedAppAdmin(ReadOnlyAdmin):
    list_display = ["name", "shows", "is_sign_in", "is_trusted"]
    list_filter = ["shows", "is_trusted"]
    search_fields = ["name"]


@admin.register(Preference, site=site)
class PreferenceAdmin(ReadOnlyAdmin):
    list_display = [short_title, "value", "updated_at"]
    search_fields = ["value"]
