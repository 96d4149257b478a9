"""How the listeners are started, and how they bear with callers that take too much."""

import re
import socket
import ssl
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import httpx2
import pytest

from tests.remote.conftest import AFAR, SHARED, new_key
from tests.support import network
from tests.support.computer import PATIENCE, Served
from tests.support.environment import ROOT

VARIABLES = {"FLOWSTATE_RATE_LIMIT": "3", "FLOWSTATE_RATE_LIMIT_ANON": "2", "FLOWSTATE_CALL_TIMEOUT": "1.5"}


def test_one_client_or_one_address_is_limited_and_the_others_go_on(server):
    busy, quiet = new_key("busy"), new_key("quiet")

    assert [server.knock(server.local, busy).status_code for _ in range(4)] == [200, 200, 200, 429]
    assert [server.knock(server.local, "guess", **AFAR).status_code for _ in range(3)] == [401, 401, 429]

    assert 0 < int(server.knock(server.local, SHARED, **AFAR).headers["Retry-After"]) <= 60
    assert [server.knock(server.local, quiet, **AFAR).status_code, server.knock(server.local, SHARED).status_code] == [
        200,
        200,
    ]
    assert [server.register().status_code for _ in range(3)] == [201, 201, 429]


@pytest.mark.long
@pytest.mark.parametrize(
    "sent", [b"", b"POST /mcp HTTP/1.1\r\nHost", b"POST /mcp HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{"]
)
def test_a_request_that_never_arrives_is_cut_off_while_others_are_answered(sent, server):
    address = urlsplit(server.behind_tunnel)

    with socket.create_connection((address.hostname, address.port), PATIENCE) as slow:
        slow.sendall(sent)
        assert server.http.get(f"{server.public}/health").status_code == 200
        with suppress(ConnectionResetError):
            assert slow.recv(1) == b""


def test_an_answer_to_an_mcp_request_has_the_security_headers_too(server):
    host = urlsplit(server.public).netloc

    headers = server.http.post(f"{server.behind_tunnel}/mcp", json={}, headers={"Host": host}).headers

    assert {"strict-transport-security", "x-content-type-options", "content-security-policy"} <= headers.keys()


def test_the_public_listener_answers_only_to_its_name_over_https_and_refuses_a_large_body(server):
    def get(**headers):
        return server.http.get(f"{server.behind_tunnel}/health", headers=headers)

    host = urlsplit(server.public).netloc

    assert (get().status_code, get(Host=host, Origin="https://example.com").status_code) == (421, 403)
    assert get(**{"Host": host, "X-Forwarded-Proto": "http"}).headers["Location"] == f"{server.public}/health"
    assert "max-age" in get(Host=host).headers["Strict-Transport-Security"]
    assert server.http.get(f"{server.pages}/", headers={"Host": "flowstate.example.com"}).status_code == 421
    assert (
        server.http.post(
            f"{server.behind_tunnel}/register", content=b" " * 9_000_000, headers={"Host": host}
        ).status_code
        == 413
    )


@pytest.mark.long
def test_djangos_checks_for_deployment_pass(computer):
    done = computer.run(
        "check",
        "--deploy",
        "--fail-level",
        "WARNING",
        command=[sys.executable, ROOT / "manage.py"],
        FLOWSTATE_PUBLIC_URL="https://memory.example.com",
    )

    assert "no issues" in done.stdout


def test_the_older_start_flags_serve_with_the_token_from_a_file_and_over_tls(computer, already_migrated):
    certificate, key = network.certificate(computer.home)
    (computer.home / "token.txt").write_text(f"{SHARED}\r\n", encoding="utf-16")
    flags = ["--token-file", "token.txt", "--tls-cert", "cert.pem", "--tls-key", key, "--allow-master-token"]
    process = computer.start(
        "--transport", "http", *flags, "--public-url", "https://a.example/mcp", "--public-port", "0"
    )
    banner = b"".join(iter(process.stdout.readline, b"  Data folder:    %s\n" % bytes(computer.folder))).decode()
    address, behind_tunnel = computer.status()["address"], re.search(r"tunnel at (\S+)\)", banner)[1]

    with httpx2.Client(
        verify=ssl.create_default_context(cafile=certificate), headers={"Authorization": f"Bearer {SHARED}"}
    ) as http:
        replies = [http.delete(f"{address}/mcp"), http.delete(f"{behind_tunnel}/mcp", headers={"Host": "a.example"})]

    assert (address[:6], "works from the internet" in banner) == ("https:", True)
    assert ["session" in reply.text.lower() for reply in replies] == [True, True]


@pytest.mark.long
@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--tls-cert", "a.pem"], "go together"),
        (["--tls-cert", "a.pem", "--tls-key", "b.pem"], "No such file"),
        (["--public-url", "http://a.example"], "--public-url must be an https address"),
        (["--token-file", "none"], "There is no file"),
        (["--host", "192.0.2.1"], "Cannot listen on 192.0.2.1"),
    ],
)
def test_a_wrong_flag_is_named(flags, cause, computer):
    assert cause in computer.run("serve", *flags, check=False).stderr


ON_A_NETWORK = """
import sys
from flowstate_site import cli
from flowstate_site.lib import listeners
listeners.is_loopback = lambda address: False
sys.exit(cli.main())
"""


@pytest.mark.long
def test_on_a_network_it_warns_takes_any_host_name_and_has_no_pages_and_no_local_caller(computer, already_migrated):
    """It is told that loopback is a network, so that nothing else can reach it."""
    served = Served(
        computer, computer.start("-c", ON_A_NETWORK, "serve", "--host", "127.0.0.1", command=[sys.executable])
    )
    app = served.app("claude-code", headers={"Host": "desk.local:8765"})
    app.create_project("Atlas")
    app.suggest("todo", "Paint")

    assert "This is plain HTTP" in served.banner
    assert "127.0.0.1" not in app.brief()
    assert {httpx2.get(served.address + path).status_code for path in ("/", "/admin/", "/authorize")} == {404}


def test_a_service_that_an_app_starts_opens_nothing_to_other_computers(computer, already_migrated):
    computer.configure(host="192.0.2.1", public_url="https://a.example")

    computer.app("cursor").create_project("Atlas")

    assert computer.status()["address"].startswith("http://127.0.0.1:")
    assert "public listener is off" in computer.run("remote", "status").stdout
