"""Records flowstate_site/client/opening.json from a real service: python -m tests.support.opening"""

import json

from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from flowstate_site.client import opening
from tests.support.computer import temporary_computer

APP = {"name": "an app", "version": "1"}
LISTS = [method for method in opening.METHODS if method.endswith("/list")]
TOOLS = ("core", "default", "full")


def stateless(capabilities=None, version=MODERN_PROTOCOL_VERSIONS[-1]):
    fields = {"protocolVersion": version, "clientInfo": APP, "clientCapabilities": capabilities or {}}
    return {"_meta": {f"io.modelcontextprotocol/{name}": value for name, value in fields.items()}}


def handshake(capabilities=None, version=HANDSHAKE_PROTOCOL_VERSIONS[-1]):
    return {"protocolVersion": version, "clientInfo": APP, "capabilities": capabilities or {}}


def ask(window, method, **params):
    window.send(method, **params)
    answer = window.receive()
    return answer.get("result", answer.get("error"))


def connected(computer, **variables):
    """A window that has waited for the service, which from then on gives every answer."""
    window = computer.window(handshake=False, **variables)
    ask(window, "ping")
    return window


def record(computer):
    window = connected(computer)
    recorded = {"versions": list(HANDSHAKE_PROTOCOL_VERSIONS), "initialize": ask(window, "initialize", **handshake())}
    recorded |= {method: ask(window, method) for method in LISTS if method != "tools/list"}
    recorded["server/discover"] = ask(window, "server/discover", **stateless())
    recorded["stateless"] = ask(window, "resources/list", **stateless())
    del recorded["stateless"]["resources"]
    for tools in TOOLS:
        window = connected(computer, FLOWSTATE_TOOLS=tools)
        ask(window, "initialize", **handshake())
        recorded[f"tools/list {tools}"] = ask(window, "tools/list")
    return "{\n" + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in recorded.items()) + "\n}\n"


if __name__ == "__main__":
    with temporary_computer() as computer:
        opening.RECORDING.write_text(record(computer), newline="\n")
