"""Which model is in use, and what a model's folder holds."""

from pathlib import Path

from django.conf import settings

from flowstate_site.lib import private_files

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
"""The files of weights, in order of preference: the quantised one is a quarter of the size, and faster."""


def downloads() -> Path:
    folder: Path = settings.DATA_FOLDER / "models"
    return folder


def in_use() -> Path | None:
    """Return the model's folder. A file names it, and not an option, so that a running service notices a change."""
    named = private_files.read(downloads() / "in-use")
    return downloads() / named if named else None


def use(folder: Path | None) -> None:
    if folder is None:
        private_files.remove(downloads() / "in-use")
    else:  # Store a relative path where possible, so that it still holds after the data folder has moved.
        named = folder.relative_to(downloads()) if folder.is_relative_to(downloads()) else folder
        private_files.write(downloads() / "in-use", str(named))


def weights_in(folder: Path) -> Path:
    found = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
    if found is None or not (folder / TOKENIZER).is_file():
        raise FileNotFoundError(f"it needs {TOKENIZER} and {WEIGHTS[-1]}")
    return found
