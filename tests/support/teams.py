"""Servers on one PostgreSQL database, each with a home of its own, behind the manual's nginx."""

import itertools
import json
import re
import ssl
import subprocess
from contextlib import suppress

import httpx2

from tests.support import apps, environment, network
from tests.support.computer import PATIENCE, Computer, Served, eventually
from tests.support.postgres import free_port

LAX = {"FLOWSTATE_RATE_LIMIT": "999999", "FLOWSTATE_RATE_LIMIT_ANON": "999999"}


def machine(home, url, opened, **variables):
    computer = Computer(home.resolve())
    opened.callback(computer.shut_down)
    computer.environment |= {"FLOWSTATE_DATABASE_URL": url} | variables
    return computer


class Team:
    def __init__(self, folder, database, opened, *flags, servers=3, **variables):
        nginx, port = environment.program("nginx", "Install nginx."), free_port()
        self.database, self.url, self.tls = database, f"https://localhost:{port}", network.certificate(folder)
        self.machines = [machine(folder / f"server {n}", database, opened, **LAX | variables) for n in range(servers)]
        self.ports, self._flags = [free_port() for _ in self.machines], ["--public-url", self.url, "--team", *flags]
        starting = [self._start(number) for number in range(servers)]  # All at once, on a database that may be empty.
        self.served = [Served(*pair) for pair in zip(self.machines, starting, strict=True)]
        self.trust = ssl.create_default_context(cafile=self.tls[0])
        self.http = opened.enter_context(httpx2.Client(verify=self.trust, timeout=PATIENCE, trust_env=False))
        (folder / "nginx.conf").write_text(self._configuration(folder, port))
        balancer = subprocess.Popen([nginx, "-e", "stderr", "-p", folder, "-c", "nginx.conf"])
        opened.callback(balancer.wait, PATIENCE)
        opened.callback(balancer.terminate)
        eventually(self._answers, "nginx to answer")

    def key(self, name, *flags):
        return self.machines[0].run("keys", "add", "--name", name, *flags).stdout.split()[-1]

    def agent(self, key, name="agent", server=None):
        """Through the balancer, or straight to that server."""
        return Agent(self, key, name, self.url if server is None else f"http://127.0.0.1:{self.ports[server]}")

    def start_again(self, number):
        self.served[number] = Served(self.machines[number], self._start(number))

    def _start(self, number):
        return self.machines[number].start("serve", *self._flags, "--public-port", str(self.ports[number]))

    def _configuration(self, folder, port):
        manual = re.search(r"(?s)```nginx\n(.*?)```", (environment.ROOT / "docs/teams.md").read_text())[1]
        for number, own in itertools.zip_longest(range(1, 4), self.ports):
            manual = manual.replace(f"server 10.0.0.1{number}:8766;", f"server 127.0.0.1:{own};" if own else "")
        manual = manual.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/ssl/flowstate", str(folder))
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        apart = "access_log off;" + "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        return f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {apart}\n{manual}}}"

    def _answers(self):
        with suppress(httpx2.TransportError):
            return self.http.get(f"{self.url}/health").status_code == 200
        return False


class CutOffError(Exception):
    pass


class Agent(apps.Tools):
    """A stateless client that is light enough to have thirty of. It sends a call again if no answer comes."""

    def __init__(self, team, key, name, address):
        self._team, self._key, self._name, self._address = team, key, name, address
        self.retries = 0

    def call(self, tool, /, **arguments):
        for _ in range(20):
            with suppress(CutOffError, httpx2.TransportError):
                return self._read(self.post(tool, **arguments))
            self.retries += 1
        raise CutOffError

    def post(self, tool, /, **arguments):
        about = {"protocolVersion": "2026-07-28", "clientCapabilities": {}}
        about["clientInfo"] = {"name": self._name, "version": "1"}
        params = {"name": tool, "arguments": {name: value for name, value in arguments.items() if value is not None}}
        params["_meta"] = {f"io.modelcontextprotocol/{name}": value for name, value in about.items()}
        headers = {"Authorization": f"Bearer {self._key}", "Accept": "application/json, text/event-stream"}
        headers |= {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": tool}
        headers["Host"] = self._team.url.removeprefix("https://")
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return self._team.http.post(f"{self._address}/mcp", json=request, headers=headers)

    def _read(self, reply):
        if reply.status_code == 502:
            raise CutOffError
        assert reply.status_code == 200, reply.text
        return apps.Reply.of(json.loads(reply.text.rpartition("\ndata:")[2])["result"])
