import warnings
from zoneinfo import ZoneInfo

import tzlocal


def of_this_computer() -> str:
    """The name of its time zone, or UTC if that has none. Django would otherwise set the process to its own."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ZoneInfo(tzlocal.get_localzone_name() or "UTC").key
    except (KeyError, ValueError, OSError):
        return "UTC"
