"""The data folder, and the two files in it that hold options."""

import codecs
import json
import os
import re
from functools import cache
from pathlib import Path

from identity.refusal import Refusal

_ASSIGNMENT = re.compile(r"""(?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*?))(?:\s+#.*)?""")


def absolute(path: str, base: Path | None = None) -> Path:
    return ((base or Path()) / os.path.expanduser(path)).resolve()  # noqa: PTH111 - Path's version can raise


def data_folder() -> Path:
    return absolute(os.environ.get("FLOWSTATE_HOME") or "~/.flowstate")


@cache
def read_dotenv(path: Path) -> dict[str, str]:
    values = {}
    for number, line in enumerate(map(str.strip, _read_text(path).splitlines()), start=1):
        if match := _ASSIGNMENT.fullmatch(line):
            values[match[1]] = match[2] or match[3] or match[4] or ""
        elif line and not line.startswith("#"):
            raise Refusal("bad_request", f"Line {number} of {path} is not NAME=value.", "Mend it or remove it.")
    return values


@cache
def read_config(path: Path) -> dict[str, str]:
    text = _read_text(path)
    try:
        config = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise Refusal("bad_request", f"{path} is not JSON: {error.msg}, line {error.lineno}.", "Mend it.") from error
    if not isinstance(config, dict):
        raise Refusal("bad_request", f"{path} does not hold a JSON object.", 'Write it like {"port": 8765}.')
    return {key: str(value) for key, value in config.items() if value is not None}


def _read_text(path: Path) -> str:
    """The file as an editor on any system may have saved it, or "" if there is none."""
    try:
        raw = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise Refusal("bad_request", f"Cannot read {path}: {error.strerror}.", "Check the file.") from error
    try:
        return raw.decode("utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")
