"""A reader for each app: where its transcripts lie, and what their lines mean. None of these formats is promised."""

from memory.chats.readers import claude_code, codex, cursor, gemini

ALL = {reader.app: reader for reader in (claude_code.READER, codex.READER, gemini.READER, cursor.READER)}
