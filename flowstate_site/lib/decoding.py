"""Bytes to text, for files that people and other programs have saved. Our own files are simply `utf-8-sig`."""

import io
import json
import locale
import math
from typing import IO

UTF_8 = "utf-8-sig"
WESTERN = "cp1252"
CODE_PAGES = [locale.getencoding().lower(), WESTERN, "cp1251", "cp932", "gb18030", "cp949"]
"""The likeliest come first, and on Windows that is the user's own. Given all the code pages that it knows,
charset-normalizer misreads about one in four files in Windows-1252."""

SAMPLE_BYTES = 65_536
LINE_BYTES = 2**20


def decode_unicode(raw: bytes, errors: str = "replace") -> str:
    """Decode UTF-8, or the UTF-16 that PowerShell writes. Byte-order marks are dropped: Cursor may send two."""
    return raw.decode(json.detect_encoding(raw), errors).lstrip("\ufeff")


def decode_guessing(raw: bytes, errors: str = "replace") -> str:
    """Decode UTF-8, or one of the `CODE_PAGES`."""
    return raw.decode(guess_encoding(raw), errors)


def reader(file: IO[bytes], look_ahead: float = math.inf) -> io.TextIOWrapper:
    """Stream a file as text, with every line ending as \\n. Its first `look_ahead` bytes settle the encoding."""
    encoding: str = json.detect_encoding(file.read(4))
    file.seek(0)
    if encoding == "utf-8":  # The file has no byte-order mark, and none of UTF-16's zeros.
        encoding = guess_encoding(_non_ascii_lines(file, look_ahead))
        file.seek(0)
    return io.TextIOWrapper(file, encoding, "replace")


def guess_encoding(raw: bytes) -> str:
    """Return UTF-8 if most of what is not ASCII is valid in it, and otherwise the code page that reads best.

    charset-normalizer is not asked about UTF-8. It takes valid texts such as "ok ✅", and one real README in
    twenty-five, for something else, and one stray byte would make it garble all the rest.
    """
    valid = raw.decode(errors="ignore")
    broken = len(raw.decode(errors="replace")) - len(valid)
    if broken <= len(valid) - len(valid.encode("ascii", "ignore")):
        return UTF_8

    from charset_normalizer import from_bytes  # Imported here, since the shim and the hook hardly ever need it.

    sample = _non_ascii_lines(io.BytesIO(raw), math.inf)
    matches = from_bytes(sample, cp_isolation=CODE_PAGES, threshold=1, preemptive_behaviour=False)
    chaos = {name: match.chaos for match in matches for name in match.could_be_from_charset}
    # charset-normalizer's own `best()` settles a tie by language, and so reads "café" as "cafй".
    return min(CODE_PAGES, key=lambda name: chaos.get(name, math.inf))


def _non_ascii_lines(file: IO[bytes], look_ahead: float) -> bytes:
    """Return a sample of the lines that show the encoding. Among many plain ones, they would be overlooked."""
    sample = bytearray()
    while look_ahead > 0 and len(sample) < SAMPLE_BYTES and (line := file.readline(LINE_BYTES)):
        look_ahead -= len(line)
        if not line.isascii():
            sample += line
    return bytes(sample)
