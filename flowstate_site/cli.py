"""The `flowstate` command. It imports only what the command line needs, since apps run the hook at every step."""

import os
import sys


def main(*, as_manage_py: bool = False) -> int:
    """Run the command line and return its exit status. Under manage.py, `check` is Django's."""
    if sys.argv[1:2] == ["hook"]:
        from flowstate_site.client.hooks import forwarding

        if forwarding.is_answered_by_service(sys.argv[2:]):
            os._exit(0)  # Nothing is left to flush, and Python's own way out takes a sixth of the hook's time.

    from flowstate_site.management import command_line

    return command_line.run(as_manage_py=as_manage_py)
