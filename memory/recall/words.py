"""Cut text into search words.

This happens here and not in the database, because its tokenizers know nothing of identifiers, of `C++`, or of
languages written without spaces. A change to what `index_words` returns needs a migration with `rebuilds_index`.
"""

import re
import unicodedata
from collections.abc import Iterator

Term = tuple[str, ...]
"""A term is one word, or several that must stand next to each other."""

STOP_WORDS = frozenset(
    "a about after all also am an and any are as at be because been before being between both but by can could did "  # noqa: SIM905
    "do does doing during each for from had has have having he her here hers him his how i if in into is it its me "
    "my of on or our ours s she should so some such than that the their them then there these they this those "
    "to us was we were what when where which while who whom why will with would you your".split()
)
CONTRACTED = frozenset("aren couldn didn doesn don hadn hasn haven isn ll shouldn t ve wasn weren wouldn".split())  # noqa: SIM905
"""What is left of "don't" and its like. A query ignores these, as it does the stop words."""
SHORT_QUERY = 5
MOST_TYPOS = 3
MOST_HUMPS = 3

_KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff"
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar, Khmer
    "\u3005\u3041-\u309f\u3400-\u9fff\U00020000-\U0003134f"  # Hiragana and Han
    "\uac00-\ud7a3"  # Hangul has spaces, but its particles are attached to the word.
)
_UNSPACED_START = re.compile(f"[{_KATAKANA}{_UNSPACED}]")
_KATAKANA_START = re.compile(f"[{_KATAKANA}]")
_RUN = re.compile(f"[{_KATAKANA}]+|[{_UNSPACED}]+|[^ {_KATAKANA}{_UNSPACED}]+")
# Accents, variation selectors, and the vowel signs that Hebrew and Arabic mostly leave out.
_ACCENT = re.compile("[\u0300-\u036f\ufe00-\ufe0f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670]")
_LATIN_LETTER = re.compile(r"LATIN (SMALL|CAPITAL) (?:LETTER|LIGATURE) (?:DOTLESS |OPEN )?(\w+)(?: WITH .*)?")
_SPELT_AS = {"AE": "Ae", "OE": "Oe", "ETH": "D", "THORN": "Th", "ENG": "N", "SCHWA": "E"}
_LANGUAGE_SIGN = re.compile(r"(?<=[A-Za-z])(\+\+|#)(?![A-Za-z+#])")
# Where a new word begins inside an identifier, as in get|User and HTTP|Server, but not before the s of "URLs".
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Others write these as one word: utf-8, pre-commit, Next.js.
_IN_PIECES = re.compile(r"(?<![\w./-])[A-Za-z]{1,20}(?:(?:-[A-Za-z0-9]{1,20}){1,2}|\.js)(?![\w/-])")
_IN_EVERY_PATH = re.compile(r"\b(?:src|lib)/|\.[a-z]{1,4}\W*$")
_QUOTED = re.compile(r'["\u201c]([^"\u201c\u201d]+)["\u201d]')


class _Separators(dict[int, str]):
    """A `str.translate` table, filled as characters are met. Python's `\\w` would cut Hindi at every vowel sign."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        category = unicodedata.category(char)
        if category[0] in "LNM" or char == "_":
            self[code] = _as_typed(char)
        else:
            self[code] = f" {char} " if category == "So" else " "  # An emoji is a word of its own.
        return self[code]


_SEPARATORS = _Separators()


def _as_typed(char: str) -> str:
    """Return a letter as an English keyboard has it. Unicode takes the accent off é, but not the stroke off ł or ø."""
    latin = _LATIN_LETTER.fullmatch(unicodedata.name(char, ""))
    if not latin or not (len(latin[2]) == 1 or latin[2] in _SPELT_AS):
        return char
    letters = _SPELT_AS.get(latin[2], latin[2])
    return letters.lower() if latin[1] == "SMALL" else letters


def index_words(text: str) -> str:
    """Return the words to index, in reading order so that phrases match, and then the other spellings of some."""
    words: list[str] = []
    others: list[str] = []
    for run in _runs(text):
        if _is_plain(run):
            words.append(run)
            continue
        parts = _parts(run)
        words += parts
        if _UNSPACED_START.match(run):
            if len(run) > 1:
                others += list(run)
        elif len(parts) > 1:
            others += _joined(run, parts)
    return " ".join(words + others + _as_one_word(text))


def query_terms(query: str) -> list[Term]:
    """Return what to look for. A record needs only one of the terms, and ranks higher the more of them it has."""
    phrases = [tokenize(quoted) for quoted in _QUOTED.findall(query)]
    loose = without_quotes(query)
    terms = [term for chunk in loose.split() for term in _chunk_terms(chunk) if term]
    content_terms = [term for term in terms if not (STOP_WORDS | CONTRACTED).issuperset(term)]
    whole = tokenize(loose)
    exact = [whole] if len(whole) <= SHORT_QUERY and len(content_terms) != 1 else []
    return list(dict.fromkeys(term for term in (*phrases, *(content_terms or terms), *exact) if term))


def other_spellings(query: str) -> list[str]:
    """Return what others may write for the query's words, such as "github" for GitHubClient and "utf8" for UTF-8."""
    identifiers = [run for run in _runs(query) if not _is_plain(run) and not _UNSPACED_START.match(run)]
    return [word for run in identifiers for word in _joined(run, _parts(run))[1:]] + _as_one_word(query)


def without_quotes(query: str) -> str:
    return _QUOTED.sub(" ", query)


def is_quoted(query: str) -> bool:
    return bool(_QUOTED.fullmatch(query.strip()))


def near_misses(query: str) -> list[list[str]]:
    """For each word of a short query, list all that it may be a typo of: one slip away, with the same first letter."""
    typed = [word for word in dict.fromkeys(tokenize(query)) if word not in STOP_WORDS]
    # Any short word is one slip from another.
    long = [word for word in typed if 5 <= len(word) <= 24 and word.isalpha()]
    if len(typed) > MOST_TYPOS or 2 * len(long) < len(typed) or _QUOTED.search(query):
        return []
    return [sorted(set(_slips(word))) for word in long]


def _slips(word: str) -> Iterator[str]:
    block = ord(word[0]) & ~0x7F
    letters = [letter for letter in map(chr, range(block, block + 0x80)) if letter.islower()]
    for cut in range(1, len(word) + 1):
        start, rest = word[:cut], word[cut:]
        yield from (start + rest[1:], start + rest[1:2] + rest[:1] + rest[2:])
        yield from (start + letter + end for letter in letters for end in (rest, rest[1:]))


def tokenize(text: str) -> Term:
    words: list[str] = []
    for run in _runs(text):
        words += [run] if _is_plain(run) else _parts(run)
    return tuple(words)


def _is_plain(run: str) -> bool:
    """Whether the run is one lower-case ASCII word. Most are, and need no cutting."""
    return run.isascii() and run.islower() and "_" not in run


def _chunk_terms(chunk: str) -> Iterator[Term]:
    runs = _runs(chunk)
    for run in _runs(_IN_EVERY_PATH.sub(" ", chunk)) if "/" in chunk else runs:
        parts = _parts(run)
        if _KATAKANA_START.match(run):  # A run of katakana is one borrowed word.
            yield tuple(parts)
            continue
        yield from ((part,) for part in parts)
        if len(parts) > 1 and not _UNSPACED_START.match(run):
            yield ("".join(parts),)
    if len(runs) > 1:  # A path or a hyphenated name: its parts in this order count for more.
        yield tokenize(chunk)


def _as_one_word(text: str) -> list[str]:
    return [name.lower().replace("-", "").replace(".", "") for name in _IN_PIECES.findall(text)]


def _joined(identifier: str, parts: list[str]) -> list[str]:
    """Return an identifier as one word, and the names that may hide among its humps, as "github" in myGitHubClient."""
    found = ["".join(parts)]
    for piece in identifier.split("_"):
        humps = _parts(piece)
        for length in range(2, MOST_HUMPS + 1):
            found += ["".join(humps[start : start + length]) for start in range(len(humps) - length + 1)]
    return list(dict.fromkeys(found))


def _runs(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    if "+" in text or "#" in text:
        text = _LANGUAGE_SIGN.sub(lambda sign: "sharp " if sign[0] == "#" else "plusplus ", text)
    return text.translate(_SEPARATORS).split() if text.isascii() else _RUN.findall(text.translate(_SEPARATORS))


def _parts(run: str) -> list[str]:
    if _UNSPACED_START.match(run):
        return [run[start : start + 2] for start in range(max(1, len(run) - 1))]
    if not run.islower() and not run.endswith(("plusplus", "sharp")):  # Those endings after a capital are no hump.
        run = _HUMP.sub("_", run)
    return [part for part in run.casefold().split("_") if part]
