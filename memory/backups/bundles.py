"""The safety copy for a small delete: just the rows that go, in a file of their own."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import copies

FORMAT = 1


def save(rows: Sequence[dict[str, object]], reason: str) -> Path:
    """Write the rows, then read them back from the disk and compare."""
    target = copies.new_path(f"{reason}.json")
    bundle = {"format": FORMAT, "rows": list(rows)}
    try:
        private_files.write(target, json.dumps(bundle, ensure_ascii=False))
        if json.loads(target.read_bytes()) != bundle:
            raise ValueError("what was read back differs from what was written")
    except (OSError, ValueError, Refusal) as error:
        raise copies.failure(error) from error
    return target


def drop(uuids: Collection[str]) -> None:
    """Take these rows out of every bundle."""
    for path in copies.folder().glob("*.json"):
        try:
            bundle = json.loads(path.read_bytes())
            kept = [row for row in bundle["rows"] if row["fields"]["uuid"] not in uuids]
        except (FileNotFoundError, ValueError, KeyError, TypeError):  # The file was pruned, or is no bundle.
            continue
        if not kept:
            private_files.remove(path)
        elif kept != bundle["rows"]:
            private_files.write(path, json.dumps(bundle | {"rows": kept}, ensure_ascii=False))
