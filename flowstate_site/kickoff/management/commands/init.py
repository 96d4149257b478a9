from pathlib import Path
from typing import Any

from django.core.management import call_command

from flowstate_site.kickoff import imports, interview, place, state
from flowstate_site.kickoff.interview import Prompter
from flowstate_site.kickoff.management import base
from flowstate_site.kickoff.place import Place
from flowstate_site.kickoff.state import Interview, Preferences, State
from flowstate_site.lib import console
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.models import Project
from memory.text import names, secrets
from memory.work import folders, projects
from review.intake import Logged


class Command(base.Command):
    help = (
        "Kick off the project in this folder. An interview comes first, then context files, research, strategy, a "
        "plan and an audit. Research and strategy ask your own `claude` command. Piped input gives one answer on each "
        "line."
    )
    group = Group.KICKOFF
    is_first_in_group = True
    notes = """
    In the interview, Enter keeps the answer in brackets and `-` gives none. There may be 10 topics and 30 milestones.
    Piped answers count as an app's. Running `init` again replaces the decisions whose answers have changed.

    Research makes one call of 3 turns for each topic, and strategy one call of 5. Each prompt has your answers, the
    hard rules and the 15 best matches from this project. `claude` runs with `--print`, without MCP servers and without
    the folder's own settings. It stops once it has passed the budget, so the turn that passes it is still paid for. A
    failed step is logged as a problem. Erasing a record does not change the files that were written: run `context`, and
    edit the reports and `flowstate.json` yourself.

    `flowstate.json` is one JSON object, in format `version` 0.2.0. It remembers the flags, and the value `none` forgets
    one.

    - `tools` has the steps `context`, `research`, `strategy`, `gsd` (the plan) and `discipline`, each with its
      `status`, the files that it wrote as `artifacts`, and any `error`. Delete an entry to run that step again.
    - `interview` has `research_focus`, `core_problem`, `ten_x_vision`, `milestones`, `test_coverage` and
      `architecture_pattern`.
    - `preferences` has `project_name`, `model`, `effort`, `max_budget_usd`, `dry_run` and `skip_interview`.
    - `context_files` lists the paths of the context files.
    """

    def handle(self, *args: Any, **flags: Any) -> None:
        actor = self.checked_writer("init")
        here = place.find(actor)
        with place.locked(here.folder):
            saved = state.load(here.folder)
            preferences = self.preferences(saved, flags)
            is_interview = self.needs_interview(here, saved, preferences, "skip_interview" in flags, actor)
            voice = Prompter() if is_interview else None
            name = self.choose_name(here, preferences, voice, actor)
            answers = saved.interview if saved else Interview()
            if voice:
                answers = interview.ask_all(voice, answers)
            interview.check_for_secrets(answers)
            preferences.project_name = name
            with state.changing(here.folder) as current:  # Saved first, so that no answer has to be typed again.
                current.interview = answers
                current.preferences = preferences
            project, has_new_answers = self.save_answers(here, name, answers, actor)
            # Start the steps anew, unless a failed kick-off can go on: its steps must not be paid for twice.
            if has_new_answers or not (current.unfinished or preferences.dry_run):
                with state.changing(here.folder) as current:
                    current.tools |= {key: state.Step() for key in state.STEPS}
            self.offer_imports(here.folder, project, voice)
            self.resume(here.folder, project, current, actor)

    def needs_interview(
        self, here: Place, saved: State | None, preferences: Preferences, flag_was_typed: bool, actor: Actor
    ) -> bool:
        if not preferences.skip_interview:
            return True
        if saved is None:
            message = f"There is no {state.NAME} in {here.folder} to take the answers from."
            raise Refusal("bad_request", message, "Leave out --skip-interview.")
        # The file may have come with a clone, flag and all, and its answers are about to become the owner's words.
        unseen = [*interview.new_answers(here.project, saved.interview).values()]
        unseen += [record.summary for record in interview.unconfirmed(here.project, saved.interview)]
        if flag_was_typed or not (unseen and actor.is_owner):
            return False
        self.say(f"{state.NAME} says:", *(f"  {' '.join(answer.split())}" for answer in unseen))
        preferences.skip_interview = console.ask_yes_no("Save these as your own decisions?")
        return not preferences.skip_interview

    def choose_name(self, here: Place, preferences: Preferences, voice: Prompter | None, actor: Actor) -> str:
        def check_name(name: str) -> str:
            secrets.check("name", name)
            if here.project:
                if names.key(name) != here.project.key:
                    message = f"The first line is the project's name, and this folder's is {here.project.name}."
                    raise Refusal("bad_request", message, "Give that, or an empty line.")
                return here.project.name
            taken = Project.objects.filter(key=names.key(name)).first()
            if not taken:
                return names.clean(name)
            if voice and actor.is_owner and console.ask_yes_no(f"There is a project {name!r}. Is it this one?"):
                return taken.name
            next_step = "Give another name or, if it is this one, run `flowstate projects bind NAME` first."
            raise Refusal("name_taken", f"There is a project {taken.name} already.", next_step)

        if here.project and actor.is_owner:  # A pipe is always asked, so that its lines always mean the same.
            return here.project.name
        if not here.project:
            folders.check_may_be_tied(here.folder)
        default = here.project.name if here.project else preferences.project_name or here.folder.name
        return voice.ask("What is the project called?", default, check_name) if voice else check_name(default)

    def save_answers(self, here: Place, name: str, answers: Interview, actor: Actor) -> tuple[Project, bool]:
        """Return the project, and whether any answer was new to the memory."""
        with journal.lock(here.project):
            project = here.project or Project.objects.filter(key=names.key(name)).first()
            message = f"Project {name}, in {here.folder}." if project else f"Created {name}, tied to {here.folder}."
            project = project or projects.create(name, actor=actor).row
            if not here.project:
                folders.bind(project, str(here.folder), only_this_part=True, actor=actor)
            saved = interview.save(project, answers, actor=actor)
        self.say(message)
        for result in saved:
            if isinstance(result, Logged):
                self.say(f"  D{result.written.record.number} {result.written.record.summary}")
            else:
                self.say(f"  Waits for review as #{result.item.pk}: {result.item.summary}")
        return project, any(isinstance(result, Logged) or not result.is_repeat for result in saved)

    def offer_imports(self, folder: Path, project: Project, voice: Prompter | None) -> None:
        for path in imports.find_importable(folder):
            name = path.relative_to(folder).as_posix()
            if voice is None:
                self.say(f"`flowstate import {name}` would bring in what that says.")
            elif voice.ask_yes_no(f"Import {name}? It then waits for your review."):
                try:
                    call_command("import", str(path), project=f"#{project.pk}", stdout=self.stdout, stderr=self.stderr)
                except Refusal as refusal:
                    self.say(f"{name} was not imported. {refusal.message}")
