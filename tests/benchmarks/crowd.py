"""Many apps at once over HTTP, each with a key: python -m tests.benchmarks.crowd [--clients N] [--seconds N]

The clients are plain HTTP, since the SDK's would take more of the machine than the service does. Half of them have a
session, and half are stateless. Each calls again as soon as it has its answer.
"""

import argparse
import json
import statistics
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import count
from urllib.parse import urlsplit

from tests.support import apps, opening
from tests.support.computer import temporary_computer

MAKE_KEYS = """
from identity import command_line, keys
for number in range({}):
    print(keys.add(keys.IdentifiedBy.APP_KEY, f"app {{number + 200}}", actor=command_line.actor("keys"))[1])
"""


class Client:
    def __init__(self, address, key, *, has_session):
        self.http = HTTPConnection(urlsplit(address).netloc)
        self.headers = {
            "Authorization": f"Bearer {key}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        self.ids, self.meta = count(1), {} if has_session else opening.stateless()
        if has_session:
            self.headers["MCP-Protocol-Version"] = opening.handshake()["protocolVersion"]
            self.post("initialize", id=0, params=opening.handshake())
            self.post("notifications/initialized")
        else:
            self.headers["MCP-Protocol-Version"] = self.meta["_meta"]["io.modelcontextprotocol/protocolVersion"]

    def post(self, method, **message):
        named = {"Mcp-Method": method, "Mcp-Name": message.get("params", {}).get("name", "")} if self.meta else {}
        body = json.dumps({"jsonrpc": "2.0", "method": method, **message})
        self.http.request("POST", "/mcp", body.encode(), self.headers | named)
        response = self.http.getresponse()
        text = response.read().decode()
        assert response.status < 300, text
        if session := response.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session
        return text.partition("\ndata: ")[2] if text.startswith("event:") else text

    def call(self, tool, arguments):
        params = {"name": tool, "arguments": {"project": "Atlas", **arguments}, **self.meta}
        return apps.Reply.of(json.loads(self.post("tools/call", id=next(self.ids), params=params))["result"])


def call_number(step, app):
    match step % 4:
        case 0:
            return "log_work", {"kind": "change", "summary": f"App {app} has done step {step} of the move"}
        case 1:
            return "start_here", {}
        case _:
            return "search", {"query": f"step {step - step % 4} move"}


def work(number, client, until):
    """Return each call's tool, its milliseconds, and its error code if it has one."""
    calls = []
    while time.monotonic() < until:
        (tool, arguments), began = call_number(len(calls), number), time.perf_counter()
        reply = client.call(tool, arguments)
        calls.append((tool, 1000 * (time.perf_counter() - began), reply.is_error and reply.code))
    return calls


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=int, default=30)
    flags = parser.parse_args()
    with temporary_computer() as computer, ThreadPoolExecutor(flags.clients) as threads:
        computer.configure(rate_limit=1_000_000)
        served = computer.serve()
        served.app("claude-code").create_project("Atlas")
        keys = computer.run("shell", "-v", "0", "-c", MAKE_KEYS.format(flags.clients)).stdout.split()
        clients = [Client(served.address, key, has_session=number % 2) for number, key in enumerate(keys)]
        began = time.monotonic()
        working = [threads.submit(work, *each, began + flags.seconds) for each in enumerate(clients)]
        calls = [call for each in working for call in each.result()]
        rate = len(calls) / (time.monotonic() - began)
        ((saved,),) = computer.sql("SELECT count(*) FROM memory_record")
    times, errors = defaultdict(list), Counter(code for _, _, code in calls if code)
    for tool, milliseconds, _ in calls:
        times[tool].append(milliseconds)
    print(f"| {len(keys)} clients | Calls | Median | 95th percentile | Longest |\n|---|---|---|---|---|")
    for tool, each in times.items():
        figures = statistics.median(each), statistics.quantiles(each, n=20, method="inclusive")[-1], max(each)
        print(f"| `{tool}` | {len(each):,} |", *(f"{figure:.0f} ms |" for figure in figures))
    print(f"{rate:.0f} calls a second. Records saved: {saved:,}. Errors: {dict(errors) or 'none'}.")
    sys.exit(bool(errors) or saved != len(times["log_work"]))


if __name__ == "__main__":
    main()
