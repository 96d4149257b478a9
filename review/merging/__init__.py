"""Taking in the changes that another memory has made, for sync and for an import alike. Start at `merge.py`.

    the carrier → relay/sync/receiving.py → decoding.py → review/merging/merge.py → asking.py
    the journal → relay/sync/sending.py → encoding.py → the carrier

A row is a function of its journal entries (`memory/models/versions.py`). Each entry's `follows` says which others its
writer had seen. A local write has seen all, so it stores nothing, and knows nothing of sync. Two memories with the same
entries therefore hold the same rows, and that is all that convergence rests on. So **nothing may change a journaled row
without an entry**, and a data migration must change the entries alike.

Where the merged rows would break a rule, this package makes a repair, which is journaled and travels like any change.
Its code is a digest of what it mends, so two computers that make it have made one change, and it gives way to anything
that a person or an app did meanwhile. A new unique constraint needs a line in `uniqueness.PLACES`, and a new
`obstacle()` a repair in `invariants.py`.

The journal's keys are the order in which changes arrived here, which is right for "what is new". `Change.clock` is the
order that all computers share, which is right for showing history. The last entry to arrive may be one that gave way,
so ask the table whether a row exists.

A bulk job (`memory/work/bulk_jobs.py`) removes whatever its project has. So sync takes nothing in while one runs here,
and the other computers' work meets the finished job, as it would a delete in one transaction.

A new model travels unless it is in `sharing.LOCAL_MODELS`. Its keys must come from `numbers.new_keys`, as they do
through the journal, since users see them as ids. Any new field raises `envelopes.FORMAT`. `relay/sync/background.py` is
the service's thread, which others only wake. How far each log has been read is in the database, so a restore winds it
back and the lines are read again. The keys and the seat are files, so that no restore does.
"""
