import warnings
from zoneinfo import ZoneInfo

import tzlocal


def of_this_computer() -> str:
    """Return the name of this computer's time zone, or UTC. Django would otherwise set the process to Chicago's."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ZoneInfo(tzlocal.get_localzone_name() or "UTC").key
    except (KeyError, ValueError, OSError):
        return "UTC"
