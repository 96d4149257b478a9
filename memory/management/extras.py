"""The packages that only some commands need."""

import importlib.metadata
import importlib.util
import platform
import shlex
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from packaging.requirements import Requirement


def missing(extra: str, packages: Iterable[str], command: str) -> str:
    """Return how to install an extra's packages or why they cannot be had, or "" if they are there."""
    if all(map(importlib.util.find_spec, packages)):
        return ""
    if reason := unavailable(extra):
        return reason
    wanted = [f"{each.name}{each.specifier}" for each in _requirements(extra) if _applies(each, extra)]
    if importlib.util.find_spec("pip"):
        pip = shlex.join([sys.executable, "-m", "pip", "install", *wanted])
    else:  # An environment that uv has made has no pip.
        pip = shlex.join(["uv", "pip", "install", "--python", sys.executable, *wanted])
    return f"In a clone, run `python3 manage.py {command}`. Otherwise add the `{extra}` extra: {pip}"


def unavailable(extra: str) -> str:
    """Return why the extra cannot be installed on this system and Python, or "" if it can."""
    listed = _requirements(extra)
    lacking = {each.name for each in listed} - {each.name for each in listed if _applies(each, extra)}
    if not lacking:
        return ""
    here = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    return f"There is no build of {', '.join(sorted(lacking))} for {here}. docs/systems.md says which Pythons have one."


def _requirements(extra: str) -> "list[Requirement]":
    from packaging.requirements import Requirement  # It takes 30 ms to import, which every start would wait for.

    everything = map(Requirement, importlib.metadata.requires("flowstate-memory") or ())
    return [each for each in everything if f'extra == "{extra}"' in str(each.marker)]


def _applies(requirement: "Requirement", extra: str) -> bool:
    return requirement.marker is None or requirement.marker.evaluate({"extra": extra})
