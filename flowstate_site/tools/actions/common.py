"""Arguments that several tools take."""

from typing import Annotated

from flowstate_site.tools.arguments import Arg
from memory.models import Priority, Project

PROJECT = Arg("Name or id.")
PRIORITIES = {word: priority for priority in Priority for word in (priority.label, priority.severity)}

InProject = Annotated[Project, PROJECT]
Offset = Annotated[int, Arg("From next_page.")]
