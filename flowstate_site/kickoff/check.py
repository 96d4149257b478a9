"""`flowstate check`. It needs no database."""

from collections.abc import Iterator
from pathlib import Path

from flowstate_site.kickoff import bridge, state
from flowstate_site.lib import home, options, terminal
from flowstate_site.lib.refusal import Refusal


def run() -> None:
    for name, value in _lines():
        print(terminal.escape(f"{name + ':':<12}{value}"), flush=True)


def _lines() -> Iterator[tuple[str, str]]:
    if (program := bridge.find()) is None:
        next_step = f"Install Claude Code, or set {options.CLAUDE_BIN.variable}. Until then a kick-off is a dry run."
        raise Refusal("model_unavailable", bridge.why_not_found(), next_step)
    yield "claude", f"{program.path} (from {program.found_by})"
    yield "Version", bridge.version_of(program)
    yield "Time limit", f"{options.CLAUDE_TIMEOUT.get():g} s for each call"
    yield "Turns", f"{bridge.RESEARCH_TURNS} for each topic of research, {bridge.STRATEGY_TURNS} for the strategy"
    yield "Tools", ", ".join(options.CLAUDE_TOOLS.get()) or "none"
    folder = Path(home.working_folder())
    for candidate in (folder, *folder.parents):
        if saved := state.load(candidate):
            chosen = saved.preferences
            yield "Model", chosen.model or "claude's own"
            yield "Budget", f"${chosen.max_budget_usd} for each call" if chosen.max_budget_usd else "none"
            yield "Effort", chosen.effort or "claude's own"
            yield "Dry run", "on" if chosen.dry_run else "off"
            return
