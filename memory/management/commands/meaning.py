from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.management.base import CommandParser

from flowstate_site.lib import progress
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.private_files import expand_user
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from memory.management import base, extras
from memory.models import Record, Vector
from memory.recall.meaning import current, download, files

if TYPE_CHECKING:
    from memory.recall.meaning.vectors import Vectors

PACKAGES = ("onnxruntime", "tokenizers", "numpy", "huggingface_hub")


class Command(base.Command):
    help = "Search by meaning, with a model on this computer. Only `enable` downloads anything."
    group = Group.MEMORY
    notes = """
    A new record is found by meaning a second or two after it is saved. Any sentence model with `tokenizer.json` and
    `model.onnx` or `model_quantized.onnx` can be named, but only the default has been tested. That reads a record's
    first 256 tokens. If the model cannot be loaded, search goes by words and says so.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="status")
        subcommands.add("status", self.status, "Say whether it is on, and how many records are indexed.")
        enable = subcommands.add("enable", self.enable, "Download the model if need be, and index the records.")
        about = f"a folder, or a name on Hugging Face (default: {download.DEFAULT_MODEL}, 23 MB)"
        enable.add_argument("model", nargs="?", help=about)
        subcommands.add("index", self.index, "Index the records that are not indexed yet.")
        subcommands.add("disable", self.disable, "Switch it off, and delete the index.")

    def status(self, **flags: Any) -> None:
        if folder := files.in_use():
            self.check_packages()
            self.report(current.open_folder(folder), folder)
        else:
            self.say("Search by meaning is off. `flowstate meaning enable` switches it on.")

    def index(self, **flags: Any) -> None:
        if folder := files.in_use():
            self.check_packages()
            vectors = current.open_folder(folder)
            self.embed_missing(vectors)
            self.report(vectors, folder)
        elif settings.MEANING_MODEL and Path(settings.MEANING_MODEL).is_dir():
            self.enable(model=None)
        else:
            raise Refusal("model_unavailable", "Search by meaning is off.", "Run `flowstate meaning enable`.")

    def disable(self, **flags: Any) -> None:
        files.use(None)
        Vector.objects.all().delete()
        self.say(f"Search by meaning is off. Any model that was downloaded stays in {files.downloads()}.")

    def enable(self, *, model: str | None, **flags: Any) -> None:
        self.check_packages()
        model = model or settings.MEANING_MODEL or download.DEFAULT_MODEL
        folder = expand_user(model).resolve()
        is_local = folder.is_dir()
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
        # It is switched on only after the indexing, or a running service would do the same work beside this.
        if files.in_use() != folder:
            files.use(None)
        self.embed_missing(vectors)
        files.use(folder)
        self.report(vectors, folder)

    def embed_missing(self, vectors: "Vectors") -> None:
        with progress.bar("Indexing", vectors.missing()) as bar:
            for records in vectors.embed_missing():
                bar.update(len(records))

    def report(self, vectors: "Vectors", folder: Path) -> None:
        indexed = f"{vectors.stored().count():,} of {Record.objects.count():,} records are indexed"
        self.say(f"Search by meaning is on, with the model in {folder}. {indexed}.")

    def check_packages(self) -> None:
        if how := extras.missing("meaning", PACKAGES, "meaning enable"):
            raise Refusal("model_unavailable", "The packages for search by meaning are not installed.", how)
