"""Loading Django, for a process that has so far done without it."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

import django


def set_up_django() -> None:
    # Not setdefault: an app started from a Django developer's shell passes that project's settings on.
    os.environ["DJANGO_SETTINGS_MODULE"] = "flowstate_site.settings"
    # A call makes thousands of objects that die at once, and gains nothing from a collection after every 700.
    gc.set_threshold(20_000)
    with importing():
        django.setup()


@contextmanager
def importing() -> Iterator[None]:
    """Keep the garbage collector off what is imported, now and later. It all stays, and walking it costs a twelfth."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()
