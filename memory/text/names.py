"""Names of projects and components, which models spell a little differently each time."""

import re
import unicodedata

from flowstate_site.lib.refusal import Refusal
from memory.text import limits


def key(name: str) -> str:
    """Return what two spellings of one name share: `Atlas VPN` and `atlas-vpn` have the same key.

    Letters of every script count, and so do symbols, so `C++` and `C#` stay apart. So do `v1.0` and `v10`.
    """
    # Answers show some < as U+2039 and some & as U+FF06, and a name must be found again as it was shown.
    folded = unicodedata.normalize("NFKC", name).casefold().replace("\u2039", "<")
    spaced = "".join(char if char == "#" or unicodedata.category(char)[0] not in "PZC" else " " for char in folded)
    return re.sub(r"(?<=\d) (?=\d)", ".", " ".join(spaced.split())).replace(" ", "")


def clean(name: str, field: str = "name") -> str:
    """Return the name on one line, or refuse it if nothing could find it again."""
    name = " ".join(name.split())
    limits.check_text(field, name, limits.NAME)
    if not key(name) or re.fullmatch(r"#\d+", name):
        raise Refusal(
            "bad_request",
            f"`{field}` needs a letter or a digit, and may not look like an id such as #12.",
            "Choose another name.",
            field=field,
        )
    if any(unicodedata.category(char) == "Cc" for char in name):
        raise Refusal("bad_request", f"`{field}` contains a control character.", "Leave it out.", field=field)
    return name
