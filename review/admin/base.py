"""The admin site, and the two classes that every model's admin builds on."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import CharField, Model, QuerySet, TextField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from flowstate_site.lib.refusal import Refusal
from identity import signin
from identity.actor import Actor
from memory.db import numbers
from memory.journal import contents
from memory.journal.changes import UNNAMED_TYPES
from memory.journal.removals import Removal
from memory.models import Journaled, Project
from memory.recall import lookup
from memory.text import secrets
from memory.text.limits import one_line
from review import intake, wording
from review.pages import frame, tags
from review.pages.forms import as_typed

NEVER_SHOWN = {
    "gist",
    "uuid",
    "key",
    "digest",
    "fingerprint",
    "window",
    # Of a review item:
    "fold",
    "basis",
    "payload",
    # Of a session:
    "follows_window",
    "presence",
    # Of a dialog or a card:
    "seen",
    "walk",
}
"""The fields that only FlowState reads: identifiers, hashes and bookkeeping."""
LISTED_WITH_A_DELETE = 100


class WholeText(forms.CharField):
    """Like the pages' `Text`, it has no `maxlength`, and counts a line break as one character."""

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {}

    def to_python(self, value: Any) -> str:
        return as_typed(super().to_python(value))


class Site(admin.AdminSite):
    site_header = site_title = "FlowState admin"
    index_title = "Every table"
    enable_nav_sidebar = False

    def has_permission(self, request: HttpRequest) -> bool:
        return signin.is_owner(request)

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """There is no password to ask for."""
        return redirect("admin:index") if self.has_permission(request) else signin.access_denied(request)

    def password_change(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return redirect("admin:index")


site = Site()


class ReadOnlyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_per_page = 50
    show_full_result_count = False
    ordering = ["-pk"]
    is_list_only = False
    """Whether its rows get no page. Some sign-in models have a hash as their key, which the address would show."""

    def has_module_permission(self, request: HttpRequest) -> bool:
        return True  # The site has let nobody but the owner in.

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return obj is None or not self.is_list_only

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def get_list_display_links(self, request: HttpRequest, list_display: Any) -> Any:
        return None if self.is_list_only else super().get_list_display_links(request, list_display)

    def get_fields(self, request: HttpRequest, obj: Model | None = None) -> Any:
        names = [field.name for field in self.model._meta.concrete_fields]
        return self.fields or [name for name in names if name not in NEVER_SHOWN]

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        row = self.get_object(request, object_id)
        if isinstance(row, Journaled) and row.record_type not in UNNAMED_TYPES:
            return redirect(tags.link(row))
        return redirect("review:who")


class JournaledAdmin(ReadOnlyAdmin):
    """An admin whose `write` calls the same function as the tools, the pages and the commands, never `save()`."""

    editable: tuple[str, ...] = ()
    add_fields: tuple[str, ...] = ()
    """The fields of the form for a new row. With none, rows cannot be added here."""
    deletable = True
    formfield_overrides = {CharField: {"form_class": WholeText}, TextField: {"form_class": WholeText}}

    def write(self, row: Any, values: dict[str, Any], actor: Actor) -> Journaled:
        """Make a row if `row` is None, or set these of its fields."""
        raise NotImplementedError

    def editable_on(self, row: Any) -> Iterable[str]:
        return self.editable

    def has_add_permission(self, request: HttpRequest) -> bool:
        return bool(self.add_fields)

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return True

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.deletable and not getattr(obj, "is_everywhere", False)

    def get_fields(self, request: HttpRequest, obj: Model | None = None) -> Any:
        return super().get_fields(request, obj) if obj else self.add_fields

    def get_readonly_fields(self, request: HttpRequest, obj: Model | None = None) -> Any:
        return [name for name in self.get_fields(request, obj) if name not in self.editable_on(obj)] if obj else []

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        return frame.read_locked(request, partial(super().get_object, request, object_id, from_field))

    def get_form(self, request: HttpRequest, obj: Model | None = None, change: bool = False, **kwargs: Any) -> Any:
        model_admin = self
        actor = signin.actor_of(request)

        class Form(forms.ModelForm):  # type: ignore[type-arg]
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options)
                for field in self.fields.values():
                    field.show_hidden_initial = change  # So that only what was typed counts as changed.

            def clean(self) -> None:
                """Stop at a field that has changed meanwhile, then rehearse the write to show any refusal."""
                for name in self.changed_data if change else ():
                    seen = self.add_initial_prefix(name)
                    stored = self.fields[name].prepare_value(self.initial[name])
                    if seen in self.data and _differs(self.data[seen], stored):
                        words = dict(getattr(self.fields[name], "choices", ())).get(stored, stored)
                        now = one_line(str(words or ""), 300)
                        self.add_error(name, f"This was changed to “{now}” meanwhile. Save again to replace that.")
                        # Update the hidden initial value, so that a second Save goes through.
                        self.data = self.data.copy()  # type: ignore[attr-defined]
                        self.data[seen] = stored
                try:
                    if not self.errors:
                        with numbers.rehearsal():
                            model_admin.write_form(self, actor)
                except Refusal as refusal:
                    named = refusal.extras.get("field")
                    self.add_error(str(named) if named in self.fields else None, wording.refusal(refusal))

        return super().get_form(request, obj, change, form=Form, **kwargs)

    def write_form(self, form: Any, actor: Actor) -> Journaled:
        stored = self.model.objects.filter(pk=form.instance.pk).first()
        values = {name: form.cleaned_data[name] for name in (form.changed_data if stored else form.fields)}
        for name, value in values.items():
            if isinstance(value, str):
                secrets.check(name, value)
        if secrets.field_with_labelled_secret(form.cleaned_data) in values:
            secrets.check_together(form.cleaned_data)
        return self.write(stored, values, actor)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.pk = self.write_form(form, signin.actor_of(request)).pk
        obj.refresh_from_db()

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        large = [root for root in objs if isinstance(root, Project) and contents.is_large(root)]
        small = (root for root in objs if root not in large)
        going = [*large, *dict.fromkeys(row for root in small for row in Removal.for_row(root).rows)]
        protected = [str(root) for root in objs if not self.has_delete_permission(request, root)]
        to_delete = [f"{row.reference} {row.title[:80]}" for row in going[:LISTED_WITH_A_DELETE]]
        model_count = Counter(str(row._meta.verbose_name_plural) for row in going)
        for project in large:
            for record_type, count in contents.count_by_type(project, contents.going_along(project)).items():
                model_count[str(lookup.model_of(record_type)._meta.verbose_name_plural)] += count
        perms_needed: set[str] = set()
        return to_delete, dict(model_count), perms_needed, protected

    def delete_model(self, request: HttpRequest, obj: Journaled) -> None:
        intake.delete_now(obj, project=Project.objects.get(pk=obj.project_pk), actor=signin.actor_of(request))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for row in list(queryset):
            if self.model.objects.contains(row):  # It may have gone with an earlier one.
                self.delete_model(request, row)

    # The journal is the log. The admin's own would keep a copy of each row's text.
    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        pass

    def log_change(self, *args: Any, **kwargs: Any) -> Any:
        pass

    def log_deletions(self, *args: Any, **kwargs: Any) -> Any:
        pass


def _differs(seen: str, stored: object) -> bool:
    return seen.split() != str(stored or "").split()
