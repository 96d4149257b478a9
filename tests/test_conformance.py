"""The scenarios of the official MCP conformance suite that fit any server.

The others call tools, prompts and resources with set names that only the suite's own sample server has.
"""

import http.client
import json
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import environment
from tests.support.computer import PATIENCE, Computer

IN_BOTH = ["tools-list", "resources-list", "prompts-list", "server-sse-multiple-streams", "dns-rebinding-protection"]
SCENARIOS = {
    "2025-11-25": ["server-initialize", "server-session-lifecycle", "ping", *IN_BOTH],
    "2026-07-28": ["server-stateless", "http-header-validation", "caching", "sep-2164-resource-not-found", *IN_BOTH],
}
# These two checks call the sample server's tool `test_missing_capability`.
NEED_A_SAMPLE_TOOL = {
    "server-stateless": {"sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400"}
}


def token_adder(served):
    """The suite cannot send a token, so it talks to a proxy that adds one and changes nothing else."""
    authorization = f"Bearer {served.token}"

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(http.client.HTTPConnection(served.address.removeprefix("http://"), timeout=PATIENCE)) as real:
                real.request(self.command, self.path, body, {**self.headers, "Authorization": authorization})
                response = real.getresponse()
                self.send_response_only(response.status)
                for name, value in response.getheaders():
                    if name.lower() != "transfer-encoding":
                        self.send_header(name, value)
                self.send_header("Connection", "close")
                self.end_headers()
                with suppress(OSError, http.client.IncompleteRead):  # Either side may leave a stream open and go.
                    while chunk := response.read1():
                        self.wfile.write(chunk)

        do_GET = do_POST = do_DELETE = relay  # noqa: N815

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


@pytest.fixture(scope="module")
def run_scenario(tmp_path_factory):
    suite = environment.program("conformance", "`.ci/run` shows how to install it, with Node.js 22.")
    computer = Computer(tmp_path_factory.mktemp("home").resolve())
    proxy = token_adder(computer.serve())
    threading.Thread(target=proxy.serve_forever, daemon=True).start()

    def run(revision, scenario):
        results = tmp_path_factory.mktemp("results")
        url = f"http://127.0.0.1:{proxy.server_port}/mcp"
        arguments = ["server", "--url", url, "--spec-version", revision, "--scenario", scenario, "-o", results]
        done = computer.run(*arguments, command=[suite], check=False)
        reports = list(results.rglob("checks.json"))
        assert reports, done.stdout + done.stderr
        return json.loads(reports[0].read_text())

    yield run
    proxy.shutdown()
    computer.shut_down()


@pytest.mark.parametrize(("revision", "scenario"), [(era, name) for era, names in SCENARIOS.items() for name in names])
@pytest.mark.slow
def test_the_scenario_passes(run_scenario, revision, scenario):
    checks = run_scenario(revision, scenario)

    failed = {check["id"]: check.get("errorMessage") for check in checks if check["status"] in ("FAILURE", "WARNING")}
    assert failed.keys() == NEED_A_SAMPLE_TOOL.get(scenario, set()), failed
    assert any(check["status"] == "SUCCESS" for check in checks)
