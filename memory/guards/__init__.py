"""The commands and paths that a hard rule forbids. A hook loads this, so it needs only the standard library.

    a rule or a tie changes → memory/db/guard_file.py → guards/*.json → the hook → run/stops/ → stopped_calls.py

The hook runs before each command, so every import here is felt. `shell.py` turns a line into commands, and `writes.py`
those into changed files. `verdict.py` compares them with the patterns, and only then has `places.py` find the folder's
project, by the same `memory/git/tied_folders.py` as a brief.

The journal renews the file after each commit that touches a rule or a tie. So do each brief and the service, for what
another computer or a crash left undone. A writer that passes the journal by must call `guard_file.refresh`.
"""
