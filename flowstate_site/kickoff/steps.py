"""The five steps, run in order from the first that is unfinished."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from flowstate_site.kickoff import audit, context, files, findings, milestones, prompts, state
from flowstate_site.kickoff.bridge import RESEARCH_TURNS, STRATEGY_TURNS, Bridge, Reply
from flowstate_site.kickoff.interview import ORIGIN
from flowstate_site.kickoff.state import Interview
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.models import Kind, Priority, Project, Source
from memory.work.records import Draft

REPORT = "research/report.md"
STRATEGY = "research/strategy.md"
_REPORTS = re.compile(r"research/report(?:-\d+)?\.md")
"""A state file may come with a clone, and must not have other files sent to the model."""
TITLES = dict(zip(state.STEPS, ("context", "research", "strategy", "plan", "discipline"), strict=True))


@dataclass
class Run:
    folder: Path
    project: Project
    answers: Interview
    actor: Actor
    bridge: Bridge | None
    """A dry run has no bridge."""
    say: Callable[[str], None]

    def resume(self) -> None:
        """Run the steps that are unfinished. One that fails stops the run, since the later ones build on it."""
        work = [self.write_context, self.research, self.strategy, self.plan, self.discipline]
        for number, (key, step) in enumerate(zip(state.STEPS, work, strict=True), 1):
            heading = f"[{number}/{len(work)}] {TITLES[key].capitalize()}"
            if key in self._saved().unfinished:
                self.say(heading)
                self._run_step(key, step)
            else:
                self.say(f"{heading}: done earlier")

    def _run_step(self, key: str, step: Callable[[], list[str] | None]) -> None:
        """Run a step and save how it went. A step returns the files that it has made, or None in a dry run."""
        try:
            artifacts = step()
        except Refusal as refusal:
            failure = findings.note_failure(self.project, TITLES[key], refusal)
            with state.changing(self.folder) as now:
                now.step(key).status = "failed"
                now.step(key).error = findings.storable(refusal.message)
            next_step = f"{refusal.next_step} `flowstate run` goes on from there."
            raise Refusal(refusal.code, f"{failure} {refusal.message}", next_step) from refusal
        if artifacts is not None:
            with state.changing(self.folder) as now:
                now.step(key).status = "completed"
                now.step(key).artifacts = artifacts
                now.step(key).error = None
            findings.note_success(self.project, TITLES[key])

    def write_context(self) -> list[str]:
        written = rewrite_context(self.folder, self.project)
        for line in describe_written(written):
            self.say(f"  {line}")
        return [name for name, is_ours in written.items() if is_ours]

    def research(self) -> list[str] | None:
        if not self.answers.topics:
            self.say("  No topic was named.")
        for topic in self.answers.topics:
            step = self._saved().step(state.RESEARCH)
            if topic not in step.topics:
                self.say(f"  {topic}")
                self._research(topic, step)
        return self._saved().step(state.RESEARCH).artifacts if self.bridge or not self.answers.topics else None

    def _research(self, topic: str, step: state.Step) -> None:
        prompt = prompts.research(self.project, self.answers, topic, actor=self.actor)
        if not (reply := self._ask(prompt, RESEARCH_TURNS, REPORT)):
            return
        name = files.free_name(self.folder, REPORT)
        so_far = files.content_of(self.folder, name) if step.topics and name in step.artifacts else ""
        files.write_marked(self.folder, name, f"{so_far}\n\n{findings.as_file(f'Research on {topic}', reply.text)}")
        self._propose(Kind.LEARNING, f"Research on {topic}", context.RESEARCH_ORIGIN, reply, name)
        with state.changing(self.folder) as now:
            step = now.step(state.RESEARCH)
            step.topics = [*step.topics, topic]
            step.artifacts = list(dict.fromkeys([*step.artifacts, name]))

    def strategy(self) -> list[str] | None:
        reports = self._saved().step(state.RESEARCH).artifacts
        report = "\n\n".join(files.content_of(self.folder, name) for name in reports if _REPORTS.fullmatch(name))
        prompt = prompts.strategy(self.project, self.answers, report, actor=self.actor)
        if not (reply := self._ask(prompt, STRATEGY_TURNS, STRATEGY)):
            return None
        name = files.free_name(self.folder, STRATEGY)
        files.write_marked(self.folder, name, findings.as_file("Strategy", reply.text))
        self._propose(Kind.DECISION, "Strategy", f"{ORIGIN}strategy", reply, name)
        return [name]

    def plan(self) -> list[str]:
        counts = milestones.plan(self.project, self.answers.milestones, actor=self.actor)
        is_written = rewrite_context(self.folder, self.project)[context.ROADMAP]
        roadmap = f"Wrote {context.ROADMAP}" if is_written else f"{context.ROADMAP} is yours, and stays as it is"
        self.say(f"  New todos from milestones: {counts['new']}. {roadmap}.")
        if counts["dropped"]:
            self.say(f"  Cancelled, as they are no milestones any more: {counts['dropped']}.")
        if counts["asked"]:
            self.say(f"  No milestones any more, but yours, so cancelling waits for your review: {counts['asked']}.")
        if counts["cancelled"]:
            self.say(f"  Left out until you reopen their cancelled todos: {counts['cancelled']}.")
        if counts["held"]:
            self.say(f"  Held for your review, and so not set to wait for each other: {counts['held']}.")
        return [context.ROADMAP] if is_written else []

    def discipline(self) -> list[str]:
        found = audit.inspect(self.folder, self.answers.test_coverage)
        for finding in found:
            draft = Draft(
                kind=Kind.TODO,
                summary=finding.todo,
                details=finding.why,
                priority=Priority.URGENT if finding.is_urgent else Priority.NORMAL,
                source=Source.FROM_CODE,
                origin=f"{ORIGIN}audit of {finding.check_name}",
            )
            self.say(f"  {finding.todo}: {findings.note_todo(self.project, draft)}")
        if not found:
            self.say("  Git, tests and hooks are in place.")
        rewrite_context(self.folder, self.project)
        return []

    def _ask(self, prompt: str, turns: int, for_file: str) -> Reply | None:
        if self.bridge is None:
            self.say(f"    It would ask, with up to {turns} turns:")
            for line in prompt.split("\n"):
                self.say(f"    | {line}".rstrip())
            return None
        files.check_writable(self.folder / files.free_name(self.folder, for_file))  # Before anything is paid for.
        return findings.check_reply(self.bridge.ask(prompt, turns=turns))

    def _propose(self, kind: Kind, subject: str, origin: str, reply: Reply, name: str) -> None:
        self.say(f"    Written to {name}, and {findings.propose(self.project, kind, subject, origin, reply)}.")

    def _saved(self) -> state.State:
        return state.load(self.folder) or state.fresh()


def rewrite_context(folder: Path, project: Project) -> dict[str, bool]:
    has_state = state.load(folder) is not None
    written = context.write(folder, project)
    if has_state:
        with state.changing(folder) as now:
            now.context_files = [name for name, is_ours in written.items() if is_ours]
    return written


def describe_written(written: dict[str, bool]) -> list[str]:
    return [f"Wrote {name}" if is_ours else f"Left {name} as it is: it is yours" for name, is_ours in written.items()]
