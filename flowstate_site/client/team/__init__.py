"""The client for a team's server. It is imported only on a computer that has joined one."""
