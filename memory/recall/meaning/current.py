"""The model that this process has loaded, or the reason that it has none."""

import logging
import threading
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from flowstate_site.lib.refusal import Refusal
from memory.recall.meaning import files

if TYPE_CHECKING:
    from memory.recall.meaning.vectors import Vectors

logger = logging.getLogger(__name__)


class State(NamedTuple):
    vectors: "Vectors | None" = None
    trouble: str = ""
    """Why a model that was asked for is not there."""


_lock = threading.Lock()
_loaded: tuple[object, State] = (None, State())
kept_in_background = False
"""A process sets this if one of its threads calls `refresh`, so that no search has to wait for that."""


def state() -> State:
    if not kept_in_background:
        return refresh()
    chosen = chosen_model()
    loaded_for, loaded = _loaded
    if chosen == loaded_for:
        return loaded
    return State(trouble="its model is still loading" if chosen else "")


def refresh() -> State:
    """Load the model that is in use, once, and the vectors that were stored since the last time."""
    global _loaded
    with _lock:
        chosen = chosen_model()
        loaded_for, now = _loaded
        if chosen != loaded_for:
            try:
                now = State(open_folder(chosen[0])) if chosen else State()
            except Refusal:
                logger.exception("The model could not be loaded.")
                now = State(trouble="its model cannot be loaded (`flowstate meaning status` says why)")
        if now.vectors:
            now.vectors.load()
        _loaded = chosen, now
        return now


def open_folder(folder: Path) -> "Vectors":
    try:
        from memory.recall.meaning.model import Model  # The model's packages are optional, and slow to import.
        from memory.recall.meaning.vectors import Vectors

        return Vectors(Model(folder))
    except Exception as error:  # Each of those packages has error types of its own.
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:300]
        next_step = "Run `flowstate meaning enable` to fetch it anew, or `flowstate meaning disable`."
        raise Refusal("model_unavailable", f"The model in {folder} cannot be loaded: {cause}.", next_step) from error


def chosen_model() -> tuple[Path, float] | None:
    """Return the chosen model's folder and when it was chosen, so that enabling a broken model again retries it."""
    try:
        folder = files.in_use()
        return (folder, (files.downloads() / "in-use").stat().st_mtime) if folder else None
    except OSError:
        return None
