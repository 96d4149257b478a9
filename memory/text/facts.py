"""Recognise the kind of statement that goes out of date."""

import re

_CHECKABLE = re.compile(
    r"""
      https?://
    | \b\d{1,3}(?:\.\d{1,3}){3}\b                          # an IP address
    | (?i:\bport\b\W{0,3}\d{2,5}\b|\blocalhost:\d)
    | (?<![\w/])(?:~|\.{1,2})?/[\w.-]++/ | (?<!\w)~/\w | \b[A-Za-z]:\\
    | \w/[\w-]++\.[A-Za-z]\w{0,4}\b                        # a relative path, told from and/or by its extension
    | \w\.(?:json|ya?ml|toml|ini|cfg|conf|xml|properties)\b | (?<!\w)\.env\b
    | \b[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++\b | \$\{?[A-Z]{2} | \b[A-Z]{2,}+=\S   # an environment variable
    """,
    re.VERBOSE,
)


def can_go_stale(*texts: str) -> bool:
    """Whether any of the texts mentions a path, URL, IP address, port, config file or environment variable."""
    return any(_CHECKABLE.search(text) for text in texts)
