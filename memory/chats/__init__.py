"""What was said in the owner's chats with AI apps, read from the apps' own transcripts once the owner has agreed.

Chats are no records. They lie in a file of their own beside the database, so that no backup, export or team server
can have them by mistake. They are not journaled, and forgetting them cannot be undone.
"""
