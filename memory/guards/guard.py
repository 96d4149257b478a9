"""What a hard rule forbids."""

from typing import NamedTuple

from memory.guards import command_patterns, path_patterns

MOST_PATTERNS = 20


class Guard(NamedTuple):
    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.commands or self.paths)

    def plus(self, other: "Guard") -> "Guard":
        return Guard(
            tuple(dict.fromkeys(self.commands + other.commands)), tuple(dict.fromkeys(self.paths + other.paths))
        )

    def minus(self, other: "Guard") -> "Guard":
        commands = tuple(command for command in self.commands if command not in other.commands)
        return Guard(commands, tuple(path for path in self.paths if path not in other.paths))

    def in_words(self) -> list[str]:
        """Say what each of its commands and paths stops."""
        return [*map(command_patterns.in_words, self.commands), *map(path_patterns.in_words, self.paths)]


NO_GUARD = Guard()
