"""Give mcp-memory-service's rows random vectors. Run by that peer's Python, which can load its SQLite extension."""

import math
import random
import sqlite3
import sys

import sqlite_vec

DIMENSIONS = 384


def main(path):
    database, chance = sqlite3.connect(path), random.Random(1)
    database.enable_load_extension(True)
    sqlite_vec.load(database)
    insert = "INSERT INTO memory_embeddings (rowid, content_embedding, store) VALUES (?, ?, ?)"
    with database:
        for row, store in database.execute("SELECT id, store FROM memories WHERE id > 1").fetchall():
            vector = [chance.random() - 0.5 for _ in range(DIMENSIONS)]
            length = math.hypot(*vector)
            database.execute(insert, [row, sqlite_vec.serialize_float32([part / length for part in vector]), store])
    database.close()


if __name__ == "__main__":
    main(sys.argv[1])
