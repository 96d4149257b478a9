"""The log file: owner-only, bounded, and not created before there is something to say."""

import io
from logging.handlers import RotatingFileHandler
from pathlib import Path

from identity import private_files


class PrivateLog(RotatingFileHandler):
    def __init__(self, path: Path) -> None:
        super().__init__(path, maxBytes=1_000_000, backupCount=2, encoding="utf-8", errors="replace", delay=True)

    def _open(self) -> io.TextIOWrapper:
        path = Path(self.baseFilename)
        private_files.make_folder(path.parent)
        path.touch(mode=0o600)
        return super()._open()
