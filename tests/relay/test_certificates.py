"""Certificates from Pebble, which looks each challenge up in a real DNS server."""

import json
import socket
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
import time_machine
from cryptography import x509
from django.utils import timezone

from flowstate_site.service import jobs
from relay.device import enrolling, renewal, state
from relay.tls import certificates
from relay.transport.addresses import Address
from tests.relay.test_dns import by_updates
from tests.support.computer import PATIENCE, eventually
from tests.support.imports import command
from tests.support.internet import DOMAIN
from tests.support.relays import Relay

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def relay(tmp_path_factory, lasting, authority, knot, pebble):
    return Relay(tmp_path_factory.mktemp("relay"), lasting, authority, *by_updates(knot), pebble=pebble)


def presented(relay, hostname):
    plain = socket.create_connection(("127.0.0.1", relay.port), PATIENCE)
    with closing(relay.authority.trust().wrap_socket(plain, server_hostname=hostname)) as connection:
        return x509.load_der_x509_certificate(connection.getpeercert(binary_form=True))


def test_the_relay_gets_its_own_for_two_names_and_no_wildcard_and_keeps_it(relay, knot):
    first = presented(relay, f"api.{DOMAIN}")
    relay.kill()
    relay.start()

    names = first.extensions.get_extension_for_class(x509.SubjectAlternativeName).value.get_values_for_type(
        x509.DNSName
    )
    assert sorted(names) == [f"api.{DOMAIN}", f"tunnel.{DOMAIN}"]
    assert (presented(relay, f"tunnel.{DOMAIN}"), knot.look_up(f"_acme-challenge.api.{DOMAIN}")) == (first, [])


def test_the_service_renews_with_the_same_key_and_a_failed_renewal_keeps_the_old_one_serving(computer, relay, knot):
    computer.configure(reap_seconds=1)
    computer.run("relay", "enroll", "--relay", relay.address, "--code", relay.code(), **relay.variables)
    hostname = json.loads(computer.run("relay", "status", "--json").stdout)["hostname"]
    assert "not due" in computer.run("relay", "renew", **relay.variables).stdout
    first = presented(relay, hostname)

    failed = computer.run("relay", "renew", "--force", check=False)  # With no authority to be had.

    assert (failed.returncode, "The old one goes on serving" in failed.stderr) == (1, True)
    assert (presented(relay, hostname), "The last try failed" in computer.run("relay", "status").stdout) == (
        first,
        True,
    )
    (computer.folder / "relay" / renewal.NOTES).unlink()
    ageing = relay.authority.issue(computer.folder / "relay", hostname, days=(-61, 29)).read()
    assert presented(relay, hostname) == ageing
    computer.sql("UPDATE django_q_schedule SET next_run = datetime('now', '-1 minute')")
    renewed = eventually(lambda: (now := presented(relay, hostname)) != ageing and now, "the renewal")
    assert (renewed != first, renewed.public_key() == first.public_key()) == (True, True)
    assert knot.look_up(f"_acme-challenge.{hostname}") == []


@pytest.fixture
def enrolled_here(store, settings, tmp_path, relay, pebble):
    settings.RELAY_FOLDER = tmp_path / "relay"
    settings.RELAY_OVERRIDES = settings.RELAY_OVERRIDES | {
        "ca_file": str(relay.authority.file),
        "acme_directory": pebble.directory,
        "dns_wait": 0,
    }
    return enrolling.enrol(Address(DOMAIN, relay.port), relay.code(), staging=False)


def test_failures_are_tried_again_after_five_minutes_and_then_ever_more_seldom(enrolled_here, settings, pebble):
    began, settings.RELAY_OVERRIDES["acme_directory"] = timezone.now(), "http://127.0.0.1:0"

    def failures_after(minutes):
        with time_machine.travel(began + timedelta(minutes=minutes)):
            jobs.run(renewal.JOB)
        return state.read_notes(renewal.NOTES).get("failures")

    assert [failures_after(minutes) for minutes in (0, 4, 6, 15, 17)] == [1, 1, 2, 2, 3]
    assert certificates.pause_after(500) == timedelta(hours=6)
    settings.RELAY_OVERRIDES["acme_directory"] = pebble.directory
    assert (failures_after(38), renewal.last_error(), renewal.pair().is_due()) == (None, "", False)


def test_a_key_that_was_lost_is_made_anew_and_known_as_ours(enrolled_here):
    renewal.renew(force=False)
    renewal.pair().key.unlink()
    assert "its key is missing" in command("relay", "status").out

    assert "Renewed. The certificate is valid" in command("relay", "renew").out

    ours = certificates.fingerprint(renewal.pair().read().public_key())
    assert state.load().known_spki == [*enrolled_here.known_spki, ours]


def test_an_enrolment_leaves_the_test_service_without_a_new_code(enrolled_here):
    replace(state.stored(), staging=True).save()
    assert "from the test service" in command("relay", "renew").out
    first = renewal.pair().read()

    assert "test service" not in command("relay", "renew", "--production").out
    assert renewal.pair().read() != first
