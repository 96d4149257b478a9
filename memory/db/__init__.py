"""The database: opening it safely on either engine, its schema and numbers, and verified copies of it.

`database.py` is what FlowState needs beyond Django's models, with one module behind it for each engine. SQL that is
specific to an engine stays in this package, `memory/backups/`, `memory/recall/engines/` and `flowstate_site/lib/db/`.

A new SQLite file is laid out from `new_database.sql`, since the migrations take seconds. After adding one, write that
file anew with `python -m tests.support.new_database`. A migration that renames a field must rename it in the
`RowChange` payloads too, and in what `review/imports/export_lines.py` reads. One that older programs cannot work with
must raise `Format.oldest_reader`. A restore takes the tables of `memory` and `review` from the backup, and all others
from today (`preserved.py`).

SQLite would mix a file that is copied over the open database with the former one's log. So `backend/` stamps each
commit in `PRAGMA user_version`, `wal.py` tells by the stamps whether a log fits its file, and `file_guard.py` looks
before and after each commit. `last_seen.py` keeps a note outside the file, by which `loss.py` tells a lost memory from
a new one.
"""
