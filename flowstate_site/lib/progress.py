"""Progress bars, which show only at a terminal."""

import shutil
from collections.abc import Callable
from typing import NoReturn

from tqdm import tqdm


def bar(name: str, total: int | None, unit: str = "records") -> "tqdm[NoReturn]":
    columns, lines = shutil.get_terminal_size()  # tqdm alone draws nothing in a terminal that reports no size.
    hidden = True if total == 0 else None  # With None, tqdm shows it only at a terminal.
    return tqdm(total=total, desc=name, unit=f" {unit}", disable=hidden, leave=False, ncols=columns - 1, nrows=lines)


class Stages:
    """Shows a bar for each stage of a job, one at a time."""

    def __init__(self) -> None:
        self._bar = bar("", 0)

    def begin(self, name: str, total: int | None) -> Callable[[], object]:
        self.close()
        self._bar = bar(name, total, "rows")
        return self._bar.update

    def close(self) -> None:
        self._bar.close()
