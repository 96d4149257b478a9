"""The name that a TLS client asks for, read from its ClientHello (RFC 8446, 4.1.2, and RFC 6066, 3).

The `ssl` module could tell it through a callback, but writes a traceback for every name that is not ASCII.
"""

import asyncio
import socket

MOST_BYTES = 16_384 + 5
"""The size of one full TLS record. Browsers send about 2,000 bytes."""
MOST_RECORDS = 64
HANDSHAKE_RECORD, CLIENT_HELLO, SERVER_NAME = b"\x16\x03", 1, 0
FIRST_PAUSE, LONGEST_PAUSE = 0.002, 0.25


class Fields:
    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def __bool__(self) -> bool:
        return self._at < len(self._data)

    def take(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._data):
            raise ValueError("a field is cut short")
        return self._data[self._at - size : self._at]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size))

    def counted(self, size: int) -> bytes:
        """Take a field that begins with its own length, which is `size` bytes long."""
        return self.take(self.number(size))


async def peek_name(client: socket.socket) -> str:
    """Return the name, and leave the bytes in the socket for whoever ends the TLS.

    Raises ValueError for anything but a ClientHello.
    """
    loop = asyncio.get_running_loop()
    readable = asyncio.Event()
    loop.add_reader(client, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(client)
    pause = FIRST_PAUSE
    while True:
        seen = client.recv(MOST_BYTES, socket.MSG_PEEK)
        if (name := parse_server_name(seen)) is not None:
            return name
        if not 0 < len(seen) < MOST_BYTES:
            raise ValueError("it is empty or too long")
        await asyncio.sleep(pause)  # The socket stays readable, so there is no event for the rest.
        pause = min(2 * pause, LONGEST_PAUSE)


def parse_server_name(data: bytes) -> str | None:
    """Return the server name, or None if more bytes have to come."""
    if (hello := _whole_message(data)) is None:
        return None
    hello.take(2 + 32)  # The version and the random value.
    for size in (1, 2, 1):  # The session, the ciphers and the compression methods.
        hello.counted(size)
    extensions = Fields(hello.counted(2))
    while extensions:
        kind, body = extensions.number(2), Fields(extensions.counted(2))
        if kind == SERVER_NAME:
            names = Fields(body.counted(2))
            names.take(1)  # The name's type.
            return names.counted(2).decode("ascii").lower().removesuffix(".")
    raise ValueError("it names no host")


def _whole_message(data: bytes) -> Fields | None:
    """Join the ClientHello from its records. Return None if it is not complete yet."""
    message = b""
    for _ in range(MOST_RECORDS):
        if not HANDSHAKE_RECORD.startswith(data[:2]):
            raise ValueError("it is not TLS")
        end = 5 + int.from_bytes(data[3:5])
        message += data[5:end]
        size = 4 + int.from_bytes(message[1:4])
        if end > MOST_BYTES or (len(message) >= 4 and (message[0] != CLIENT_HELLO or size > MOST_BYTES)):
            raise ValueError("it is too long, or no ClientHello")
        if len(message) >= size:
            return Fields(message[4:size])
        if len(data) < end:
            return None
        data = data[end:]
    raise ValueError("it is in too many pieces")
