"""Command lines that work only because the scripts and app entries of FlowState 2.4's users have them."""

from flowstate_site.lib import options

TRANSPORT = "--transport"
RETIRED: dict[tuple[str, ...], str] = {
    ("data-git", "migrate"): "There is nothing to migrate: this repository has never held a database.",
}
"""The commands that have nothing left to do, with what each prints."""


def translate(arguments: list[str], common_flags: dict[str, str], *, started_by_an_app: bool) -> list[str]:
    """Return today's spelling of a command line."""
    options.TRANSPORT.set_from_flag(common_flags.get(TRANSPORT))
    if arguments[:1] == ["setup"]:
        return [argument for argument in arguments if argument != "--skip-install"]  # Set-up installs no packages.
    if arguments and (not arguments[0].startswith("--") or arguments[0] in ("--help", "--version")):
        return arguments

    # FlowState 2.4's server was started with flags alone, and the transport option chose HTTP or stdio.
    if options.TRANSPORT.get() == "http":
        return ["serve", *arguments]
    if options.TRANSPORT.is_set() and started_by_an_app:
        return ["mcp"]
    return arguments
