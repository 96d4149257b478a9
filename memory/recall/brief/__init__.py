"""The brief: what an app should know about a project before it starts, within a fixed size."""

from memory.recall.brief.commits import not_captured
from memory.recall.brief.fitting import Brief
from memory.recall.brief.layout import fits_an_answer, name_line, project_list, without_project, write, write_as_of
from memory.recall.brief.sizes import SIZES
from memory.recall.brief.status import Visit

__all__ = [
    "SIZES",
    "Brief",
    "Visit",
    "fits_an_answer",
    "name_line",
    "not_captured",
    "project_list",
    "without_project",
    "write",
    "write_as_of",
]
