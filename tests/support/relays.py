"""A real relay, and a device that is played line by line."""

import http.client
import json
import socket
import ssl
from contextlib import closing, suppress

from tests.support import internet
from tests.support.computer import PATIENCE, Computer, kill
from tests.support.internet import DOMAIN

WITHOUT_DNS = ("--dns-command", "false", "--dns-check", "127.0.0.1:0")
ROOMY = ("--max-devices", "1000", "--max-weekly", "1000")
INVITES = "from datetime import timedelta as t; from relay.server import registry as r; print(*(r.invite(t(hours=1)) for _ in range({})))"  # noqa: E501


class Relay:
    """`flowstate relay-server run` on a computer of its own. With no `pebble`, it is handed its certificate."""

    def __init__(self, folder, opened, authority, *flags, pebble=None, command=None, **variables):
        self.computer, self.authority, self.port = Computer(folder), authority, internet.free_port()
        opened.callback(self.computer.shut_down)
        self.address, self._codes, self._command = f"{DOMAIN}:{self.port}", [], command
        self.variables = {"FLOWSTATE_RELAY_CA_FILE": str(authority.file), **variables}
        self._flags = ["--domain", self.address, "--listen", "127.0.0.1", *flags]
        if pebble:
            self.variables |= {"FLOWSTATE_RELAY_ACME_DIRECTORY": pebble.directory, "FLOWSTATE_RELAY_DNS_WAIT": "0"}
        else:
            pair = authority.issue(folder, f"api.{DOMAIN}", f"tunnel.{DOMAIN}")
            self._flags += ["--tls-cert", pair.certificate, "--tls-key", pair.key]
        self._said = opened.enter_context((folder / "said").open("ab"))
        self._trust = authority.trust()
        self.start()

    def start(self):
        arguments = ["relay-server", "run", *self._flags]
        self.process = self.computer.start(*arguments, command=self._command, stderr=self._said, **self.variables)
        assert b"listens" in self.process.stdout.readline(), self.said()

    def kill(self):
        kill(self.process.pid)
        self.process.wait()

    def said(self):
        return (self.computer.home / "said").read_text()

    def run(self, *arguments, **more):
        return self.computer.run("relay-server", *arguments, **more)

    def code(self):
        """Many are made at once, since each command takes a second."""
        self._codes = self._codes or self.computer.run("shell", "-v", "0", "-c", INVITES.format(250)).stdout.split()
        return self._codes.pop(0)

    def devices(self):
        return {each["handle"]: each for each in json.loads(self.run("devices", "--json").stdout)["devices"]}

    def connect(self, source="127.0.0.1"):
        """Any address of loopback can be the source, and counts as another caller."""
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE, (source, 0))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def dial(self, label, source="127.0.0.1"):
        return self._trust.wrap_socket(self.connect(source), server_hostname=f"{label}.{DOMAIN}")

    def post(self, call, body, token="", source="127.0.0.1"):
        with closing(http.client.HTTPConnection(f"api.{DOMAIN}")) as peer:
            peer.sock, headers = self.dial("api", source), {"Authorization": f"Bearer {token}"} if token else {}
            peer.request("POST", f"/api/{call}", body if isinstance(body, bytes) else json.dumps(body), headers)
            reply = peer.getresponse()
            reply.data = json.loads(reply.read())
            return reply

    def enrol(self, code=None, **more):
        return self.post("enroll", {"code": code or self.code(), "agent": "flowstate/2.4.4", "protocol": 1}, **more)

    def device(self):
        return Device(self, **self.enrol().data)


class Line:
    """A connection that carries messages."""

    def __init__(self, connection):
        self.socket, self._lines = connection, connection.makefile("rb")

    def send(self, kind, **fields):
        self.socket.sendall(json.dumps({"type": kind, **fields}).encode() + b"\n")
        return self

    def receive(self):
        """None once it has ended."""
        with suppress(ConnectionError, ssl.SSLError):
            return json.loads(self._lines.readline() or "null")
        return None

    def read(self, size):
        return self._lines.read(size)

    def close(self):
        self._lines.close()
        self.socket.close()


class Device:
    def __init__(self, relay, handle, device_token, hostname):
        self.relay, self.handle, self.token, self.hostname = relay, handle, device_token, hostname

    def hello(self, **changes):
        usual = {"v": 1, "role": "control", "proto": "flowstate-relay/1", "handle": self.handle, "token": self.token}
        return Line(self.relay.dial("tunnel")).send("hello", **usual | {"agent": "test", "name": None} | changes)

    def connect(self, **changes):
        self.control = self.hello(**changes)
        assert self.control.receive()["type"] == "welcome"
        return self

    def attach(self, stream, token=None):
        return Line(self.relay.dial("tunnel")).send("attach", v=1, stream=stream, token=token or self.token)

    def be_called(self, source="127.0.0.1"):
        """A client that has sent its ClientHello, with that and the relay's announcement."""
        client, hello = self.relay.connect(source), client_hello(self.hostname)
        client.sendall(hello)
        return client, hello, self.control.receive()

    def works(self):
        client, hello, opened = self.be_called("127.0.0.99")
        with client, closing(self.attach(opened["stream"])) as data:
            data.socket.sendall(b"back")
            return (data.read(len(hello)), client.recv(4)) == (hello, b"back")


def client_hello(name):
    written = ssl.MemoryBIO()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    with suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), written, server_hostname=name).do_handshake()
    return written.read()


def is_dropped(connection):
    """It waits for that, or for any byte."""
    try:
        return connection.recv(1) == b""
    except (ConnectionError, ssl.SSLError):
        return True
