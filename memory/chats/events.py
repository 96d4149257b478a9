"""What a line of a transcript can tell, whichever app wrote it."""

from enum import StrEnum
from typing import NamedTuple


class Speaker(StrEnum):
    USER = "user"
    MODEL = "model"
    SUMMARY = "summary"
    """The app's own account of the chat so far, which it writes when the chat no longer fits the model."""


class Act(StrEnum):
    EDIT = "edit"
    COMMIT = "commit"
    SAVE = "save"
    """The chat logged its work in FlowState."""


class InFolder(NamedTuple):
    path: str


class At(NamedTuple):
    """The time of what follows, in seconds since 1970."""

    time: float


class Said(NamedTuple):
    speaker: Speaker
    text: str
    message: str = ""
    """The app's id for the message, where the app can take messages back."""


class Saw(NamedTuple):
    """A tool's output. It is never kept, and only looked through for secrets that the model may go on to repeat."""

    text: str


class Did(NamedTuple):
    act: Act
    call: str
    """The id of the tool call."""
    path: str = ""


class Failed(NamedTuple):
    """A tool call failed or was turned down, so it did not do what it was to do."""

    call: str


class Rewound(NamedTuple):
    """The user took back this message, and all that followed it."""

    message: str


Event = InFolder | At | Said | Saw | Did | Failed | Rewound
