"""What was said in the owner's chats with AI apps, read from the apps' own transcripts once the owner has agreed.

Chats are no records. They lie in a file of their own beside the database, so that no backup, export or team server
can have them by mistake. They are not journaled, and forgetting them cannot be undone.

    transcripts.py → readers/ → events → cleaning.py → keeping.py → chats.sqlite3 → finding.py, last_chats.py, hints.py

The file's tables are in `schema.sql`. A change to them, or to how words are cut, needs a step that brings older files
up to `store.FORMAT`: the apps delete old transcripts, so the file cannot be made anew.

Every read goes through `consent.look`. `following.py` reads in rounds of two seconds, newest first, on a thread of the
service and once more before a brief. A batch of passages is saved together with its place in the file, and each message
is known by a digest, so a crash or a rewritten file repeats nothing.
"""
