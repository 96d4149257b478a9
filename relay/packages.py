from flowstate_site.lib.refusal import Refusal
from memory.management import extras


def check(command: str) -> None:
    """Refuse unless the `relay` extra is there. Call this before importing `tls.issuance` or `server.zone`."""
    if how := extras.missing("relay", ("acme", "dns"), command):
        raise Refusal("relay_unavailable", "The packages for the relay are not installed.", how)
