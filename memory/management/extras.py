"""The packages that only some commands need."""

import importlib.metadata
import importlib.util
import shlex
import sys
from collections.abc import Iterable


def missing(extra: str, packages: Iterable[str], command: str) -> str:
    """Return how to install an extra's packages, or "" if they are there."""
    if all(map(importlib.util.find_spec, packages)):
        return ""
    requirements = [each.partition(";") for each in importlib.metadata.requires("flowstate-memory") or ()]
    pip = shlex.join([sys.executable, "-m", "pip", "install", *(name for name, _, of in requirements if extra in of)])
    return f"In a clone, run `python3 manage.py {command}`. Otherwise add the `{extra}` extra: {pip}"
