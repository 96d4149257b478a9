"""The one way to say no. It needs only the standard library, because the shim raises it too."""

from typing import Any


class Refusal(Exception):
    """A request that was not carried out, and changed nothing.

    Programs act on `code`, so a code never changes its meaning. `message` names the cause, `next_step` says what
    to do about it, and `extras` become further keys of a tool's answer. `for_owner` takes the place of both
    sentences on the owner's pages, where `review.wording` cannot make good ones of them.
    """

    def __init__(self, code: str, message: str, next_step: str, *, for_owner: str = "", **extras: object) -> None:
        super().__init__(f"{message} {next_step}")
        self.code = code
        self.message = message
        self.next_step = next_step
        self.for_owner = for_owner
        self.extras: dict[str, Any] = extras

    def as_dict(self) -> dict[str, object]:
        return {"error": self.code, "message": self.message, "next": self.next_step, **self.extras}
