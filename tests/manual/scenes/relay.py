from tests.relay.test_dns import by_updates
from tests.support import internet
from tests.support.relays import Relay


def prepare(desk):
    folders = [desk.programs / name for name in ("authority", "dns", "pebble")]
    for folder in folders:
        folder.mkdir()
    authority = internet.Authority(folders[0])
    knot = internet.Knot(folders[1], desk.computer.opened)
    pebble = internet.Pebble(folders[2], desk.computer.opened, authority, knot)
    relay = Relay(desk.programs / "relay", desk.computer.opened, authority, *by_updates(knot), pebble=pebble)
    desk.computer.environment |= relay.variables | {"DOMAIN": relay.address, "CODE": relay.code()}
