"""Fetching a model from Hugging Face. Only `flowstate meaning enable` does."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.recall.meaning import files

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
"""Neither multi-qa-MiniLM-L6, e5-small-v2 nor a reranker recalled more on both conversations and bug reports."""
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""The figures in the docs were measured with this revision."""


def repository(name: str) -> str:
    """Return the model's repository. The default also answers to its bare name and to its unquantised original's."""
    if name.removeprefix("sentence-transformers/") == DEFAULT_MODEL.partition("/")[2]:
        return DEFAULT_MODEL
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.A):
        raise Refusal(
            "bad_request", f"{name!r} is no folder, and no model's name.", f"A name looks like {DEFAULT_MODEL}."
        )
    return name


def folder_for(name: str) -> Path:
    return files.downloads() / repository(name).replace("/", "--")


def fetch(name: str) -> None:
    """Download the model whole or not at all, and write nothing outside the data folder."""
    name = repository(name)
    target = folder_for(name)
    with tempfile.TemporaryDirectory(dir=private_files.make_folder(files.downloads()), prefix=".") as scratch:
        os.environ.update(HF_HOME=scratch, HF_HUB_DISABLE_TELEMETRY="1")  # The import below reads these.
        import huggingface_hub

        revision = DEFAULT_REVISION if name == DEFAULT_MODEL else None
        draft = Path(scratch, "model")
        try:
            listed = [file.rfilename for file in huggingface_hub.model_info(name, revision=revision).siblings or ()]
            weights = [path for path in files.WEIGHTS if path in listed][:1]
            for path in [*weights, files.TOKENIZER, files.POOLING]:
                if weights and path in listed:
                    huggingface_hub.hf_hub_download(name, path, revision=revision, local_dir=draft)
        except Exception as error:  # The hub's errors and those of its HTTP client have no common type.
            cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
            next_step = "Check the name and your connection, or give a folder that holds the model."
            raise Refusal("model_unavailable", f"Cannot download {name}: {cause}", next_step) from error
        if not weights:
            raise Refusal(
                "model_unavailable", f"{name} has no ONNX file.", f"Choose one that has, such as {DEFAULT_MODEL}."
            )
        shutil.rmtree(draft / ".cache", ignore_errors=True)
        shutil.rmtree(target, ignore_errors=True)
        draft.rename(target)
