"""`flowstate --help`, put together from what each command says of itself."""

from argparse import ArgumentParser
from typing import NamedTuple

from django.core.management import get_commands

from flowstate_site.lib import base_command
from flowstate_site.lib.django_setup import set_up_django
from flowstate_site.lib.help_groups import Group
from flowstate_site.management import common_flags, quick_commands


class Entry(NamedTuple):
    name: str
    group: Group
    parser: ArgumentParser
    is_first_in_group: bool = False
    notes: str = ""


def list_commands() -> list[Entry]:
    """Return the commands that have a group, in the order of the help."""
    entries = [
        Entry(name, quick.group, quick_commands.create_parser(name), notes=quick.notes)
        for name, quick in quick_commands.COMMANDS.items()
    ]
    for module, app in get_commands().items():
        if not base_command.is_ours(app):
            continue
        name = module.replace("_", "-")
        command = base_command.load(name)
        if group := getattr(command, "group", None):  # qcluster is django-q2's class, and has no group.
            parser = command.create_parser("flowstate", name)
            is_first, notes = getattr(command, "is_first_in_group", False), getattr(command, "notes", "")
            entries.append(Entry(name, group, parser, is_first, notes))
    return sorted(entries, key=lambda entry: (list(Group).index(entry.group), not entry.is_first_in_group, entry.name))


def print_help() -> None:
    set_up_django()
    parser = ArgumentParser(
        usage="flowstate [-p NAME] COMMAND ...",
        description="A shared project memory for AI apps.",
        epilog="`flowstate COMMAND --help` explains a command.",
        add_help=False,
    )
    sections = {group: parser.add_argument_group(group.value) for group in Group}
    for entry in list_commands():
        first_sentence = (entry.parser.description or "").partition(". ")[0].removesuffix(".")
        sections[entry.group].add_argument(entry.name, help=f"{first_sentence}.")
    flags = parser.add_argument_group("Options")
    for spellings, (value, about) in common_flags.FLAGS.items():
        flags.add_argument(*spellings, metavar=value, help=about)
    flags.add_argument("--version", action="store_true", help="Print the version.")
    parser.print_help()
