from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, progress
from flowstate_site.lib.private_files import expanded
from flowstate_site.lib.refusal import Refusal
from memory.db import database
from memory.management import extras
from memory.models import Record, Vector
from memory.recall.meaning import current, download, files

if TYPE_CHECKING:
    from memory.recall.meaning.vectors import Vectors

PACKAGES = ("onnxruntime", "tokenizers", "numpy", "huggingface_hub")


class Command(base_command.Command):
    help = "Search by meaning, with a small model that runs on this computer. Only `enable` downloads anything."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["status", "enable", "index", "disable"], nargs="?", default="status")
        parser.add_argument(
            "model", nargs="?", help=f"enable: a folder, or a name on Hugging Face (default: {download.USUAL}, 23 MB)"
        )

    def handle(self, *args: Any, action: str, model: str | None, **options: Any) -> None:
        database.prepare()
        named = settings.MEANING_MODEL
        if action == "disable":
            files.use(None)
            Vector.objects.all().delete()
            self.say(f"Search by meaning is off. Any model that was downloaded stays in {files.downloads()}.")
        elif action == "enable" or (action == "index" and not files.in_use() and named and Path(named).is_dir()):
            self.enable(model or named or download.USUAL)
        elif not (folder := files.in_use()):
            if action == "index":
                raise Refusal("model_unavailable", "Search by meaning is off.", "Run `flowstate meaning enable`.")
            self.say("Search by meaning is off. `flowstate meaning enable` switches it on.")
        else:
            self.check_packages()
            vectors = current.open_folder(folder)
            if action == "index":
                self.index(vectors)
            self.report(vectors, folder)

    def enable(self, model: str) -> None:
        self.check_packages()
        is_local = (folder := expanded(model).resolve()).is_dir()
        if not is_local:
            folder = download.folder_for(model)
        try:
            vectors = current.open_folder(folder)
        except Refusal as refusal:
            if is_local:
                raise Refusal(refusal.code, refusal.message, "Nothing was changed.") from refusal
            self.say(f"Downloading {download.repository(model)} from Hugging Face.")
            download.fetch(model)
            vectors = current.open_folder(folder)
        # Only then is it switched on, or a running service would do the same work beside this.
        if files.in_use() != folder:
            files.use(None)
        self.index(vectors)
        files.use(folder)
        self.report(vectors, folder)

    def index(self, vectors: "Vectors") -> None:
        with progress.bar("Indexing", vectors.missing()) as bar:
            for records in vectors.embed_missing():
                bar.update(len(records))

    def report(self, vectors: "Vectors", folder: Path) -> None:
        indexed = f"{vectors.stored().count():,} of {Record.objects.count():,} records are indexed"
        self.say(f"Search by meaning is on, with the model in {folder}. {indexed}.")

    def check_packages(self) -> None:
        if how := extras.missing("meaning", PACKAGES, "meaning enable"):
            raise Refusal("model_unavailable", "The packages for search by meaning are not installed.", how)
