"""Every tool, in the order in which apps are shown them."""

from flowstate_site.tools.actions.log_work import log_work
from flowstate_site.tools.actions.manage_projects import manage_projects
from flowstate_site.tools.actions.search import search
from flowstate_site.tools.actions.start_here import start_here
from flowstate_site.tools.registry import Profile, Tool

TOOLS = {tool.name: tool for tool in (start_here, log_work, search, manage_projects)}


def listed(profile: str) -> list[Tool]:
    return [tool for tool in TOOLS.values() if tool.profile <= Profile[profile.upper()]]
