"""An MCP server with no tools, for an app that has FlowState twice. One that simply ended would be shown as broken."""

import json
import sys
from contextlib import suppress

from flowstate_site import __version__
from flowstate_site.lib import control, handshake, jsonrpc

METHOD_NOT_FOUND = -32601


def serve(instructions: str = "") -> None:
    for line in sys.stdin.buffer:
        with suppress(ValueError, RecursionError):  # A line that is no JSON has no id to answer to.
            if reply := _answer(json.loads(line), instructions):
                sys.stdout.buffer.write(handshake.encode(reply))
                sys.stdout.buffer.flush()


def _answer(message: object, instructions: str) -> control.Message | None:
    result: control.Message
    match message:
        case {"id": request_id, "method": "initialize", "params": {"protocolVersion": version}}:
            server = {"name": "flowstate", "version": __version__}
            result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": server}
            if instructions:
                result["instructions"] = instructions
        case {"id": request_id, "method": "tools/list"}:
            result = {"tools": []}
        case {"id": request_id, "method": "ping"}:
            result = {}
        case {"id": request_id, "method": _}:  # After `server/discover`, this makes a client send `initialize`.
            return jsonrpc.error(request_id, METHOD_NOT_FOUND, "FlowState's tools come from its other entry.")
        case _:
            return None
    return {"jsonrpc": "2.0", "id": request_id, "result": result}
