from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base

from memory.db import file_guard, last_seen, wal

WRITING = ("INSERT", "UPDATE", "DELETE")


class DatabaseWrapper(base.DatabaseWrapper):
    """Differs from Django's only for a file that `file_guard` watches, and so not for the draft of a restore."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._stamp_lone_write)
        self._changes_at_begin = 0

    @property
    def path(self) -> Path:
        return Path(self.settings_dict["NAME"])

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        file_guard.check(self.path)
        database = super().get_new_connection(conn_params)
        if file_guard.is_watched(self.path):
            file_guard.note_open(self.path, self, database)
        return database

    def _start_transaction_under_autocommit(self) -> None:
        file_guard.check(self.path)
        super()._start_transaction_under_autocommit()  # type: ignore[misc]
        self._changes_at_begin = self.connection.total_changes

    def _commit(self) -> None:
        if not (self.connection and file_guard.is_watched(self.path)):
            super()._commit()  # type: ignore[misc]
            return
        has_written = self.connection.total_changes != self._changes_at_begin
        with self.wrap_database_errors:
            if file_guard.was_replaced(self.path):
                self.connection.rollback()  # Django rolls back only after an error of the database.
                raise file_guard.refusal(self.path)
            if has_written:
                wal.stamp(self.connection)
            self.connection.commit()
        if has_written:
            file_guard.note_commit(self.path, self.connection)
            last_seen.note_first_work(self.path, self.connection)

    def _close(self) -> None:
        if self.connection and file_guard.is_watched(self.path):
            # The last connection to close folds the log into the file, so the file has to be looked at first.
            if file_guard.was_replaced(self.path):
                file_guard.release(self.path, self.connection)
                return
            if self.connection.total_changes and not self.connection.in_transaction:
                last_seen.note(self.path, self.connection)
            file_guard.note_closing(self.path, self)
        super()._close()  # type: ignore[misc]

    def _stamp_lone_write(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        """Check the file and stamp it before a write outside a transaction, since such a write commits by itself."""
        if self.connection.in_transaction or not (sql.startswith(WRITING) and file_guard.is_watched(self.path)):
            return execute(sql, *rest)
        file_guard.check(self.path)
        with self.wrap_database_errors:
            wal.stamp_alone(self.connection)
        result = execute(sql, *rest)
        file_guard.check(self.path)
        return result
