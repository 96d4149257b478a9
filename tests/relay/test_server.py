"""A real relay, met by devices that speak the protocol line by line, and by whatever else the internet sends."""

import os
import time
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay.server import hello, peers, switchboard
from relay.transport import protocol
from tests.support.computer import eventually
from tests.support.internet import DOMAIN
from tests.support.relays import ROOMY, WITHOUT_DNS, Line, Relay, client_hello, is_dropped


@pytest.fixture
def device(relay):
    connected = relay.device().connect()
    yield connected
    connected.control.close()
    assert "Traceback" not in relay.said()
    assert "ERROR" not in relay.computer.log()


def in_records(whole, size):
    body = whole[5:]
    pieces = (body[start : start + size] for start in range(0, len(body), size))
    return b"".join(whole[:3] + len(piece).to_bytes(2) + piece for piece in pieces)


@pytest.mark.long
def test_bytes_pass_unchanged_both_ways_and_an_end_closes_both(device):
    client, first, opened = device.be_called("127.0.0.7")
    data, there, back = device.attach(opened["stream"]), os.urandom(100_000), os.urandom(100_000)

    client.sendall(there)
    assert data.read(len(first + there)) == first + there
    data.socket.sendall(back)
    assert opened == {"type": "open", "stream": opened["stream"], "client": f"127.0.0.7:{client.getsockname()[1]}"}
    assert client.makefile("rb").read(len(back)) == back
    data.close()

    assert protocol.STREAM_ID.fullmatch(opened["stream"])
    assert is_dropped(client)


@pytest.mark.parametrize("record_size", [16_000, 50], ids=["one record", "many records"])
def test_a_client_hello_that_comes_in_pieces_is_routed_whole(device, record_size):
    whole = in_records(client_hello(device.hostname.upper()), record_size)
    with device.relay.connect() as client:
        for start, end in [(0, 1), (1, 4), (4, 7), (7, 150), (150, None)]:
            client.sendall(whole[start:end])
            time.sleep(0.02)

        assert device.attach(device.control.receive()["stream"]).read(len(whole)) == whole


def test_junk_and_unknown_names_are_dropped_and_disturb_nobody(device):
    good, away = client_hello(device.hostname), device.relay.device()
    junk = [
        b"GET / HTTP/1.1\r\nHost: x\r\n\r\n",
        b"\x16\x03\x01\xff\xff" + bytes(100),
        b"\x16\x03\x01\x00\x04\x01\xff\xff\xff",
        b"\x16\x03\x01\x00\x00" * 100,
        in_records(good, 1),
        good[:43] + b"\xff" + good[44:],
        good.replace(device.handle.encode(), b"\xe9" * len(device.handle)),
        *map(client_hello, [None, DOMAIN, f"nobody.{DOMAIN}", away.hostname, f"x.{device.hostname}"]),
        client_hello(f"{device.handle}.other.localhost"),
    ]
    for sent in junk:
        with device.relay.connect() as client:
            client.sendall(sent)
            assert is_dropped(client), sent[:60]
    for line in [b"\xff\xfe\n", b"[1]\n", b'{"type":7}\n', b"[" * 60_000 + b"\n", b"x" * 70_000, b'{"type":"ping"}\n']:
        with device.relay.dial("tunnel") as connection:
            connection.sendall(line)
            assert is_dropped(connection), line[:20]

    assert device.works()


@given(st.binary(max_size=40), st.integers(0, 400), st.integers(0, 600))
def test_a_damaged_client_hello_gives_a_name_or_none_or_a_refusal(noise, place, length):
    whole = client_hello(f"abcd.{DOMAIN}")

    assert hello.parse_server_name(whole[: min(length, len(whole) - 1)]) is None
    with suppress(ValueError):
        assert isinstance(hello.parse_server_name(whole[:place] + noise + whole[place + len(noise) :]), str | None)


def test_a_stream_id_is_no_use_to_another_device_and_works_once(device):
    thief, (client, first, opened) = device.relay.device().connect(), device.be_called()

    thief.control.send("reject", stream=opened["stream"], reason="busy").send("ping", seq=1)
    assert thief.control.receive() == {"type": "pong", "seq": 1}
    assert thief.attach(opened["stream"]).receive() is None
    assert device.attach("x" * 32).receive() is None
    rightful = device.attach(opened["stream"])

    assert rightful.read(len(first)) == first
    assert device.attach(opened["stream"]).receive() is None
    rightful.socket.sendall(b"ok")
    assert client.recv(2) == b"ok"


def test_a_rejected_client_is_dropped(device):
    client, _, opened = device.be_called()

    device.control.send("reject", stream=opened["stream"], reason="no_certificate")

    assert is_dropped(client)
    assert device.attach(opened["stream"]).receive() is None


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"token": "t" * 43}, "unauthorized"),
        ({"token": ["a"]}, "unauthorized"),
        ({"handle": "nobody"}, "unknown_device"),
        ({"v": 2}, "upgrade_required"),
    ],
)
def test_a_wrong_hello_is_told_why_and_leaves_the_device_connected(device, change, code):
    line = device.hello(**change)

    assert (line.receive(), line.receive()) == ({"type": "error", "code": code}, None)
    assert device.works()


def test_a_newer_connection_takes_over_and_what_is_unknown_is_skipped(device):
    earlier = device.control

    device.connect(future="field").control.send("from-the-future").send("ping", seq=7, more=[])

    assert (earlier.receive(), earlier.receive()) == ({"type": "goaway"}, None)
    assert device.control.receive() == {"type": "pong", "seq": 7}
    assert device.works()


@pytest.mark.long
def test_the_operator_sees_names_as_text_and_revoking_cuts_a_device_off_for_good(device):
    relay, other = device.relay, device.relay.device().connect()
    device.control.send("name", name="Desk \x1b[2J\ud800" + "x" * 100)
    eventually(lambda: relay.computer.sql("SELECT 1 FROM relay_device WHERE name LIKE 'Desk%'"), "the name")
    client, first, opened = device.be_called()
    assert (data := device.attach(opened["stream"])).read(len(first)) == first
    listed = relay.devices()[device.handle]
    assert (listed["state"], listed["name"]) == ("connected", "Desk [2J" + "x" * 32)

    relay.run("revoke", device.hostname)

    assert device.control.receive() == device.hello().receive() == {"type": "error", "code": "revoked"}
    assert (is_dropped(client), data.receive()) == (True, None)
    assert relay.post("dns-challenge", {"action": "clear"}, device.token).status == 401
    assert other.works()
    assert other.token not in str(relay.computer.sql("SELECT * FROM relay_device")) + relay.said()


@pytest.mark.long
def test_no_address_takes_all_of_a_devices_streams_and_no_device_has_more_than_its_share(device):
    def call(source):
        client, _, opened = device.be_called(source)
        return client, device.attach(opened["stream"])

    def is_turned_away(source):
        with device.relay.connect(source) as client:
            client.sendall(client_hello(device.hostname))
            return is_dropped(client)

    held = [call("127.0.0.2") for _ in range(switchboard.STREAMS_FROM_ONE)]
    assert is_turned_away("127.0.0.2")
    held += [call("127.0.0.3") for _ in range(protocol.MOST_STREAMS - len(held))]
    assert is_turned_away("127.0.0.4")

    assert device.relay.device().connect().works()
    assert device.control.send("ping", seq=1).receive()["type"] == "pong"


def test_silent_clients_make_room_for_honest_ones(device):
    silent = [device.relay.connect("127.0.0.99") for _ in range(peers.HANDSHAKES_FROM_ONE + 10)]

    assert device.works()
    silent[0].settimeout(peers.HANDSHAKE_SECONDS / 2)
    assert is_dropped(silent[0])


@pytest.mark.slow
def test_whatever_stays_silent_is_dropped_in_time(tmp_path, opened, authority):
    relay = Relay(tmp_path, opened, authority, *WITHOUT_DNS, *ROOMY, "--heartbeat", "5", "--idle", "2")
    mute, half = relay.device().connect(), relay.connect()
    half.sendall(client_hello(mute.hostname)[:100])
    idle, first, stream = mute.be_called()
    assert (data := mute.attach(stream["stream"])).read(len(first)) == first
    never_attached = mute.be_called()[0]
    silent = [relay.connect(), half, relay.dial("api"), relay.dial("tunnel"), idle, never_attached]

    assert [is_dropped(each) for each in silent] == [True] * len(silent)
    assert (data.receive(), mute.control.receive()) == (None, None)
    assert relay.device().connect().works()


@pytest.mark.slow
def test_all_devices_together_have_no_more_streams_than_the_operator_allows(tmp_path, opened, authority):
    relay = Relay(tmp_path, opened, authority, *WITHOUT_DNS, "--max-streams", "1")
    one, other = relay.device().connect(), relay.device().connect()
    first, _, stream = one.be_called()

    (second := relay.connect()).sendall(client_hello(other.hostname))

    assert is_dropped(second)
    one.control.send("reject", stream=stream["stream"], reason="busy")
    assert (is_dropped(first), other.works()) == (True, True)


def test_the_api_refuses_what_is_not_its_own(relay):
    bodies = [b"", b"[]", b"\xff", b"[" * 5_000, b"{}" + b" " * 20_000]
    assert [relay.post("enroll", body).data for body in bodies] == [{"error": "bad_request"}] * len(bodies)
    assert relay.post("other", {}).status == 404
    with closing(Line(relay.dial("api"))) as line:
        line.socket.sendall(b"GET /api/enroll HTTP/1.1\r\nHost: x\r\n\r\n")
        assert line.read(12) == b"HTTP/1.1 405"


def test_a_code_works_once_however_it_is_typed_and_guessing_is_limited_by_address(relay):
    code = relay.run("invite", "--note", "A friend").stdout.split()[-1]
    guesses = [relay.enrol("AAAA-BBBB", source="127.0.0.8") for _ in range(11)]

    granted = relay.enrol(code.lower()).data

    assert [(each.status, each.data["error"]) for each in guesses[-2:]] == [
        (400, "invalid_code"),
        (429, "rate_limited"),
    ]
    assert (granted["hostname"], len(granted["device_token"])) == (f"{granted['handle']}.{DOMAIN}", 43)
    assert relay.enrol(code).data == {"error": "invalid_code"}
    assert relay.devices()[granted["handle"]]["note"] == "A friend"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([*WITHOUT_DNS], "No domain"),
        (["--domain", "not a domain", *WITHOUT_DNS], "not a relay's domain"),
        (["--domain", DOMAIN], "one way to change its DNS"),
        (["--domain", DOMAIN, "--dns-command", "no-such-program"], "no program"),
        (["--domain", DOMAIN, "--dns-server", "127.0.0.1:0", "--dns-key", __file__], "no TSIG key"),
        (["--domain", DOMAIN, "--listen", "127.0.0.1:0", *WITHOUT_DNS], "No certificate came"),
    ],
)
@pytest.mark.slow
def test_a_relay_that_cannot_start_says_why_in_a_line(computer, already_migrated, flags, cause):
    done = computer.run("relay-server", "run", *flags, check=False)

    assert (done.returncode, cause in done.stderr.splitlines()[-1], "Traceback" in done.stderr) == (1, True, False)
