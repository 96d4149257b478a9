"""The device's end, against a relay that misbehaves on cue."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest

from relay.device import state, tunnel
from relay.device.tunnel import State, Tunnel
from relay.transport import protocol
from tests.support.computer import PATIENCE
from tests.support.relays import client_hello

STREAM = "s" * 22


class Scene:
    """Each connection that the device makes, and each pause that it would take."""

    def __init__(self):
        self.connections, self.attempts, self.clients = asyncio.Queue(), [], []

    async def next(self, *answers):
        self.reader, self.writer = await self.connections.get()
        first = await self.hear()
        self.say(*answers)
        return first

    async def hear(self):
        return json.loads(await self.reader.readline() or "null")

    def say(self, *messages):
        for message in messages:
            self.writer.write(message if isinstance(message, bytes) else json.dumps(message).encode() + b"\n")

    async def accept(self, connection, context, client):
        self.clients.append((client, connection))
        await asyncio.get_running_loop().connect_accepted_socket(asyncio.Protocol, connection, ssl=context)


WELCOME = {"type": "welcome", "v": 1, "heartbeat": 25}


@pytest.fixture
def play(authority, settings, tmp_path, monkeypatch):
    settings.RELAY_FOLDER, scene = tmp_path / "relay", Scene()
    context = authority.issue(tmp_path, "tunnel.relay.localhost").context([])
    state.folder().mkdir()
    state.file(state.TOKEN).write_text("t" * 43)
    monkeypatch.setattr(tunnel, "pause_before", lambda attempt: scene.attempts.append(attempt) or 0)
    monkeypatch.setattr(protocol, "MIN_HEARTBEAT_SECONDS", 0.05)

    @asynccontextmanager
    async def stage():
        listening = await asyncio.start_server(
            lambda *both: scene.connections.put_nowait(both), "127.0.0.1", ssl=context
        )
        where = {"tunnel_host": "tunnel.relay.localhost", "tunnel_port": listening.sockets[0].getsockname()[1]}
        enrolment = state.Enrolment(handle="abcd", ca_file=str(authority.file), **where)
        scene.tunnel = Tunnel(enrolment, scene.accept, lambda: asyncio.sleep(0))
        scene.running = asyncio.create_task(scene.tunnel.run())
        async with asyncio.timeout(PATIENCE):
            yield scene

    def run(script):
        async def staged():
            async with stage():
                await script(scene)

        asyncio.run(staged())

    return run


def test_the_pause_doubles_up_to_a_minute_and_is_spread_over_its_second_half():
    for attempt, longest in [(0, 1), (1, 2), (5, 32), (6, 60), (10_000, 60)]:
        pauses = {tunnel.pause_before(attempt) for _ in range(50)}
        assert len(pauses) > 1
        assert longest / 2 <= min(pauses) <= max(pauses) <= longest


def test_it_comes_back_after_junk_errors_and_silence_with_ever_longer_pauses(play):
    async def script(scene):
        hello = await scene.next(b"<html>\n")
        await scene.next({"type": "error", "code": "busy"})
        await scene.next(WELCOME, b"x" * 70_000)
        await scene.next(WELCOME | {"heartbeat": 0.05})
        assert await scene.hear() == {"type": "ping", "seq": 1}
        await scene.next(WELCOME | {"heartbeat": "soon"}, {"type": "new"}, {"type": "ping", "seq": 9})

        assert await scene.hear() == {"type": "pong", "seq": 9}
        assert (scene.attempts, scene.tunnel.state) == ([0, 1, 2, 3], State.CONNECTED)
        said = {
            "type": "hello",
            "v": 1,
            "role": "control",
            "proto": "flowstate-relay/1",
            "handle": "abcd",
            "name": None,
        }
        assert hello == said | {"token": "t" * 43, "agent": hello["agent"]}
        scene.running.cancel()
        assert await scene.hear() == {"type": "bye"}

    play(script)


def test_a_connection_that_has_held_resets_the_pause_and_one_that_was_taken_over_waits_longest(play, monkeypatch):
    async def script(scene):
        await scene.next(b"\n")
        await scene.next(b"\n")
        await scene.next(WELCOME, b"\n")
        await scene.next(WELCOME, {"type": "goaway"})
        await scene.next()

        assert (scene.attempts[:3], 2 ** scene.attempts[3] >= tunnel.LONGEST_PAUSE) == ([0, 1, 0], True)

    monkeypatch.setattr(tunnel, "STEADY_SECONDS", 0)
    play(script)


@pytest.mark.parametrize("code", ["unauthorized", "revoked", "unknown_device"])
def test_it_gives_up_when_the_relay_says_that_is_final(play, code):
    async def script(scene):
        await scene.next({"type": "error", "code": code})
        await scene.running

        assert (scene.tunnel.state, scene.attempts) == (State.REFUSED, [])

    play(script)


@pytest.mark.long
def test_it_rejects_clients_without_a_certificate_and_past_its_limit(play, authority):
    def opening(number, client="[2001:db8::1]:5"):
        return {"type": "open", "stream": f"{STREAM}{number}", "client": client}

    async def script(scene):
        await scene.next(WELCOME, {"type": "open", "stream": "short"}, opening(0))
        assert await scene.hear() == {"type": "reject", "stream": f"{STREAM}0", "reason": "no_certificate"}
        authority.issue(state.folder(), "abcd.relay.localhost")

        scene.say(opening(0, {"no": "address"}), *map(opening, range(1, protocol.MOST_STREAMS + 1)))

        assert await scene.hear() == {"type": "reject", "stream": f"{STREAM}{protocol.MOST_STREAMS}", "reason": "busy"}
        kept = [await scene.connections.get() for _ in range(protocol.MOST_STREAMS)]
        attached = [json.loads(await reader.readline()) for reader, _ in kept]
        assert {"type": "attach", "v": 1, "stream": f"{STREAM}7", "token": "t" * 43} in attached
        while len(scene.clients) < protocol.MOST_STREAMS:
            await asyncio.sleep(0.01)
        assert {client for client, _ in scene.clients} == {("2001:db8::1", 5), ("unknown", 0)}

    play(script)


@pytest.mark.long
def test_clients_that_hang_up_in_their_handshake_give_up_their_places_at_once(play, authority):
    async def script(scene):
        authority.issue(state.folder(), "abcd.relay.localhost")
        await scene.next(WELCOME)
        for number in range(protocol.MOST_STREAMS + 10):
            scene.say({"type": "open", "stream": f"{STREAM}{number}"})
            reader, writer = await scene.connections.get()
            await reader.readline()
            writer.write(client_hello("abcd.relay.localhost"))
            assert await reader.read(1)
            writer.transport.abort()

    play(script)
