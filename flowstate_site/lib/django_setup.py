"""Loading Django, for a process that has so far done without it."""

import gc
import os

import django


def set_up_django() -> None:
    # Not setdefault: an app started from a Django developer's shell passes that project's settings on.
    os.environ["DJANGO_SETTINGS_MODULE"] = "flowstate_site.settings"
    # Importing makes objects that all stay, and a call makes thousands that die at once. Neither gains from
    # Python's default, a garbage collection after every 700 new objects.
    gc.set_threshold(20_000)
    django.setup()
