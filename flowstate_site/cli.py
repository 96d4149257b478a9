"""The `flowstate` command. It imports only what the command line needs, since apps run the hook at every step."""

import os
import sys


def main(*, as_manage_py: bool = False) -> int:
    """Run the command line and return its exit status. Under manage.py, `check` is Django's."""
    is_hook = sys.argv[1:2] == ["hook"]
    is_for_guards = is_hook and "--guards" in sys.argv
    if is_hook and not is_for_guards:
        from flowstate_site.client.hooks import forwarding

        if forwarding.is_answered_by_service(sys.argv[2:]):
            _exit_at_once(0)

    from flowstate_site.management import command_line

    status = command_line.run(as_manage_py=as_manage_py)
    if is_for_guards:
        sys.stderr.flush()
        _exit_at_once(status)
    return status


def _exit_at_once(status: int) -> None:
    """End a hook that has nothing open. Python's own way out would take a sixth of its time."""
    os._exit(status)
