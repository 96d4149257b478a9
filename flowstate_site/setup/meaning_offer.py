"""Offering search by meaning, and switching it on once the user has said yes."""

import io
import subprocess
import sys
from pathlib import Path

from django.conf import settings
from django.core.management import call_command

from flowstate_site.lib import home, options
from flowstate_site.lib.control import SOURCE_ROOT
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system.outcomes import Outcome, Verb
from memory.management import extras
from memory.management.commands import meaning
from memory.recall.meaning import files

SUBJECT = "Meaning"
GAIN = "Search by meaning also finds records that are put in other words."


def is_open() -> bool:
    """Return whether it is off and could be had on this system, and the user has not declined it."""
    return options.OFFER_MEANING.get() and not files.in_use() and not extras.unavailable("meaning")


def can_switch_on() -> bool:
    return not _how_to_install() or (_has_own_environment() and not extras.unavailable("meaning"))


def question() -> str:
    return f"{GAIN} It runs on this computer.\nDownload {_downloads()}, and switch it on?"


def mention() -> str:
    if not can_switch_on():
        return home.in_this_profile(f"{GAIN} `flowstate meaning enable` says which packages it needs.")
    return home.in_this_profile(f"{GAIN} `flowstate setup --meaning` downloads {_downloads()} for it.")


def switch_on(*, dry_run: bool) -> Outcome:
    """Switch it on. Search works without it, so a failure is only a step that was skipped."""
    if files.in_use():
        return Outcome(Verb.UNCHANGED, SUBJECT, files.downloads())
    if not can_switch_on():
        return Outcome(Verb.SKIPPED, SUBJECT, files.downloads(), f"Its packages are missing. {_how_to_install()}")
    if dry_run:
        return Outcome(Verb.CREATED, SUBJECT, files.downloads(), f"It downloads {_downloads()}.")
    try:
        _enable()
    except Refusal as refusal:
        again = home.in_this_profile("`flowstate setup --meaning` tries again.")
        return Outcome(
            Verb.SKIPPED, SUBJECT, files.downloads(), f"{refusal.message.rstrip('.')}. It stays off. {again}"
        )
    return Outcome(Verb.CREATED, SUBJECT, files.downloads(), "Search by meaning is on.")


def _enable() -> None:
    if not _how_to_install():
        call_command(meaning.Command(), "enable", stdout=io.StringIO())
    # manage.py installs the packages that a command needs, from the lock file, and then runs it.
    elif subprocess.call([sys.executable, SOURCE_ROOT / "manage.py", "meaning", "enable"], stdout=subprocess.DEVNULL):
        raise Refusal("model_unavailable", "The lines above say what failed.", "Run it again.")


def _downloads() -> str:
    model = f"the model {settings.MEANING_MODEL}" if settings.MEANING_MODEL else "a model of 23 MB from Hugging Face"
    return f"{model} and its Python packages (150 MB on disk)" if _how_to_install() else model


def _how_to_install() -> str:
    return extras.missing("meaning", meaning.PACKAGES, "meaning enable")


def _has_own_environment() -> bool:
    """Whether this is the environment that manage.py made. Any other belongs to the user, or to pipx or uv."""
    own = SOURCE_ROOT / ".venv"
    return Path(sys.prefix).resolve() == own.resolve() and (own / "installed.sha256").exists()
