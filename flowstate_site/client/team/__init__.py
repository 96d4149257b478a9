"""A computer whose apps use a team's server, and what that server offers it besides MCP."""
