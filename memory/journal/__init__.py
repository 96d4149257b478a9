"""Every write to the owner's data, with who made it and each row before and after."""

from memory.journal.changes import OpenChange, Receipt, Saved, change, lock, lock_project_names, rehearsal
from memory.journal.protection import Protected

__all__ = ["OpenChange", "Protected", "Receipt", "Saved", "change", "lock", "lock_project_names", "rehearsal"]
