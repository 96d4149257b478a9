"""How a connection to the service begins.

The service publishes its port and a secret in an owner-only file. Each end then proves that it knows the secret
without sending it, so neither another user's process nor whatever took over a dead service's port learns anything:

    caller   {"nonce": A}
    service  {"nonce": B, "proof": MAC(secret, "service", A, B)}
    caller   {"proof": MAC(secret, "caller", A, B), "want": "mcp" | "hook" | "request" | "status" | "stop", ...}
    service  its status, then whatever else was wanted

MAC is keyed BLAKE2b. A proof is for one pair of nonces and is checked once, so timing the check reveals nothing.
Every version has to keep to this exchange, because a newer service stops an older one with it.

Every hook loads this module, so it does without `typing` and `pathlib`, which would add a quarter to the hook's time.
"""

import io
import json
import os
import socket
from collections.abc import Mapping

from flowstate_site.lib import digests

LINE_BYTES = 65_536
FAILURES = (OSError, ValueError, KeyError, TypeError, OverflowError)
"""What `begin` raises if the card is broken, or if the other end is not the service that wrote it."""


def begin(sock: socket.socket, lines: io.IOBase, card: Mapping[str, object], request: Mapping[str, object]) -> None:
    """Connect to the service that the card names, and send it the request. Its status is the next of the `lines`."""
    secret, ours = str(card["secret"]), os.urandom(16).hex()
    sock.connect(("127.0.0.1", card["port"]))
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sock.sendall(encode({"nonce": ours}))
    reply = json.loads(lines.readline(LINE_BYTES))
    nonces = (ours, reply["nonce"])
    if reply["proof"] != proof(secret, "service", nonces):
        raise ValueError("not the service")
    sock.sendall(encode({"proof": proof(secret, "caller", nonces), **request}))


def proof(secret: str, role: str, nonces: tuple[object, object]) -> str:
    return digests.keyed(json.dumps([role, *nonces]).encode(), bytes.fromhex(secret))


def encode(message: Mapping[str, object]) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"
