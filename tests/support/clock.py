from datetime import timedelta

import time_machine
from django.utils import timezone


def later(*, ticking=True, **span):
    """Moves this process's clock on, for the length of a `with` block."""
    return time_machine.travel(timezone.now() + timedelta(**span), tick=ticking)
