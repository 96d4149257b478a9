"""Writes that were still saving when their caller stopped waiting. The window's next answer says how they ended."""

from collections import deque
from concurrent.futures import Future
from typing import NamedTuple

from flowstate_site.mcp.calls import Answer
from flowstate_site.mcp.workers import Job
from identity.actor import Actor

NOTICES_PER_ANSWER = 2


class LateWrite(NamedTuple):
    window: str
    tool: str
    outcome: Future[Answer]


# The queue is bounded, because a window may never call again. Only the event loop touches it.
_unreported: deque[LateWrite] = deque(maxlen=200)


def watch(actor: Actor, job: Job[Answer]) -> None:
    _unreported.append(LateWrite(actor.window, actor.tool, job.future))


def collect(actor: Actor) -> tuple[str, ...]:
    ended = [write for write in _unreported if write.window == actor.window and write.outcome.done()]
    for write in ended[:NOTICES_PER_ANSWER]:
        _unreported.remove(write)
    return tuple(map(_notice, ended[:NOTICES_PER_ANSWER]))


def _notice(write: LateWrite) -> str:
    earlier = f"Your earlier {write.tool} call, which did not answer in time,"
    answer = write.outcome.result()
    if receipt := answer.receipt:
        return f"{earlier} was saved: {', '.join(receipt.saved[:5])} (change {receipt.change.code})."
    if answer.code == "flowstate_unavailable":
        return f"{earlier} lost the database, and may or may not have been saved. Check the history."
    return f"{earlier} saved nothing."
