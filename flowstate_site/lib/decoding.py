"""Bytes to text, for files as people save them."""

import codecs
import io
from typing import IO

OR_WINDOWS_1252 = "or-windows-1252"
"""An error handler for UTF-8. It needs no first pass over a large file, and reads one that mixes the two."""

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error(OR_WINDOWS_1252, _as_windows_1252)


def reader(file: IO[bytes]) -> io.TextIOWrapper:
    """Without a byte-order mark, and with every line ending as \\n."""
    head = file.read(64)
    file.seek(0)
    wide = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
    even, odd = (half.count(0) > len(half) / 2 for half in (head[::2], head[1::2]))
    if not wide and even != odd:  # Without a mark, UTF-16 shows by the zero beside each Latin letter.
        wide = "utf-16-be" if even else "utf-16-le"
    return io.TextIOWrapper(file, wide or "utf-8-sig", "replace" if wide else OR_WINDOWS_1252)
