"""The log file: owner-only, bounded, free of records' text, and not created before there is something to say."""

import io
import logging
import sqlite3
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path

from flowstate_site.lib import private_files
from flowstate_site.lib.control import PACKAGES


class WithoutData(logging.Formatter):
    """Says where something went wrong and leaves out the values, which may be a record's words.

    Our own messages are written with that in mind. Those of libraries and exceptions quote whatever they were given.
    """

    def format(self, record: logging.LogRecord) -> str:
        is_ours = record.name.partition(".")[0] in PACKAGES
        message = record.getMessage() if is_ours else f"in {record.funcName}, line {record.lineno}"
        lines = [f"{self.formatTime(record)} {record.process} {record.levelname} {record.name}: {message}"]
        error, seen = record.exc_info[1] if record.exc_info else None, set()
        while error and id(error) not in seen:
            seen.add(id(error))
            lines += [*map(str.rstrip, traceback.format_tb(error.__traceback__)), _type_and_cause(error)]
            inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else None
            error = inner or error.__cause__ or error.__context__
        return "\n".join(lines)


def _type_and_cause(error: BaseException) -> str:
    cause = ""
    if isinstance(error, OSError):
        cause = error.strerror or ""
    elif isinstance(error, sqlite3.OperationalError):  # This error speaks only of the file and its tables.
        cause = str(error)
    elif isinstance(error, sqlite3.Error):
        cause = getattr(error, "sqlite_errorname", "")
    elif type(error).__module__.startswith("psycopg"):  # psycopg's messages may quote a row.
        cause = getattr(error, "sqlstate", None) or ""
    return f"{type(error).__module__}.{type(error).__name__}: {cause}".removesuffix(": ")


class PrivateLog(RotatingFileHandler):
    def __init__(self, path: Path) -> None:
        super().__init__(path, maxBytes=1_000_000, backupCount=2, encoding="utf-8", errors="replace", delay=True)

    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """Drop a line that cannot be written. The default would print it to the app's stderr, with its values."""

    def _open(self) -> io.TextIOWrapper:
        path = Path(self.baseFilename)
        private_files.make_folder(path.parent)
        path.touch(mode=0o600)
        return super()._open()
