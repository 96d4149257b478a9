"""A stand-in for the apps' models, on loopback. It makes the tool calls that it was given, and keeps every request."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from uuid import uuid4


class ToolCall(NamedTuple):
    name: str
    arguments: dict | str
    namespace: str = ""


class Model:
    def __init__(self, address):
        self.address = address
        self.requests = []
        self.scripts = {}
        """The calls that are still to be made in each chat, by a text that only that chat's requests have."""

    def next_call(self, request):
        self.requests.append(request)
        text = json.dumps(request)
        calls = next((calls for sign, calls in self.scripts.items() if sign in text), [])
        return calls.pop(0) if calls and _offers_tools(request) else None


def _offers_tools(request):
    """Apps also ask their model for titles and the like, without tools."""
    return bool(request.get("tools"))


def anthropic_events(call):
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": "stand-in", "content": []}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_events(call):
    if not call:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    elif isinstance(call.arguments, str):
        item = {"type": "custom_tool_call", "call_id": uuid4().hex, "name": call.name, "input": call.arguments}
    else:
        item = {"type": "function_call", "call_id": uuid4().hex, "name": call.name}
        item |= {"arguments": json.dumps(call.arguments), "namespace": call.namespace or None}
    response = {"id": f"resp_{uuid4().hex}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def google_events(call):
    part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


EVENTS = {"/messages": anthropic_events, "/responses": openai_events, ":streamGenerateContent": google_events}


class Handler(BaseHTTPRequestHandler):
    """It is the apps' proxy too, and has no CONNECT, so whatever else they try to reach is refused."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        events = next((events for ending, events in EVENTS.items() if path.endswith(ending)), None)
        if not events:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(self.server.model.next_call(json.loads(body))):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.model = Model(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.model
        finally:
            server.shutdown()
