"""The name that this FlowState goes by on its pages. It is only a label."""

from identity.actor import Actor
from memory import journal
from memory.journal import Saved
from memory.models import Event
from memory.text import names, secrets
from memory.work import projects
from review.models import Preference

DEFAULT = "Main FlowState"
KEY = "display_name"


def display_name() -> str:
    return Preference.objects.filter(key=KEY).values_list("value", flat=True).first() or DEFAULT


def rename(name: str, *, actor: Actor) -> Saved[Preference]:
    """Set this FlowState's name. An empty one brings the default back."""
    name = names.clean(name) if name else ""
    secrets.check("name", name)
    everywhere = projects.everywhere()
    with journal.change(actor, project=everywhere, by_review=True) as change:
        row = Preference.objects.filter(key=KEY).first() or change.create(Preference(project=everywhere, key=KEY))
        change.update(row, value=name)
        change.describe_as(row, Event.MODE)
    return Saved(row, change.receipt)
