"""Print how many words pyspellchecker's corpus has, and then each word with its count, in order.

This runs as a process of its own. Loading the dictionary takes over 20 MB for a moment, and a service would keep most
of that for as long as it lives.
"""

import sys

from spellchecker import SpellChecker

if __name__ == "__main__":
    counts = SpellChecker().word_frequency
    # Most of the dictionary has the lowest count, which only says that a word exists.
    lowest = min(counts.dictionary.values())
    lines = [f"{word} {count}\n" for word, count in sorted(counts.items()) if count > 2 * lowest]
    sys.stdout.buffer.write(f"{counts.total_words}\n{''.join(lines)}".encode())
