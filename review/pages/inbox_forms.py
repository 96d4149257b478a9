"""The inbox's filter, and the forms that approve and reject an item."""

from typing import Any

from django import forms
from django.db.models import Q
from django.http import QueryDict

from identity.actor import Actor
from memory.models import Category, Priority, Project
from memory.models.base import MAX_ID
from memory.models.records import priority_choices
from memory.text import limits
from review import decisions, kinds
from review.kinds.base import Choice
from review.kinds.deletes import name_to_confirm
from review.models import Item, ItemKind
from review.models.items import ALL_SUMMARIES, EDITS, QUOTE, ItemQuerySet, kind_choices
from review.pages.forms import Filter, Form, Text, lines_of
from review.pages.rules import RuleForm

GUARD_FIELDS = ("block_commands", "block_paths")


class InboxFilter(Filter):
    project = forms.IntegerField(required=False, min_value=1, max_value=MAX_ID)
    kind = forms.ChoiceField(required=False, choices=kind_choices)
    group = Text(64, is_stored=False)
    newest = forms.IntegerField(required=False, min_value=0, max_value=MAX_ID)
    """The last item that the page knew of."""

    @property
    def is_for_summaries(self) -> bool:
        group = str(self.value("group") or "").partition("-")[0]
        return self.value("kind") == ItemKind.SESSION_SUMMARY or group == ALL_SUMMARIES

    def items(self, actor: Actor, *, but: str = "") -> ItemQuerySet:
        """Return what waits or, where they are asked for, the session summaries."""
        items = Item.objects.summaries_for(actor) if self.is_for_summaries else Item.objects.waiting_for(actor)
        return self._narrow(items, but)

    def decided(self, actor: Actor) -> ItemQuerySet:
        """Return the items that were listed here until they were decided."""
        items = Item.objects.visible_to(actor).exclude(status=Item.Status.PENDING)
        summaries = Q(kind=ItemKind.SESSION_SUMMARY)
        return self._narrow(items.filter(summaries if self.is_for_summaries else ~summaries))

    def _narrow(self, items: ItemQuerySet, but: str = "") -> ItemQuerySet:
        if self.value("group") and but != "group":
            items = items.in_group(self.value("group"))
        names = [name for name in ("project", "kind") if name != but]
        return items.filter(**{name: self.value(name) for name in names if self.value(name)})


class DecisionForm(Form):
    """The form that approves an item. It keeps only the fields that this item takes."""

    summary = Text(limits.SUMMARY, rows=2, required=True)
    details = Text(limits.DETAILS, rows=6)
    component = Text(limits.NAME)
    priority = forms.TypedChoiceField(choices=Priority.choices, coerce=lambda value: Priority(int(value)))
    category = forms.ChoiceField(choices=Category.choices)
    block_commands = RuleForm.base_fields["block_commands"]
    block_paths = RuleForm.base_fields["block_paths"]
    move_to = forms.ModelChoiceField(Project.objects.none(), empty_label=None, label="Move it to")
    confirm_name = Text(limits.NAME, required=True, is_stored=False, label="To delete the project, type its name")
    is_sure = forms.BooleanField(
        label="I know that this loosens a safeguard", error_messages={"required": "Tick this to go ahead."}
    )

    use_required_attribute = False

    def __init__(self, item: Item, actor: Actor, data: QueryDict | None = None) -> None:
        # A visitor may be an AI, which must not put its own words under an app's name or the owner's.
        self.editable = kinds.handler_for(item).editable(item) if actor.is_owner else ()
        self.proposed = _as_fields({"summary": item.summary, "details": item.details, **item.payload})
        self.proposed["move_to"] = item.target_id
        undone = decisions.undone_answer(item).get("payload", {}).get(EDITS, {}) if self.editable and not data else {}
        self.undone_edits = {name: value for name, value in _as_fields(undone).items() if name in undone}
        # What a form leaves out stays as it was proposed.
        super().__init__({**self.proposed, **data.dict()} if data else None, initial=self.proposed | self.undone_edits)
        asked = set(self.editable)
        if item.target_id and actor.is_owner:
            asked.add("move_to")
        if name_to_confirm(item):
            asked.add("confirm_name")
        if kinds.handler_for(item).loosens(item):
            asked.add("is_sure")
        self.fields = {name: field for name, field in self.fields.items() if name in asked}
        if isinstance(field := self.fields.get("priority"), forms.ChoiceField):
            field.choices = priority_choices(item.kind)
        # A session's summary has no words until someone gives it some.
        if "summary" in self.fields and not item.summary:
            self.fields["summary"].required = False
        if isinstance(field := self.fields.get("move_to"), forms.ModelChoiceField):
            field.queryset = Project.objects.visible_to(actor).exclude(pk=item.project_id).order_by("name")

    def edit_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.editable]

    def other_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name not in self.editable]

    def choice(self) -> Choice:
        typed: dict[str, Any] = self.cleaned_data
        edits = {name: typed[name] for name in self.editable if self._was_edited(name)}
        edits |= {name: lines_of(edits[name]) for name in GUARD_FIELDS if name in edits}
        return Choice(edits, move_to=typed.get("move_to"), confirm_name=typed.get("confirm_name", ""))

    def _was_edited(self, name: str) -> bool:
        field = self.fields[name]
        return field.to_python(self.proposed[name]) != field.to_python(self[name].data)


class RejectionForm(Form):
    reason = Text(QUOTE, label="Reason")


def _as_fields(values: dict[str, Any]) -> dict[str, Any]:
    """Return what an item proposes, or the edits to it, as the form's fields hold them."""
    plain = {name: values.get(name, "") for name in ("summary", "details", "component", "priority", "category")}
    return plain | {name: "\n".join(values.get(name, ())) for name in GUARD_FIELDS}
