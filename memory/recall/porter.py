"""FTS5's own stemmer, for use in Python. Whatever stems with it agrees with the search index on both engines."""

import sqlite3
import threading
from functools import cache, lru_cache

LONGEST_WORD = 200

_lock = threading.Lock()


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    with _lock:
        _stemmer().execute("REPLACE INTO given (rowid, word) VALUES (1, ?)", [word[:LONGEST_WORD]])
        stems = _stemmer().execute("SELECT CAST(term AS BLOB) FROM stems").fetchall()
    return b"".join(stem for (stem,) in stems).decode(errors="ignore")


@cache
def _stemmer() -> sqlite3.Connection:
    scratch = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    scratch.execute("CREATE VIRTUAL TABLE given USING fts5(word, tokenize='porter ascii')")
    scratch.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(given, instance)")
    return scratch
