"""Stands in for `python -m MODULE` or `python -c CODE`. The server's fork does the work, and this ends as that did."""

# Not `socket` and `signal`, whose imports would double the time that this takes.
import _signal
import _socket
import marshal
import os
import sys
from array import array

address, *arguments = sys.argv[1:]
# Python reads these as it starts, so they would have no effect on a fork.
at_start = {name for name in os.environ if name.startswith(("PYTHON", "LC_", "TZ"))} - {"PYTHON_KEYRING_BACKEND"}
if os.environ.get("PYTHONPATH") == __file__.rpartition("/tests/")[0]:
    at_start.remove("PYTHONPATH")
if at_start or os.environ.get("LANG") != "C.UTF-8":
    os.execv(sys.executable, [sys.executable, *arguments])

server = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
server.connect(address)
request = marshal.dumps((os.getpid(), arguments[1:] if arguments[0] == "-P" else arguments, dict(os.environ)))
descriptors = array("i", [0, 1, 2, os.open(".", os.O_PATH)])
server.sendmsg([request], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)])
pid = int(server.recv(16))
for number in (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP):
    _signal.signal(number, lambda number, frame: os.kill(pid, number))

status = int(server.recv(16) or 1)
if status < 0:
    if status != -_signal.SIGKILL:
        _signal.signal(-status, _signal.SIG_DFL)
    os.kill(os.getpid(), -status)
os._exit(status)
