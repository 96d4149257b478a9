"""Secrets of no known issuer, which show by their form alone."""

import re
from collections.abc import Iterator

from memory.text.secrets import searching
from memory.text.secrets.randomness import is_random_throughout
from memory.text.secrets.searching import Span

_LONG_HEX = re.compile(r"(?<![\w/\\-])(?:0x)?[0-9a-f]{64,}+(?![\w/\\-])", re.A)
_HASH_WORD = re.compile(
    r"sha-?\d|commit|checksum|digest|hash|fingerprint|revision|image|container|\bgit\b|fix|merg|revert|introduc"
)
# Fifteen or sixteen digits, whole or grouped as on a card, and then the first digits that issuers use.
_CARD = re.compile(r"[2-6](?<![\w./#-].)\d{3}(?:\d{11,12}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{5})(?![\w/-]|\.\d)", re.A)
_CARD_ISSUER = re.compile(r"3[47]\d{13}|(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}")
# Signs that a word is a URL, a path, a file's name or a hash such as `sha512-...`.
_PATH = re.compile(
    r"://|\\|^\W{0,3}(?:/[\w.-]{1,24}/|[~.]/|(?-i:[a-z]{3,12})(?:/[\w.-]{1,24}){3})|\.[A-Za-z]\w{0,4}\W{0,3}$"
    r"|sha(?:1|256|384|512)[-:]",
    re.I,
)
_NO_SECRET = ("request id: ", "ssh-rsa ", "ssh-ed25519 ")
"""These words stand before a random string that is meant to be passed on."""
_RUN = re.compile(r"[A-Za-z0-9+/_-]{32,}={0,2}")
_HEX_PART = re.compile(r"(?<![A-Za-z0-9])(?:0x)?[0-9a-fA-F]{4,}+(?![A-Za-z0-9])")


def long_hex(text: str, lower: str) -> Iterator[Span]:
    """Find long hexadecimal keys. A SHA-256 hash looks the same, so only the words around one tell them apart."""
    for word in searching.long_words(lower, 64):
        for match in _LONG_HEX.finditer(lower, *word):
            around = lower[max(0, match.start() - 60) : match.start()] + " " + lower[match.end() : match.end() + 40]
            if len(set(match[0])) > 4 and not _HASH_WORD.search(around):
                yield match.span()


def cards(text: str, lower: str) -> Iterator[Span]:
    for match in _CARD.finditer(text):
        digits = re.sub(r"\D", "", match[0])
        if _passes_luhn_check(digits) and _CARD_ISSUER.fullmatch(digits):
            yield match.span()


def _passes_luhn_check(digits: str) -> bool:
    doubled = "".join(str(2 * int(digit)) for digit in digits[-2::-2])
    return sum(map(int, digits[::-2] + doubled)) % 10 == 0


def random_runs(text: str, lower: str) -> Iterator[Span]:
    for start, end in searching.long_words(lower, 32):
        runs = list(_RUN.finditer(text, start, end))
        if not runs or _PATH.search(text[start:end]) or lower.endswith(_NO_SECRET, 0, start):
            continue
        for run in runs:
            rest = _HEX_PART.sub("", run[0].rstrip("="))
            if len(rest) >= 28 and re.search(r"\d", rest) and is_random_throughout(rest):
                yield run.span()
