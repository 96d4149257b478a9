"""What is seen to in the data folder whenever FlowState starts to serve, and by set-up."""

from flowstate_site.lib import config, home, permissions
from flowstate_site.lib.refusal import Refusal


def tend() -> list[str]:
    """Returns what the owner should be warned of. None of it keeps FlowState from working."""
    try:
        home.ensure_instance()
        config.keep_as_last_good()
        warning = permissions.close_our_own()
    except (OSError, Refusal) as error:
        warning = f"The data folder could not be tended: {error}"
    return [warning] * bool(warning)
