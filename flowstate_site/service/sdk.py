"""Import the MCP SDK, for a process that is about to serve."""

from importlib import import_module

from pydantic import BaseModel, ConfigDict


def load() -> None:
    """Import the SDK so that each of its hundreds of models is built at its first use. A server needs a few dozen.

    That takes 0.2 s off the first answer, and 6 MB off the process. pydantic has no public switch for another
    package's models, so its default is patched meanwhile. tests/runtime/test_sdk_import.py fails if that stops working.
    """
    usual, BaseModel.model_config = BaseModel.model_config, ConfigDict(defer_build=True)
    try:
        import_module("mcp")
    finally:
        BaseModel.model_config = usual
