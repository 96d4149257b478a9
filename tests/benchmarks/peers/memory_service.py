"""mcp-memory-service, on SQLite and with its ONNX model."""

import hashlib
import json
import shutil
from pathlib import Path

from tests.benchmarks.peers import rows
from tests.benchmarks.peers.program import Peer, RefusedError

VERSION = "12.4.0"
MODEL = "all-MiniLM-L6-v2"
MODEL_FILES = ("onnx/model.onnx", "tokenizer.json")


def tags(note):
    return f"atlas,{note.component.lower()}"


class MemoryService(Peer):
    name = "mcp-memory-service"
    filled = (
        f"version {VERSION}, with {MODEL} (Xenova's ONNX file); one record through its tool, the others copied from "
        "that row, with random vectors"
    )

    def install(self, installs):
        commands = installs.from_pypi("mcp-memory-service", VERSION, "tokenizers<1", "onnxruntime")
        self.command, self._python = [commands / "memory", "server"], commands / "python"
        # Left alone, it would download the model anew for each empty home.
        model = installs.from_hub(self._python, f"Xenova/{MODEL}", *MODEL_FILES)
        cache = self.computer.home / ".cache" / "mcp_memory" / "onnx_models" / MODEL / "onnx"
        cache.mkdir(parents=True)
        for file in MODEL_FILES:
            shutil.copy(model / file, cache)

    def settings(self):
        return {
            "MCP_MEMORY_USE_ONNX": "1",
            "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
            "MCP_MDNS_ENABLED": "false",
            "MCP_HTTP_ENABLED": "false",
        }

    def fill(self):
        self.save_first().close()
        (path,) = self.computer.home.rglob("sqlite_vec.db")
        with rows.editing(path) as database:
            first = rows.only_row(database, "memories")
            for note in self.seeded[1:]:
                own = {"id": note.number, "content": note.text, "tags": tags(note)}
                own["content_hash"] = hashlib.sha256(note.text.encode()).hexdigest()
                own["created_at"] = own["updated_at"] = first["created_at"] + note.number / 1e6
                rows.insert(database, "memories", first | own)
        self.computer.run("-I", Path(__file__).with_name("vectors.py"), path, command=[self._python], timeout=None)

    def attach(self):
        super().attach()
        health = json.loads(self.window.ok("memory_health").text.partition("\n")[2])["statistics"]
        expected = {"total_memories": len(self.seeded), "missing_embeddings": 0, "embedding_model": MODEL}
        assert expected.items() <= health.items(), health

    def write(self, window, note):
        reply = window.call("memory_store", content=note.text, metadata={"tags": tags(note)})
        if "semantically similar" in reply.text:
            raise RefusedError
        assert not reply.is_error, reply.text
        return "stored successfully" in reply.text

    def search(self, window, word):
        return window.ok("memory_search", query=word, mode="exact").text

    def brief(self, window):
        return window.ok("memory_list").text
