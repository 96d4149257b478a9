"""The MCP door: the tools, the one gate that every call passes, and the two transports."""
