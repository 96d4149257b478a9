"""The brief: what an app should know about a project before it starts, within a fixed size."""

from memory.recall.brief.layout import project_list, write
from memory.recall.brief.sizes import SIZES
from memory.recall.brief.status import Visit

__all__ = ["SIZES", "Visit", "project_list", "write"]
