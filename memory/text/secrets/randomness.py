"""Whether a string was made by chance. Names fall apart into words that one can say, and random text does not."""

import re

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)

# "getHTTPUrl2" falls into the pieces get, HTTP, Url and 2.
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_STRETCH = re.compile(r"[A-Za-z0-9]{8,}")
_HEX = re.compile(r"(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]+", re.I)
# Letters that English words do not have in a row, such as four consonants, "qz" or "vk".
_UNSPEAKABLE = re.compile(
    r"^[^aeiouy]*$|^[^aeiouy]{4}|[^aeiouyhs]{4}|q[^ul]|j[^aeious]|[^aeiouybdn]j|[^aeiouyn]x|v[^aeiouy]|z[^aeiouyz]"
    r"|[bcfgmpvw]z|[bcfgkp][vw]|[fhw][bcgkp]",
    re.I,
)
_SYMBOL_INSIDE = re.compile(r"[A-Za-z0-9][!@#$%^&*+?~]+[A-Za-z0-9]")
_STRAY_SYMBOL = re.compile(
    r"(?<=.)[!@#%^&*+]"  # Only the first character may mark a variable or a tag.
    r"|(?<=[^:/=(\[{,])\$(?![A-Z{(])"  # A dollar sign that begins no variable.
    r"|\([^()]*\d[^()]*[^(),.\[]$"  # A bracket that never closes.
)
_WELL_FORMED = re.compile(
    r"[$#%@]?[{(\[<][^^]*[)\]}>][sd]?|([%@#])\w+\1"  # A slot that closes: {{name}}, %NAME%.
    r"|[$@]?[A-Za-z_][\w.:>-]*+[(\[{<](?![!#%^+=])[^^]*[)\]}>][!?]?"  # A call or a subscript that closes: env[name].
    r"|[A-Za-z_][\w.]{3,}+\([\w.=,]*"  # A call, up to the first space in it.
    r"|\$(?:[A-Z_]{3}|\{).*"  # A shell's variable.
)
_RARE_LETTER = re.compile(r"[jkqvwxz]", re.I)


def has_random_part(value: str) -> bool:
    """Whether part of the value looks random. Its label suggests a secret, so eight characters are enough."""
    if any(map(_is_random_stretch, _STRETCH.findall(value))):
        return True
    pieces = _PIECE.findall(value)
    if len(value) < 8 or len(pieces) < 4 or _share_in_words(pieces) >= 0.5:
        return False
    # Symbols may have broken it into stretches that are too short to judge.
    is_choppy = sum(map(len, pieces)) / len(pieces) < 2.4
    return (is_choppy and _has_both_cases(value)) or bool(_SYMBOL_INSIDE.search(value))


def is_jumbled(value: str) -> bool:
    """Whether the value has symbols where code has none, and few words, even if it begins like a call."""
    if len(value) < 8 or " " in value or _WELL_FORMED.fullmatch(value):
        return False
    pieces = _PIECE.findall(value)
    return bool(pieces and _STRAY_SYMBOL.search(value)) and _share_in_words(pieces, shortest=4) < 0.7


def could_be_random(value: str) -> bool:
    """Whether one long word does not quite read as words. This is a lower bar than `has_random_part`."""
    if len(value) < 12 or not value.isalnum() or not value.isascii():
        return False
    pieces = _PIECE.findall(value)
    is_choppy = len(pieces) >= 5 and len(value) / len(pieces) < 3.3
    is_hard_to_say = any(len(piece) >= 4 and piece.isalpha() and _UNSPEAKABLE.search(piece) for piece in pieces)
    return is_choppy or is_hard_to_say or len(_RARE_LETTER.findall(value)) >= len(value) / 4


def is_random_throughout(run: str) -> bool:
    """Whether a long run with no label changes between cases and digits as often as random text does."""
    pieces = _PIECE.findall(run)
    in_words = sum(len(piece) for piece in pieces if len(piece) >= 4 and re.search("[aeiou]", piece, re.I))
    has_few_separators = len(run) - sum(map(len, pieces)) < len(run) / 6
    return (
        _has_both_cases(run)
        and has_few_separators
        and len(pieces) >= 6
        and in_words < len(run) / 2
        and len(run) / len(pieces) < 3.2
    )


def _is_random_stretch(stretch: str) -> bool:
    if _HEX.fullmatch(stretch):
        return True
    pieces = _PIECE.findall(stretch)
    letters = [piece for piece in pieces if piece.isalpha()]
    if len(pieces) == 1:
        return bool(letters) and len(_UNSPEAKABLE.findall(stretch)) >= 2
    if len(pieces) >= 4:
        is_choppy = len(stretch) / len(pieces) < 2.6 and _share_in_words(letters, shortest=4) < 0.6
        return is_choppy or _share_in_words(letters) < 0.55
    return sum(map(len, letters)) >= 7 and _share_in_words(letters) < 0.35


def _share_in_words(pieces: list[str], shortest: int = 3) -> float:
    words = [piece for piece in pieces if len(piece) >= shortest and not _UNSPEAKABLE.search(piece)]
    return sum(map(len, words)) / sum(map(len, pieces))


def _has_both_cases(value: str) -> bool:
    return value != value.lower() and value != value.upper()
