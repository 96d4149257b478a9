"""Numbers of things, in words."""

from collections.abc import Mapping


def number_of(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def describe_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(number_of(count, name.replace("_", " ")) for name, count in counts.items())
