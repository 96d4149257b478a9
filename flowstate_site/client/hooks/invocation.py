"""All that an app has given one run of the hook. The service may answer it, and has another environment."""

import os
import sys
from functools import cache

INPUT_BYTES = 20_000_000
VARIABLES = ("FLOWSTATE_", "GROK_HOOK_EVENT", "COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR")
"""The beginnings of the names that matter. The rest of an app's environment may hold its keys."""


class Invocation:
    """It is no NamedTuple, since the hook is spared the import of `typing`."""

    def __init__(self, sent: bytes, variables: dict[str, str], working_folder: str) -> None:
        self.sent = sent
        self.variables = variables
        self.working_folder = working_folder


@cache
def of_this_process() -> Invocation:
    """Read stdin, which can be done only once."""
    variables = {name: os.environ[name] for name in os.environ if name.startswith(VARIABLES)}
    try:
        working_folder = os.getcwd()  # noqa: PTH109 - the hook is spared the import of pathlib
    except OSError:  # It has been deleted.
        working_folder = ""
    return Invocation(sys.stdin.buffer.read(INPUT_BYTES), variables, working_folder)
