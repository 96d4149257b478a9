"""Import the MCP SDK, for a process that is about to serve."""

from importlib import import_module

from pydantic import BaseModel, ConfigDict


def load() -> None:
    """It has hundreds of models, of which a server uses a few dozen. Each is then built at its first use."""
    usual, BaseModel.model_config = BaseModel.model_config, ConfigDict(defer_build=True)
    try:
        import_module("mcp")
    finally:
        BaseModel.model_config = usual
