"""What the hook and the memory that it asks have to agree on."""

from typing import NamedTuple

SAVING_TOOLS = ("log_work", "manage_problems", "manage_memory", "manage_links")
"""The tools that write the records which a hook may tell."""
MOST_FILES = 10
"""The memory looks at no more files for one occasion, so the hook must not count any others as read."""


class Occasion(NamedTuple):
    """What has just happened in a chat. One command can both read files and fail."""

    told: tuple[int, ...] = ()
    """The keys of the records that the chat has been given."""
    saved: tuple[str, ...] = ()
    """The codes of the changes that the chat itself has saved."""
    prompt: str = ""
    is_first_task: bool = False
    files: tuple[str, ...] = ()
    """These are full paths, but for a team's server they start at the checkout's root."""
    command: str = ""
    error: str = ""
    """The output of the command, if it failed."""
    starts_subagent: bool = False
    session: str = ""
    """The app's id for the chat, by which its own transcript is known."""
    told_passages: tuple[int, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.prompt or self.files or self.error or self.starts_subagent)


class Said(NamedTuple):
    text: str = ""
    records: tuple[int, ...] = ()
    was_a_task: bool = False
    """Whether the prompt was more than small talk."""
