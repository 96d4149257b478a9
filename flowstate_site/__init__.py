"""How FlowState is wired and started: settings, URLs, the command, the MCP tools and the service."""

__version__ = "3.1.0"
