"""A device's challenge, in a real DNS server."""

import asyncio
import shlex
import sys

import dns.asyncresolver
import pytest

from flowstate_site.lib.refusal import Refusal
from relay.server import api, zone
from tests.support import internet
from tests.support.computer import eventually
from tests.support.internet import DOMAIN
from tests.support.relays import ROOMY, Relay

ONE, OTHER = "a" * 43, "-" + "b" * 42
HOOK = """
import sys, dns.query, dns.tsig, dns.update
secret, port, action, name, *value = sys.argv[1:]
update = dns.update.UpdateMessage("relay.localhost", keyring=dns.tsig.Key("relay", secret))
update.replace(name + ".", 60, "TXT", *value) if action == "set" else update.delete(name + ".", "TXT")
dns.query.tcp(update, "127.0.0.1", port=int(port))
"""


def by_updates(knot):
    return ["--dns-server", knot.address, "--dns-key", knot.key_file, "--dns-check", knot.address, *ROOMY]


@pytest.fixture(scope="module")
def relay(tmp_path_factory, lasting, authority, knot):
    return Relay(tmp_path_factory.mktemp("relay"), lasting, authority, *by_updates(knot))


def name_of(device):
    return f"_acme-challenge.{device.hostname}"


def challenge(device, action, **more):
    reply = device.relay.post("dns-challenge", {"action": action, "name": name_of(device), **more}, device.token)
    return reply.status, reply.data.get("error")


def check_set_and_clear(device, knot):
    assert [challenge(device, "set", value=value) for value in (ONE, OTHER)] == [(200, None)] * 2
    assert knot.look_up(name_of(device)) == [OTHER]
    assert [challenge(device, "clear"), challenge(device, "clear")] == [(200, None)] * 2
    assert knot.look_up(name_of(device)) == []


@pytest.mark.long
def test_a_value_replaces_the_last_and_is_cleared(relay, knot):
    check_set_and_clear(relay.device(), knot)


def test_a_device_can_be_looked_up_while_its_challenge_stands_and_keeps_no_record_afterwards(relay, knot):
    device = relay.device()
    challenge(device, "set", value=ONE)
    assert knot.look_up(device.hostname, "A") == ["127.0.0.1"]

    challenge(device, "clear")

    assert knot.look_up(f"only-the-wildcard.{device.hostname}", "A") == ["127.0.0.1"]


@pytest.mark.slow
def test_the_operators_command_can_do_the_same(tmp_path, opened, authority, knot):
    hook = shlex.join([sys.executable, "-c", HOOK, knot.secret, str(knot.port)])

    check_set_and_clear(
        Relay(tmp_path, opened, authority, "--dns-command", hook, "--dns-check", knot.address).device(), knot
    )


@pytest.mark.long
def test_a_device_sets_only_its_own_name_to_a_value_of_the_right_form_and_not_too_often(relay, knot):
    device, victim = relay.device(), relay.device()
    challenge(victim, "set", value=ONE)
    names = [name_of(victim), f"_acme-challenge.api.{DOMAIN}", f"_acme-challenge.{DOMAIN}", device.hostname, None]

    for name in names:
        assert {challenge(device, action, name=name, value=OTHER) for action in ("set", "clear")} == {
            (403, "not_your_name")
        }
    assert {challenge(device, "set", value=value) for value in ("", ONE + "\n", '" x' * 15, 7)} == {(400, "bad_value")}
    assert challenge(device, ["set"], value=ONE) == (400, "bad_value")
    assert relay.post("dns-challenge", {"action": "clear", "name": name_of(victim)}).status == 401
    answers = [challenge(device, "set", value=ONE) for _ in range(api.VALUES_AN_HOUR + 1)]

    assert answers[-2:] == [(200, None), (429, "rate_limited")]
    assert (knot.look_up(name_of(victim)), challenge(victim, "set", value=OTHER)) == ([ONE], (200, None))


@pytest.mark.slow
def test_a_value_that_was_left_behind_is_cleared_after_an_hour(relay, knot):
    old, new = relay.device(), relay.device()
    assert [challenge(each, "set", value=ONE) for each in (old, new)] == [(200, None)] * 2
    relay.kill()
    relay.computer.sql(
        "UPDATE relay_device SET challenged_at = datetime('now', '-61 minutes') WHERE handle = ?", old.handle
    )

    relay.start()

    eventually(lambda: knot.look_up(name_of(old)) == [], "the leftover to go")
    assert knot.look_up(name_of(new)) == [ONE]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bind_key_file_works_and_the_zones_own_name_servers_are_found(knot, tmp_path, monkeypatch, encoding):
    resolver = dns.asyncresolver.Resolver(configure=False)
    resolver.nameservers, resolver.port = ["127.0.0.1"], knot.port
    monkeypatch.setattr(dns.asyncresolver, "default_resolver", resolver)
    monkeypatch.setattr(zone, "PORT", knot.port)
    text = f'key "relay" {{\r\n\talgorithm hmac-sha256;\r\n\tsecret "{knot.secret}";\r\n}};\r\n'
    (tmp_path / "key").write_bytes(text.encode(encoding))
    below = zone.Rfc2136Zone(f"below.{DOMAIN}", [], ("127.0.0.1", knot.port), tmp_path / "key")

    asyncio.run(below.publish(name := f"_acme-challenge.{encoding}.below.{DOMAIN}", ONE))

    assert knot.look_up(name) == [ONE]


def test_a_wrong_key_a_failing_command_and_a_server_that_lags_are_failures(knot, tmp_path, opened, monkeypatch):
    primary, lagging = ("127.0.0.1", knot.port), internet.Knot(tmp_path, opened)
    monkeypatch.setattr(zone, "SPREAD_SECONDS", 0.5)
    zones = {
        "signature|NOTAUTH": zone.Rfc2136Zone(DOMAIN, [primary], primary, lagging.key_file),
        "ended with 1: No token": zone.CommandZone(DOMAIN, [primary], [sys.executable, "-c", "exit('No token')"]),
        "does not serve": zone.Rfc2136Zone(DOMAIN, [primary, ("127.0.0.1", lagging.port)], primary, knot.key_file),
    }

    for cause, each in zones.items():
        with pytest.raises(Refusal, match=cause):
            asyncio.run(each.publish(f"_acme-challenge.late.{DOMAIN}", ONE))
