"""Keeping the relay address out of chats that are stored elsewhere, even if an app on this computer has logged it."""

import json
import re
from dataclasses import replace

from flowstate_site.tools.calls import Answer
from relay.device import state


def without_relay_address(answer: Answer) -> Answer:
    if (enrolment := state.find()) is None:
        return answer
    # A short handle may be a word, so that one goes only before its domain.
    domain = "" if len(enrolment.handle) >= 10 else re.escape(enrolment.hostname.removeprefix(enrolment.handle))
    handle, mask = re.compile(f"{enrolment.handle}(?={domain})", re.I | re.A), "*" * len(enrolment.handle)
    structured = answer.structured and json.loads(handle.sub(mask, json.dumps(answer.structured)))
    return replace(answer, text=handle.sub(mask, answer.text), structured=structured)
