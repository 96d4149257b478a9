"""Putting the data folder in order: its id, a good copy of config.json, and its permissions."""

from flowstate_site.lib import config, home, permissions
from flowstate_site.lib.refusal import Refusal


def repair() -> list[str]:
    """Put the data folder in order, and return any warnings. A failure here does not keep FlowState from working."""
    try:
        home.ensure_folder_id()
        config.keep_as_last_good()
        warning = permissions.close_our_own()
    except (OSError, Refusal) as error:
        warning = f"The data folder could not be tended: {error}"
    return [warning] if warning else []
