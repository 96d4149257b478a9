"""The memory server of the Model Context Protocol project."""

import json

from tests.benchmarks.peers.program import Peer

VERSION = "2026.8.31"


def entity(note):
    return {"name": note.title, "entityType": note.kind, "observations": [note.text]}


class Official(Peer):
    name = "Official server"
    filled = f"version {VERSION}; its JSON Lines file was written directly"
    in_python = False

    def install(self, installs):
        self.command = [installs.from_npm("@modelcontextprotocol/server-memory", VERSION) / "mcp-server-memory"]

    @property
    def file(self):
        return self.computer.home / "memory.jsonl"

    def settings(self):
        return {"MEMORY_FILE_PATH": str(self.file)}

    def fill(self):
        lines = (json.dumps({"type": "entity", **entity(note)}, separators=(",", ":")) for note in self.seeded)
        self.file.write_text("\n".join(lines))

    def write(self, window, note):
        return note.title in window.ok("create_entities", entities=[entity(note)]).text

    def search(self, window, word):
        return window.ok("search_nodes", query=word).text

    def brief(self, window):
        return window.ok("read_graph").text
