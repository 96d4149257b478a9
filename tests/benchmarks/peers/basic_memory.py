"""basic-memory, which keeps a Markdown file for each note and an index of them in SQLite."""

import hashlib
import uuid

from tests.benchmarks.peers import rows
from tests.benchmarks.peers.program import Peer
from tests.support.computer import eventually

VERSION = "0.24.1"
TABLES = {"entity": ["id"], "note_content": ["entity_id"], "search_index": ["id", "entity_id"]}
"""The tables that hold a note, and the columns with its number."""


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def swapped(value, swaps):
    if isinstance(value, str):
        for old, new in swaps.items():
            value = value.replace(old, new)
    return value


class BasicMemory(Peer):
    name = "basic-memory"
    filled = (
        f"version {VERSION}, without its model or its background indexing; one record through its tool, "
        "the others copied from that file and its rows"
    )

    def install(self, installs):
        self.command = [installs.from_pypi("basic-memory", VERSION) / "basic-memory", "mcp"]

    def settings(self):
        return {
            "BASIC_MEMORY_AUTO_UPDATE": "false",
            "BASIC_MEMORY_LOGFIRE_ENABLED": "false",
            # Or each start spends minutes of a core on the vectors that the copied notes lack.
            "BASIC_MEMORY_INDEX_CHANGES": "false",
            "FASTMCP_CHECK_FOR_UPDATES": "off",
        }

    def fill(self):
        window = self.save_first()
        with rows.editing(self.computer.home / ".basic-memory" / "memory.db") as database:
            synced = "SELECT 1 FROM note_content WHERE file_write_status = 'synced'"
            eventually(lambda: database.execute(synced).fetchall(), "basic-memory to write its file")
            window.close()
            first = {table: rows.only_row(database, table) for table in TABLES}
            for note in self.seeded[1:]:
                self._copy(database, first, note)

    def _copy(self, database, first, note):
        original, markdown = self.seeded[0], first["note_content"]["markdown_content"]
        swaps = {original.text: note.text, original.title.split()[1]: note.title.split()[1]}
        text = swapped(markdown, swaps)
        file = self.computer.home / "basic-memory" / swapped(first["entity"]["file_path"], swaps)
        file.write_text(text)
        identities = {digest(markdown): digest(text), first["entity"]["external_id"]: str(uuid.uuid4())}
        for table, numbered in TABLES.items():
            row = {
                column: identities.get(value) or swapped(value, swaps) for column, value in first[table].items()
            } | dict.fromkeys(numbered, note.number)
            if table == "entity":  # Or it takes the file for changed, and indexes it again.
                row |= {"mtime": file.stat().st_mtime, "size": file.stat().st_size}
            rows.insert(database, table, row)

    def mark(self, note):
        return note.title

    def write(self, window, note):
        reply = window.ok("write_note", project="main", directory="atlas", title=note.title, content=note.text)
        return "Created note" in reply.text

    def search(self, window, word):
        return window.ok("search_notes", project="main", query=word, search_type="text").text

    def brief(self, window):
        return window.ok("recent_activity", project="main").text
