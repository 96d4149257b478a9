"""Answering an app's opening requests while the service is still starting, so that the app does not wait for it.

Those answers depend only on the program. `opening.json` is a recording of the service's, and a test holds the two
equal. Whatever is unusual in a request leaves it to the service.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

from flowstate_site import __version__
from flowstate_site.lib.control import Message

RECORDING = Path(__file__).with_suffix(".json")
METHODS = ("initialize", "server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list")
CARDS = "io.modelcontextprotocol/ui"
_META = "io.modelcontextprotocol/"


def result_for(request: Message, initialize: Message | None, tools: str) -> Message | None:
    """`initialize` is that request if the app has sent it, and `tools` the set of tools that it is shown."""
    method, params = request["method"], request.get("params", {})
    if method not in METHODS or not isinstance(params, dict):
        return None
    recorded = _recording()
    if recorded["initialize"]["serverInfo"]["version"] != __version__:
        return None
    if method == "initialize":
        version = params.get("protocolVersion")
        is_usual = version in recorded["versions"] and _is_app(params.get("clientInfo"), params.get("capabilities"))
        return {**recorded[method], "protocolVersion": version} if is_usual and not initialize else None

    meta = params.get("_meta", {})
    if params.keys() - {"_meta"} or not isinstance(meta, dict):
        return None
    if f"{_META}protocolVersion" in meta:
        capabilities, envelope = meta.get(f"{_META}clientCapabilities"), recorded["stateless"]
        is_known = meta[f"{_META}protocolVersion"] in recorded["server/discover"]["supportedVersions"]
        if not (is_known and _is_app(meta.get(f"{_META}clientInfo"), capabilities)):
            return None
    elif initialize and method != "server/discover":
        capabilities, envelope = initialize["params"]["capabilities"], {}
    else:
        return None
    # Whether an app gets the cards is the owner's choice, which is in the database.
    if method in ("tools/list", "resources/list") and CARDS in json.dumps(capabilities):
        return None
    return {**envelope, **recorded[f"{method} {tools}" if method == "tools/list" else method]}


def _is_app(about: object, capabilities: object) -> bool:
    match about, capabilities:
        case {"name": str(), "version": str()}, dict(declared):
            return all(isinstance(each, dict) for each in declared.values())
    return False


@cache
def _recording() -> dict[str, Any]:
    return dict(json.loads(RECORDING.read_bytes()))
