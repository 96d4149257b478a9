"""Progress bars, which show only at a terminal."""

import shutil
from collections.abc import Callable
from typing import NoReturn

from tqdm import tqdm


def bar(name: str, total: int | None, unit: str = "records") -> "tqdm[NoReturn]":
    # With a size of its own making, since tqdm draws nothing in a terminal that reports none.
    columns, lines = (size or usual for size, usual in zip(shutil.get_terminal_size(), (80, 24), strict=True))
    hidden = True if total == 0 else None
    return tqdm(total=total, desc=name, unit=f" {unit}", disable=hidden, leave=False, ncols=columns - 1, nrows=lines)


class Stages:
    """One bar after another."""

    def __init__(self) -> None:
        self._bar = bar("", 0)

    def begin(self, name: str, total: int | None) -> Callable[[], object]:
        self.close()
        self._bar = bar(name, total, "rows")
        return self._bar.update

    def clear(self) -> None:
        """Before a line is printed."""
        self._bar.clear()

    def close(self) -> None:
        self._bar.close()
