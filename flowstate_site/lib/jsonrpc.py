"""JSON-RPC lines that FlowState reads or writes itself, ahead of the SDK. Standard library only."""

import json
import re
from typing import Any

from flowstate_site.lib.refusal import Refusal

REQUEST_BYTES = 2 * 1024 * 1024
PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR = -32700, -32600, -32603
SEND_AGAIN = (
    "Send the same call again now: within two minutes, a write that was saved is not saved twice. "
    "Only before an undo, check the history first, since a second undo would redo."
)

# Not compiled here, since every window would pay for what few ever need.
_ID = rb'"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[ !#-\[\]-~]{0,200}")'
_PLAIN_MEMBER = rb'"\w+"\s*:\s*"[^"\\]*"'
_ID_FIRST = rb"\s*\{\s*(?:%s\s*,\s*)*%s" % (_PLAIN_MEMBER, _ID)
_ID_LAST = rb"%s(?:\s*,\s*%s)*\s*\}\s*$" % (_ID, _PLAIN_MEMBER)
_TOOL_CALL = rb'"method"\s*:\s*"tools\\?/call"'
_SURROGATE_ESCAPE = rb"\\u[dD][89a-fA-F]"


def too_long() -> Refusal:
    return Refusal(
        "too_long",
        f"The request is larger than 2 MB ({REQUEST_BYTES:,} bytes). Nothing was saved.",
        "Split it over several calls.",
        limit=REQUEST_BYTES,
    )


def error(request_id: object, code: int, message: str, **extra: object) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message, **extra}}


def refuse(request_id: object, refusal: Refusal, *, is_tool_call: bool) -> dict[str, Any]:
    """Return a refusal as a tool call's result, which the model reads, or else as a protocol error."""
    if not is_tool_call:
        code = INTERNAL_ERROR if refusal.code == "flowstate_unavailable" else INVALID_REQUEST
        return error(request_id, code, f"{refusal.code}: {refusal}", data=refusal.as_dict())
    content = [{"type": "text", "text": json.dumps(refusal.as_dict(), separators=(",", ":"))}]
    result = {"content": content, "isError": True, "resultType": "complete"}
    return {"jsonrpc": "2.0", "id": request_id, "result": result}


def refuse_oversized(head: bytes, tail: bytes) -> dict[str, Any]:
    """Answer a request from its two ends alone. Some clients put the id before the parameters, others after."""
    found = re.match(_ID_FIRST, head) or re.search(_ID_LAST, tail)
    is_tool_call = bool(found and re.search(_TOOL_CALL, head + tail))
    return refuse(json.loads(found[1]) if found else None, too_long(), is_tool_call=is_tool_call)


def replace_lone_surrogates(raw: bytes) -> bytes:
    """Replace half an emoji, which JavaScript leaves when it cuts a string. The SDK would reject the whole request."""
    if not re.search(_SURROGATE_ESCAPE, raw):
        return raw
    try:
        text = json.dumps(json.loads(raw), ensure_ascii=False, separators=(",", ":"))
    except (ValueError, RecursionError):
        return raw  # The SDK words the parse error.
    return re.sub("[\ud800-\udfff]", "\ufffd", text).encode()
