"""Joining a relay and leaving it."""

import json
import select
import socket
import stat
from contextlib import closing

import pytest
from django.core.management import CommandError

from flowstate_site.lib.refusal import Refusal
from identity import access
from relay.device import state
from tests.relay.conftest import enrol
from tests.support import network, owner
from tests.support.computer import eventually, has_ended
from tests.support.environment import posix_only
from tests.support.git import git
from tests.support.imports import command
from tests.support.internet import DOMAIN
from tests.support.relays import WITHOUT_DNS, Relay


@pytest.fixture
def here(store, settings, tmp_path, authority):
    """For commands in this process that are refused."""
    settings.RELAY_FOLDER = tmp_path / "keys"
    settings.RELAY_OVERRIDES = settings.RELAY_OVERRIDES | {"ca_file": str(authority.file)}
    yield settings
    assert not state.folder().exists()


def refusal_of(address, code):
    with pytest.raises(Refusal) as refused:
        command("relay", "enroll", "--relay", address, "--code", code)
    return str(refused.value)


def status(computer, *flags):
    return json.loads(computer.run("relay", "status", "--json", *flags).stdout)


@pytest.mark.long
def test_a_failed_enrolment_says_why_and_saves_nothing(here, relay):
    assert "does not know that code" in refusal_of(f"https://{relay.address.upper()}/", "AAAA-BBBB")
    assert "4 to 64" in refusal_of(relay.address, "a b")
    assert "not a relay's domain" in refusal_of("relay example", "AAAA")
    assert "Cannot reach" in refusal_of(f"other.localhost:{relay.port}", "AAAA")
    del here.RELAY_OVERRIDES["ca_file"]
    assert "not trusted" in refusal_of(relay.address, relay.code())


def test_a_place_that_will_not_do_costs_no_code(here, relay, tmp_path):
    code = relay.code()
    (tmp_path / "file").touch()
    (tmp_path / "repository").mkdir()
    git(tmp_path / "repository", "init")

    for folder, cause in [("repository/keys", "git repository"), ("file/keys", "in the way"), (".", "other files")]:
        here.RELAY_FOLDER = tmp_path / folder
        assert cause in refusal_of(relay.address, code)

    here.RELAY_FOLDER = tmp_path / "repository/keys"
    assert relay.enrol(code).status == 200


@pytest.mark.parametrize(
    ("status", "answer", "cause"),
    [
        (200, {"handle": "abcd", "device_token": "t" * 43, "hostname": "abcd.example.com"}, "not a name under"),
        (200, {"handle": "admin", "device_token": "t" * 43}, "not a name under"),
        (200, {"handle": "../x", "device_token": "t" * 43}, "not a name under"),
        (200, {"handle": "abcd", "device_token": "short"}, "not a name under"),
        (307, None, "refused: status 307"),
        (500, {"error": "\x1b[2J" + "x" * 500}, f"refused: [2J{'x' * 77}. "),
        (429, {"error": "waitlisted", "position": "\x1b", "retry_after": 1e99}, "is full. Nothing was saved"),
    ],
)
def test_a_relay_that_answers_wrongly_is_not_believed(here, authority, tmp_path, status, answer, cause):
    def respond(request):
        request.rfile.read(int(request.headers["Content-Length"]))
        request.send_response_only(status)
        request.send_header("Location", "/elsewhere")
        request.end_headers()
        request.wfile.write(json.dumps(answer).encode())

    pair = authority.issue(tmp_path, "localhost")
    with closing(network.Site((pair.certificate, pair.key), respond)) as site:
        here.RELAY_OVERRIDES |= {"api": f"{site.url}/api/"}
        assert cause in refusal_of(DOMAIN, "AAAA")


@pytest.mark.slow
def test_a_full_relay_gives_a_place_in_line_and_the_same_code_works_later(here, tmp_path, opened, authority):
    relay = Relay(tmp_path / "relay", opened, authority, *WITHOUT_DNS, "--max-devices", "1")
    occupant, code = relay.device(), relay.code()

    assert "is full. You are number 1 in line." in refusal_of(relay.address, code)
    reply = relay.enrol(code)

    assert (reply.status, reply.data["reason"], 0 < int(reply.headers["Retry-After"]) <= 86_400) == (
        429,
        "active",
        True,
    )
    assert "Waiting for a place" in relay.run("devices").stdout
    relay.run("revoke", occupant.handle)
    assert relay.enrol(code).status == 200


@pytest.mark.parametrize("action", ["run", "renew", "enable", "disable", "forget", "ct-check"])
def test_before_enrolment_every_action_says_so(here, action):
    with pytest.raises(Refusal, match="not enrolled"):
        command("relay", action)
    assert json.loads(command("relay", "status", "--json").out) == {"enrolled": False}


@pytest.mark.slow
@posix_only
def test_nothing_is_contacted_before_and_an_enrolled_service_stays_up_until_it_is_forgotten(computer, relay, opened):
    trap = opened.enter_context(socket.create_server(("127.0.0.1", 0)))
    there = f"127.0.0.1:{trap.getsockname()[1]}"
    everything = {f"relay_{name}": f"http://{there}" for name in ("api", "acme_directory", "certspotter", "crtsh")}
    quick = {"service_idle_seconds": 1, "reap_seconds": 0.2}
    computer.configure(**quick, **everything, relay_domain=relay.address, relay_tunnel=there)
    window = computer.window()
    eventually(
        lambda: computer.sql("SELECT 1 FROM django_q_schedule WHERE next_run > datetime() AND name LIKE 'relay%'")[1:],
        "a round of the jobs",
    )
    window.close()
    eventually(lambda: not computer.status()["running"], "the idle service to end")
    assert (select.select([trap], [], [], 0)[0], (computer.folder / "relay").exists()) == ([], False)
    computer.configure(**quick)

    enrol(computer, relay)

    pid, folder = computer.status()["pid"], computer.folder / "relay"
    for _ in range(4):  # Each takes about as long as the service may be idle.
        assert eventually(lambda: status(computer)["tunnel"] == "connected", "the tunnel")
    assert not has_ended(pid)
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [folder, *folder.glob("[!c]*")]} == {0}
    assert "already" in computer.run("relay", "enroll", "--relay", DOMAIN, "--code", "AAAA", check=False).stderr
    computer.run("relay", "forget")
    eventually(lambda: has_ended(pid), "the idle service to end")
    assert not folder.exists()


@pytest.mark.slow
def test_an_enrolment_opens_one_database_and_a_revoked_device_is_told_so(computer, relay):
    enrol(computer, relay)
    other = ["--db", str(computer.folder / "other.sqlite3")]
    computer.window(arguments=["mcp", *other])

    assert (status(computer, *other)["tunnel"], status(computer)["tunnel"]) == ("off", "connected")
    assert computer.log().count("The tunnel is connected") == 1
    relay.run("revoke", status(computer)["handle"])
    eventually(lambda: status(computer)["tunnel"] == "refused", "the news")
    assert "has revoked this device" in computer.run("doctor", check=False).stdout
    assert "has revoked this device" in computer.run("relay", "run").stdout
    assert computer.run("relay", "enable", check=False).returncode == 1


def test_a_flag_of_another_action_is_refused(here):
    with pytest.raises(CommandError, match="unrecognized arguments: --at-login"):
        command("relay", "disable", "--at-login")


OLDER = {
    "version": 1,
    "handle": "abcd",
    "hostname": f"abcd.{DOMAIN}",
    "api": f"https://api.{DOMAIN}/api/",
    "tunnel_host": f"tunnel.{DOMAIN}",
    "tunnel_port": 443,
    "tunnel_sni": None,
    "staging": False,
    "enabled": True,
    "enrolled_at": "2026-01-01T00:00:00Z",
    "known_spki": [],
}


@pytest.mark.both_engines
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_older_flowstates_enrolment_is_read_and_stays_off_until_it_is_enabled(here, encoding):
    state.folder().mkdir()
    state.file(state.SETTINGS).write_bytes(json.dumps(OLDER, indent=1).replace("\n", "\r\n").encode(encoding))

    assert "off, as it was enrolled for an older FlowState" in command("relay", "status").out
    assert state.in_use() is None
    access.RELAY_CHAT.set(True, actor=owner.OWNER)
    command("relay", "forget")
    assert not access.RELAY_CHAT.is_on()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "line 1"),
        ("[]", "not a JSON object"),
        (json.dumps(OLDER | {"tunnel_port": "443"}), '"tunnel_port"'),
        (json.dumps(OLDER | {"hostname": "example.com"}), '"hostname"'),
        (json.dumps(OLDER | {"version": 2}), "a newer FlowState"),
    ],
)
def test_a_damaged_enrolment_is_named_stops_nothing_else_and_can_be_forgotten(here, connect_as, claude, text, cause):
    state.folder().mkdir()
    state.file(state.SETTINGS).write_text(text)

    with pytest.raises(Refusal, match=cause):
        command("relay", "enable")

    assert (state.file(state.SETTINGS).read_text(), "FlowState brief" in connect_as().brief()) == (text, True)
    command("relay", "forget")
