"""The filters of the timeline and "Who did what"."""

from django import forms
from django.http import QueryDict

from identity.actor import Actor
from identity.models import Author
from memory.journal import timeline
from memory.models import Project
from memory.models.base import MAX_ID
from review.pages.forms import Filter, PeriodFilter, Text
from review.pages.frame import PER_PAGE


class Length(Filter):
    """How many lines a page of changes has. Undo asks for more where its own line would push the undone one off."""

    lines = forms.IntegerField(required=False, min_value=PER_PAGE, max_value=2 * PER_PAGE)

    @property
    def wanted(self) -> int:
        return self.value("lines") or PER_PAGE

    @property
    def longer(self) -> int:
        return min(self.wanted + 10, 2 * PER_PAGE)


class IdCursor(Filter):
    """Pages through a list by id: the next page holds the rows whose id is below `before`."""

    before = forms.IntegerField(required=False, min_value=1, max_value=MAX_ID, widget=forms.HiddenInput)


class AuthorFilter(PeriodFilter):
    app = forms.ChoiceField(required=False)
    model = forms.ChoiceField(required=False)
    machine = forms.ChoiceField(required=False)

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data)
        self._authors = list(Author.objects.all())
        owners = {str(author) for author in self._authors if author.is_owner}
        for name in ("app", "model", "machine"):
            values = sorted({_value(author, name) for author in self._authors} - {""}, key=str.casefold)
            self.set_choices(name, [(value, "you" if value in owners else value) for value in values])

    def set_choices(self, name: str, choices: list[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [("", "Any"), *choices]
        # A value from an old bookmark stays in the box, beside its message.
        typed = self.data.get(name)
        if typed and not field.valid_value(typed):
            field.widget.choices = [("", "Any"), *choices, (typed, typed)]

    @property
    def authors(self) -> list[Author] | None:
        chosen = {name: self.value(name) for name in ("app", "model", "machine") if self.value(name)}
        if not chosen:
            return None
        return [author for author in self._authors if all(_value(author, name) == chosen[name] for name in chosen)]


class SessionFilter(Filter):
    session = forms.IntegerField(required=False, min_value=1, max_value=MAX_ID, widget=forms.HiddenInput)


class WhoFilter(AuthorFilter, IdCursor, SessionFilter):
    project = forms.ChoiceField(required=False)

    field_order = ["app", "model", "machine", "project", "since", "until"]

    def __init__(self, data: QueryDict, actor: Actor) -> None:
        super().__init__(data)
        visible = Project.objects.visible_to(actor).order_by("key")
        self.set_choices("project", [(str(pk), name) for pk, name in visible.values_list("pk", "name")])


class TimelineFilter(AuthorFilter):
    q = Text(200, is_stored=False, label="Words")
    type = forms.ChoiceField(required=False)
    order = forms.ChoiceField(required=False, choices=[("", "Newest first"), ("oldest", "Oldest first")])
    after = forms.CharField(required=False, widget=forms.HiddenInput)
    """The cursor: the place in the timeline after which this page starts."""

    field_order = ["q", "type", "app", "machine", "since", "until", "order"]

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data)
        del self.fields["model"]  # Only "Who did what" offers this filter.
        self.set_choices("type", [(name, name.capitalize()) for name in (*timeline.TYPES, timeline.SESSIONS)])

    def clean_after(self) -> timeline.Place | None:
        try:
            return timeline.Place.parse(self.cleaned_data["after"]) if self.cleaned_data["after"] else None
        except (ValueError, OverflowError) as error:
            raise forms.ValidationError("The link to this page is damaged, so this is the first.") from error

    @property
    def timeline_filter(self) -> timeline.Filter:
        return timeline.Filter(
            type=self.value("type") or "",
            authors=self.authors,
            since=self.period["since"],
            before=self.period["before"],
            text=self.value("q") or "",
            oldest_first=self.value("order") == "oldest",
        )


def _value(author: Author, name: str) -> str:
    return str(author) if name == "app" else getattr(author, name)
