"""The shape of a line. A segment is held to it as it comes in, so that an odd one is named and never half merged."""

from typing import Any, Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from relay.sync import sharing, wire
from relay.sync.envelopes import MALFORMED, UnreadableError
from relay.sync.membership import ComputerId, Count

_MODELS = {model._meta.label_lower for model in sharing.shared_models()}
_OF_A_CHANGE = {*wire.CHANGE_FIELDS, "author", "project", "undoes"}


class _Row(BaseModel):
    model_config = ConfigDict(strict=True)

    model: str
    key: Count
    uuid: UUID
    subject: UUID
    record_type: str
    record_id: Count
    project: tuple[Count, UUID | None]
    follows: list[str]
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    content: str = ""

    @field_validator("model")
    @classmethod
    def _travels(cls, label: str) -> str:
        if label not in _MODELS:
            raise ValueError("No other computer may write such a row.")
        return label


class _Line(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow")

    needs: dict[ComputerId, Count] = {}
    clock: Count = 0
    project: tuple[Count, UUID | None] | None = None
    rows: list[_Row] = []

    @model_validator(mode="after")
    def _has_its_change(self) -> Self:
        if self.rows and not self.model_fields_set >= _OF_A_CHANGE:
            raise ValueError("A field of the change is missing.")
        return self


def check(lines: list[bytes]) -> None:
    try:
        for line in lines:
            _Line.model_validate_json(line)
    except ValidationError:
        raise UnreadableError(MALFORMED) from None
