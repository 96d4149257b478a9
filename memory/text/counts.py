"""Numbers of things, in words."""

from collections.abc import Mapping


def number_of(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def noun_for(record_type: str) -> str:
    return "“not useful here” mark" if record_type == "mute" else record_type.replace("_", " ")


def describe_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(number_of(count, noun_for(name)) for name, count in counts.items())
