"""Looking for secrets in what is already stored, which an import or an older pattern may have let through."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from django.db import models

from identity.models import Author
from memory.models import Attachment, Revision, RowChange, Variable, journaled_models
from memory.text import secrets
from memory.work import attachments

TEXT_FIELDS = (models.TextField, models.CharField, models.JSONField)
NOT_TEXT = {"uuid", "key", "fold", "basis", "sha256", "baseline"}
"""These fields hold no words, and their hashes would look like keys."""


class Suspect(NamedTuple):
    project: int | None
    reference: str
    field: str
    kind: str
    only_in_history: bool = False


def find_secrets() -> list[Suspect]:
    """Return where each suspected secret is, and never its value."""
    found: dict[tuple[str, str], Suspect] = {}
    for suspect in (*_in_rows(), *_in_files(), *_in_history(), *_in_bookkeeping()):
        found.setdefault((suspect.reference, suspect.field), suspect)
    return list(found.values())


def suspect_fields(values: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Yield the name of each field that holds a secret, and the kind of secret."""
    for name in values:
        if name in NOT_TEXT:
            continue
        for text in _texts(values[name]):
            if kind := secrets.find(text):
                yield name, kind
                break


def _in_rows() -> Iterator[Suspect]:
    for model in journaled_models():
        names = [field.name for field in model._meta.concrete_fields if isinstance(field, TEXT_FIELDS)]
        for row in model._default_manager.order_by("pk").iterator():
            values = {name: getattr(row, name) for name in names}
            if isinstance(row, Variable):
                values["value"] = {row.name: row.value}
            for name, kind in suspect_fields(values):
                yield Suspect(row.project_pk, row.reference, name, kind)


def _in_files() -> Iterator[Suspect]:
    for attachment in Attachment.objects.order_by("pk").iterator():
        if kind := secrets.find(attachments.text_of(attachment)):
            yield Suspect(attachment.project_pk, attachment.reference, "content", kind)


def _in_history() -> Iterator[Suspect]:
    """Yield the secrets that were edited out or deleted, which the journal still has in a `before`."""
    variable_names = dict(Variable.objects.values_list("pk", "name"))
    for entry in RowChange.objects.filter(before__isnull=False).order_by("-pk").iterator():
        values: dict[str, Any] = dict(entry.before or {})
        if entry.model == Variable._meta.label_lower:
            # An edit holds only what it changed. Going backwards, each rename gives the name for the edits before it.
            name = variable_names[entry.key] = values.get("name", variable_names.get(entry.key, ""))
            values["value"] = {name: values.get("value")}
        for name, kind in suspect_fields(values):
            yield Suspect(entry.project_id, entry.reference, name, kind, only_in_history=True)


def _in_bookkeeping() -> Iterator[Suspect]:
    for author in Author.objects.order_by("pk").values("pk", "app", "sign_in", "model", "machine"):
        for name, kind in suspect_fields(author):
            yield Suspect(None, f"author #{author['pk']}", name, kind)
    for pk, project, branch in Revision.objects.order_by("pk").values_list("pk", "project", "branch"):
        if kind_in_branch := secrets.find(branch):
            yield Suspect(project, f"revision #{pk}", "branch", kind_in_branch)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for part in value:
            yield from _texts(part)
    elif isinstance(value, dict):
        for name, part in value.items():
            yield from _texts(part)
            if isinstance(part, str) and name not in NOT_TEXT:
                yield f"{name}={part}"  # Apart, neither would look like a password.
