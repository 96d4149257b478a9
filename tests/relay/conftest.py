"""One real relay for each module, and the module's `flowstate serve` enrolled with it."""

import copy
from contextlib import ExitStack, closing

import pytest

from relay.device import state
from tests.remote.conftest import hashed_passphrase, running, server  # noqa: F401
from tests.support import apps, internet, owner
from tests.support.computer import eventually
from tests.support.relays import ROOMY, WITHOUT_DNS, Relay


@pytest.fixture(scope="module")
def lasting():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return internet.Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def relay(tmp_path_factory, lasting, authority):
    return Relay(tmp_path_factory.mktemp("relay"), lasting, authority, *WITHOUT_DNS, *ROOMY, "--heartbeat", "5")


@pytest.fixture(scope="module")
def knot(tmp_path_factory, lasting):
    return internet.Knot(tmp_path_factory.mktemp("dns"), lasting)


@pytest.fixture(scope="module")
def pebble(tmp_path_factory, lasting, authority, knot):
    return internet.Pebble(tmp_path_factory.mktemp("pebble"), lasting, authority, knot)


@pytest.fixture(autouse=True)
def names_of_loopback(monkeypatch):
    internet.resolve_localhost_names(monkeypatch)


def enrol(computer, relay):
    """With no authority to be had, so that the test's own has to issue the certificate. Returns the address."""
    arguments = ["relay", "enroll", "--relay", relay.address, "--code", relay.code()]
    done = computer.run(*arguments, check=False, **relay.variables)
    assert "You stay enrolled" in done.stderr, done.stdout + done.stderr
    hostname = done.stdout.split()[2].rstrip(".")
    relay.authority.issue(computer.folder / "relay", hostname)
    return f"https://{hostname}:{relay.port}"


class TestsOwnComputer:
    """The one whose database the test process has open."""

    __test__ = False
    folder = state.folder().parent

    def run(self, *arguments, check=True, **variables):
        done = owner.piped(*arguments, **variables)
        assert not (check and done.status), done.screen
        done.stdout = done.stderr = done.screen
        return done


@pytest.fixture(scope="module")
def enrolled(running, relay):  # noqa: F811
    url = enrol(TestsOwnComputer(), relay)
    running.trust.load_verify_locations(relay.authority.file)
    eventually(lambda: "Tunnel:           connected" in owner.piped("relay", "status").screen, "the tunnel")
    yield url
    owner.piped("relay", "forget")


@pytest.fixture
def outside(server, enrolled):  # noqa: F811
    """`server`, as it is reached through the relay."""
    relayed = copy.copy(server)
    relayed.public = enrolled
    return relayed


@pytest.fixture
def cloud(outside, opened):
    """Signs an app in by OAuth through the relay."""

    def connect(era=apps.HANDSHAKE, name="claude-ai", token=None, **more):
        token = token or outside.sign_in()["access_token"]
        transport = apps.over_http(f"{outside.public}/mcp", token, None, outside.trust)
        return opened.enter_context(closing(apps.App(transport, name, era, **more)))

    return connect
