"""What the pages' forms share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict
from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from memory.models import snapshots
from memory.text import secrets
from memory.text.limits import one_line
from review import wording


class Text(forms.CharField):
    """A text field without `maxlength`, by which a browser would cut a pasted text and say nothing."""

    def __init__(
        self, limit: int, *, rows: int = 0, is_stored: bool = True, required: bool = False, **options: Any
    ) -> None:
        widget = forms.Textarea({"rows": rows}) if rows else forms.TextInput({"autocomplete": "off"})
        super().__init__(max_length=limit, widget=widget, required=required, **options)
        self.is_stored = is_stored

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"dir": "auto"}

    def to_python(self, value: Any) -> str:
        return as_typed(super().to_python(value))


class Day(forms.DateField):
    def __init__(self, **options: Any) -> None:
        widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
        invalid = {"invalid": "Write a date like 2027-01-31."}
        super().__init__(required=False, widget=widget, input_formats=["%Y-%m-%d"], error_messages=invalid, **options)

    def validate(self, value: date | None) -> None:
        if value and not 1900 < value.year < 9000:
            raise forms.ValidationError(self.error_messages["invalid"])


class Form(forms.Form):
    def full_clean(self) -> None:
        """Look for secrets in what was typed. A text that is stored already must not block an edit of the others."""
        super().full_clean()
        cleaned = dict(getattr(self, "cleaned_data", {}))
        named_elsewhere = secrets.field_with_labelled_secret(cleaned)
        for name, value in cleaned.items():
            field = self.fields.get(name)
            is_new = isinstance(field, Text) and field.is_stored and value != as_typed(self.stored(name))
            if not is_new:
                continue
            kind = secrets.NAMED_ELSEWHERE if name == named_elsewhere else secrets.find(value)
            if kind:
                self.add_error(name, f"This seems to hold a secret ({kind}). Say where it is kept instead.")

    def stored(self, name: str) -> object:
        return self.initial.get(name)

    @contextmanager
    def refusals(self, field: str | None = None) -> Iterator[None]:
        """Show a refusal from the block beside the field that it names, else beside `field`, else above the form."""
        try:
            yield
        except Refusal as refusal:
            named = refusal.extras.get("field")
            self.add_error(str(named) if named in self.fields else field, wording.refusal(refusal))


class Filter(Form):
    """A form in the query string. A bad value gets its message, and the others still apply."""

    def value(self, name: str) -> Any:
        self.is_valid()
        return self.cleaned_data.get(name)


class PeriodFilter(Filter):
    since = Day(label="From")
    until = Day(label="To")

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", "This is before the first day.")

    @property
    def period(self) -> dict[str, datetime | None]:
        since, until = self.value("since"), self.value("until")
        return {
            "since": _midnight(since) if since else None,
            "before": _midnight(until + timedelta(days=1)) if until else None,
        }


class Made(NamedTuple):
    name: str
    page: str
    edit_page: str


class EditForm(Form):
    """Saves only the fields that were typed in, and stops at one that somebody else has changed meanwhile."""

    seen = forms.CharField(widget=forms.HiddenInput, required=False)
    made: Made | None = None
    """What this very form has created already, as when the browser has gone back to it."""

    def __init__(self, data: QueryDict | None, present: Mapping[str, Any]) -> None:
        self.present = present
        self.changes: dict[str, Any] = {}
        seen = " ".join(map(_digest, present.values()))
        # What was typed into the form that created the row is laid over it, to be looked at before it is saved.
        self.is_carried_over = bool(data and "carry_over" in data)
        typed: Any = data.copy() if data else None
        if self.is_carried_over:
            typed = {name: typed.get(name) or as_typed(value) for name, value in present.items()} | {"seen": seen}
        super().__init__(typed, initial={**present, "seen": seen})
        self.fields = {name: field for name, field in self.fields.items() if name in present or name == "seen"}

    def clean(self) -> None:
        seen = dict(zip(self.present, self.cleaned_data.get("seen", "").split(), strict=False))
        for name, value in self.present.items():
            now = _digest(value)
            was = seen.setdefault(name, now)
            if name not in self.cleaned_data or _digest(self.cleaned_data[name]) in (was, now):
                continue
            self.changes[name] = self.cleaned_data[name]
            if was != now:
                shown = one_line(self.in_words(name, value), 300)
                self.add_error(name, f"This was changed to “{shown}” meanwhile. Save again to replace that.")
                seen[name] = now
        self.data["seen"] = " ".join(seen.values())  # type: ignore[index]
        if self.is_carried_over:
            self.add_error(None, "What you typed is filled in below, and not saved yet. Check it, and press Save.")

    def stored(self, name: str) -> object:
        return self.present.get(name)

    def in_words(self, name: str, value: object) -> str:
        choices = dict(getattr(self.fields[name], "choices", ()))
        return ", ".join(value) if isinstance(value, list) else str(choices.get(value, value or ""))


def as_typed(text: object) -> str:
    """Return the text stripped, and with plain line breaks: a browser sends each as CRLF."""
    return str(text or "").replace("\r\n", "\n").replace("\r", "\n").strip()


def lines_of(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def _midnight(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time()))


def _digest(value: object) -> str:
    return snapshots.digest(as_typed(value))[:12]
