"""Every tool, in the order in which apps are shown them."""

from flowstate_site.mcp.actions import cards
from flowstate_site.mcp.actions.log_work import log_work
from flowstate_site.mcp.actions.manage_data_git import manage_data_git
from flowstate_site.mcp.actions.manage_files import manage_files
from flowstate_site.mcp.actions.manage_handoffs import manage_handoffs
from flowstate_site.mcp.actions.manage_history import manage_history
from flowstate_site.mcp.actions.manage_links import manage_links
from flowstate_site.mcp.actions.manage_memory import manage_memory
from flowstate_site.mcp.actions.manage_methods import manage_methods
from flowstate_site.mcp.actions.manage_problems import manage_problems
from flowstate_site.mcp.actions.manage_projects import manage_projects
from flowstate_site.mcp.actions.manage_review import manage_review
from flowstate_site.mcp.actions.manage_rules import manage_rules
from flowstate_site.mcp.actions.manage_sessions import manage_sessions
from flowstate_site.mcp.actions.manage_skills import manage_skills
from flowstate_site.mcp.actions.manage_todos import manage_todos
from flowstate_site.mcp.actions.manage_variables import manage_variables
from flowstate_site.mcp.actions.search import search
from flowstate_site.mcp.actions.start_here import start_here
from flowstate_site.mcp.registry import Profile, Tool

TOOLS = {
    tool.name: tool
    for tool in (
        start_here,
        log_work,
        search,
        manage_todos,
        manage_problems,
        manage_review,
        manage_handoffs,
        manage_rules,
        manage_links,
        manage_history,
        manage_projects,
        manage_memory,
        manage_sessions,
        manage_files,
        manage_data_git,
        manage_variables,
        manage_methods,
        manage_skills,
        cards.show_conflict_card,
        cards.resolve_conflict_card,
        cards.show_review_card,
        cards.resolve_review_card,
    )
}


def tools_for(profile: str, *, with_cards: bool = False) -> list[Tool]:
    offered = (tool for tool in TOOLS.values() if with_cards or not tool.page)
    return [tool for tool in offered if tool.profile <= Profile[profile.upper()]]
