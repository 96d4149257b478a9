"""An older FlowState must pause rather than misread, so whatever a line can hold is pinned to the format's number."""

from pathlib import Path

from identity.models import LASTING
from memory.models import Event
from relay.sync import cards, envelopes, sharing, wire
from relay.sync.membership import Computer, Key


def describe(field):
    choices = sorted(str(value) for value, _ in field.flatchoices)
    return " ".join([field.get_internal_type(), *(["or null"] if field.null else []), *choices])


def what_travels():
    yield f"events: {' '.join(sorted(Event.values))}"
    yield f"change: {' '.join(sorted(wire.CHANGE_FIELDS))}"
    yield f"author: {' '.join(LASTING)}"
    for part in (cards.Header, cards.Content, Computer, Key):
        yield f"card, {part.__name__}: {' '.join(sorted(part.model_fields))}"
    yield from sorted(
        f"{model._meta.label_lower}.{field.attname}: {describe(field)}"
        for model in sharing.shared_models()
        for field in model._meta.concrete_fields
    )


def test_what_travels_changes_only_with_the_format():
    pinned = Path(__file__).with_name(f"format-{envelopes.FORMAT}.txt")
    advice = "Raise envelopes.FORMAT, pin the new format in a file of its own, and describe it in docs/sync-format.md."
    assert list(what_travels()) == pinned.read_text().splitlines(), advice
