"""What the relay adds to a call, with many devices on it: python -m tests.benchmarks.relay [--devices N] [--calls N]

One device is a real FlowState, which is also called directly, over TLS. The others hold their tunnels with the same
code in a process of their own, and answer each client with a fixed line.
"""

import argparse
import asyncio
import http.client
import json
import multiprocessing
import os
import socket
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import django
import psutil

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # Which cut this process off from the real home.
django.setup()

from django.test import override_settings  # noqa: E402

from relay.device import state  # noqa: E402
from relay.device.tunnel import Tunnel  # noqa: E402
from tests.relay.conftest import enrol  # noqa: E402
from tests.support import apps, internet  # noqa: E402
from tests.support.computer import eventually, temporary_computer  # noqa: E402
from tests.support.relays import ROOMY, WITHOUT_DNS, Relay  # noqa: E402

ANSWER = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
META = {
    "io.modelcontextprotocol/protocolVersion": apps.STATELESS,
    "io.modelcontextprotocol/clientInfo": {"name": "benchmark", "version": "1"},
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Answering(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.transport.write(ANSWER)


def hold_tunnels(folders, enrolments):
    async def accept(connection, context, client):
        await asyncio.get_running_loop().connect_accepted_socket(Answering, connection, ssl=context)

    async def hold():
        tunnels = []
        for folder, enrolment in zip(folders, enrolments, strict=True):
            with override_settings(RELAY_FOLDER=folder):
                tunnels.append(Tunnel(enrolment, accept, lambda: asyncio.sleep(0)))
        await asyncio.gather(*(each.run() for each in tunnels))

    asyncio.run(hold())


def start_others(relay, count, place, opened):
    devices = [relay.device() for _ in range(count)]
    where = {
        "tunnel_host": f"tunnel.{internet.DOMAIN}",
        "tunnel_port": relay.port,
        "ca_file": str(relay.authority.file),
    }
    for device in devices:
        relay.authority.issue(place / device.handle, device.hostname)
        (place / device.handle / state.TOKEN).write_text(device.token)
    work = [place / each.handle for each in devices], [state.Enrolment(handle=each.handle, **where) for each in devices]
    process = multiprocessing.get_context("spawn").Process(target=hold_tunnels, args=work)
    process.start()
    opened.callback(process.kill)
    return [device.hostname for device in devices]


class Caller:
    def __init__(self, trust, host, port, token=""):
        self.trust, self.host, self.port, self.token, self.peer = trust, host, port, token, None

    def call(self, tool="", *, anew=False, **arguments):
        """In milliseconds."""
        began = time.perf_counter()
        if anew or not self.peer:
            self.close()
            self.peer, plain = http.client.HTTPConnection(self.host, self.port), socket.socket()
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            plain.connect(("127.0.0.1", self.port))
            self.peer.sock = self.trust.wrap_socket(plain, server_hostname=self.host)
        params = {"name": tool, "arguments": arguments, "_meta": META}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()
        headers = {"Authorization": f"Bearer {self.token}", "Accept": "application/json, text/event-stream"}
        headers |= {"Content-Type": "application/json", "MCP-Protocol-Version": apps.STATELESS}
        headers |= {"Mcp-Method": "tools/call", "Mcp-Name": tool}
        self.peer.request(*(("POST", "/mcp", body, headers) if tool else ("GET", "/")))
        answer = self.peer.getresponse().read()
        took = 1000 * (time.perf_counter() - began)
        assert b'"isError":false' in answer if tool else answer == b"ok", answer
        return took

    def close(self):
        if self.peer:
            self.peer.close()


def compare(direct, relayed, calls):
    """In turns, so that the machine's moods fall on both alike."""
    kinds = {
        "`search`": lambda number: {"tool": "search", "query": "step"},
        "`log_work`": lambda number: {"tool": "log_work", "kind": "change", "summary": f"Step {number} of the move"},
        "`search`, on a new connection": lambda number: {"tool": "search", "query": "zebra", "anew": True},
    }
    print("| Median, 95th percentile | Direct | Through the relay | Added to the median |\n|---|---|---|---|")
    for name, call in kinds.items():
        times = {direct: [], relayed: []}
        for number in range(2 * calls):
            caller = (direct, relayed, relayed, direct)[number % 4]
            times[caller].append(caller.call(project="Atlas", **call(number)))
        medians = [statistics.median(each) for each in times.values()]
        tails = [statistics.quantiles(each, n=20)[-1] for each in times.values()]
        both = (f"{median:.1f} ms, {tail:.1f} ms |" for median, tail in zip(medians, tails, strict=True))
        print(f"| {name} |", *both, f"{medians[1] - medians[0]:.1f} ms |")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--devices", type=int, default=200)
    parser.add_argument("--calls", type=int, default=500)
    flags = parser.parse_args()
    with ExitStack() as opened:
        place = Path(opened.enter_context(tempfile.TemporaryDirectory())).resolve()
        authority, computer = internet.Authority(place), opened.enter_context(temporary_computer())
        relay = Relay(place / "relay", opened, authority, *WITHOUT_DNS, *ROOMY)
        process = psutil.Process(relay.process.pid)
        empty = process.memory_info().rss
        others = start_others(relay, flags.devices - 1, place, opened)
        hostname, pair = enrol(computer, relay).split("//")[1].split(":")[0], authority.issue(place, "localhost")
        token = computer.run("remote", "add-client", "--name", "cloud").stdout.split()[-1]
        computer.run("projects", "create", "Atlas")
        computer.configure(tls_cert=str(pair.certificate), tls_key=str(pair.key), rate_limit=1_000_000)
        computer.serve()

        def connected():
            return sum(each["state"] == "connected" for each in relay.devices().values())

        eventually(lambda: connected() == flags.devices, "every device")
        port, trust = int(computer.status()["address"].rpartition(":")[2]), authority.trust()
        compare(Caller(trust, "localhost", port, token), Caller(trust, hostname, relay.port, token), flags.calls)
        callers = [opened.enter_context(closing(Caller(trust, each, relay.port))) for each in others]
        times = [[caller.call() for caller in callers] for _ in range(5)][1:]
        median, used = statistics.median(each for round_ in times for each in round_), process.memory_info().rss
        print(f"\nA round trip to each of the other {len(others)}, all with a client at once: {median:.2f} ms.")
        process.cpu_percent()
        time.sleep(60)
        print(
            f"The relay: {empty >> 20} MB empty, {used >> 20} MB then, {process.cpu_percent():.1f}% of a core at rest."
        )
        assert connected() == flags.devices
        assert relay.said().count("has connected") == flags.devices + 1, "A tunnel was lost on the way."


if __name__ == "__main__":
    main()
