"""The records that a hook brings to a chat without being asked: for a prompt, a file or a failed command."""

from memory.recall.unasked.occasions import for_failure, for_files, for_prompt, is_a_task, load
from memory.recall.unasked.own_records import written_only_by
from memory.recall.unasked.wording import Recalled

__all__ = ["Recalled", "for_failure", "for_files", "for_prompt", "is_a_task", "load", "written_only_by"]
