from pathlib import Path
from typing import Any

from django.core.management import call_command

from flowstate_site.kickoff import imports, interview, place, state
from flowstate_site.kickoff.interview import Voice
from flowstate_site.kickoff.management import base
from flowstate_site.kickoff.place import Place
from flowstate_site.kickoff.state import Interview, Preferences, State
from flowstate_site.lib import console
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.models import Project
from memory.text import names, secrets
from memory.work import folders, projects
from review.intake import Logged


class Command(base.Command):
    help = (
        "Kick off the project in this folder: an interview, then context files, research, strategy, a plan and an "
        "audit. Research and strategy ask your own `claude` command. Piped input gives one answer on each line."
    )

    def handle(self, *args: Any, **flags: Any) -> None:
        actor = self.writer("init")
        with place.alone_in((here := place.here(actor)).folder):
            saved = state.load(here.folder)
            chosen = self.preferences(saved, flags)
            voice = Voice() if self.interviews(here, saved, chosen, "skip_interview" in flags, actor) else None
            name = self.name_for(here, chosen, voice, actor)
            answers = saved.interview if saved else Interview()
            answers = interview.hold(voice, answers) if voice else answers
            interview.check(answers)
            chosen.project_name = name
            with state.changing(here.folder) as now:  # First, so that nothing ever has to be typed again.
                now.interview, now.preferences = answers, chosen
            project, is_news = self.record(here, name, answers, actor)
            # Otherwise one that has failed goes on, and is not paid for twice.
            if is_news or not (now.unfinished or chosen.dry_run):
                with state.changing(here.folder) as now:
                    now.tools |= {key: state.Step() for key in state.STEPS}
            self.offer_imports(here.folder, project, voice)
            self.resume(here.folder, project, now, actor)

    def interviews(self, here: Place, saved: State | None, chosen: Preferences, is_typed: bool, actor: Actor) -> bool:
        if not chosen.skip_interview:
            return True
        if saved is None:
            message = f"There is no {state.NAME} in {here.folder} to take the answers from."
            raise Refusal("bad_request", message, "Leave out --skip-interview.")
        # The file may have come with a clone, flag and all, and its answers are about to become the owner's words.
        unseen = [*interview.news(here.project, saved.interview).values()]
        unseen += [record.summary for record in interview.unconfirmed(here.project, saved.interview)]
        if is_typed or not (unseen and actor.is_owner):
            return False
        self.say(f"{state.NAME} says:", *(f"  {' '.join(answer.split())}" for answer in unseen))
        chosen.skip_interview = console.agrees("Save these as your own decisions?")
        return not chosen.skip_interview

    def name_for(self, here: Place, chosen: Preferences, voice: Voice | None, actor: Actor) -> str:
        def tried(name: str) -> str:
            secrets.check("name", name)
            if here.project:
                if names.key(name) != here.project.key:
                    message = f"The first line is the project's name, and this folder's is {here.project.name}."
                    raise Refusal("bad_request", message, "Give that, or an empty line.")
                return here.project.name
            taken = Project.objects.filter(key=names.key(name)).first()
            if taken and not (
                voice and actor.is_owner and console.agrees(f"There is a project {name!r}. Is it this one?")
            ):
                next_step = "Give another name or, if it is this one, run `flowstate projects bind NAME` first."
                raise Refusal("name_taken", f"There is a project {taken.name} already.", next_step)
            return taken.name if taken else names.clean(name)

        if here.project and actor.is_owner:  # A pipe is always asked, so that its lines always mean the same.
            return here.project.name
        if not here.project:
            folders.check_may_be_tied(here.folder)
        usual = here.project.name if here.project else chosen.project_name or here.folder.name
        return voice.ask("What is the project called?", usual, tried) if voice else tried(usual)

    def record(self, here: Place, name: str, answers: Interview, actor: Actor) -> tuple[Project, bool]:
        """With whether any answer was new to the memory."""
        with journal.lock(here.project):
            project = here.project or Project.objects.filter(key=names.key(name)).first()
            said = f"Project {name}, in {here.folder}." if project else f"Created {name}, tied to {here.folder}."
            project = project or projects.create(name, actor=actor).row
            if not here.project:
                folders.bind(project, str(here.folder), only_this_part=True, actor=actor)
            saved = interview.save(project, answers, actor=actor)
        self.say(said)
        for each in saved:
            if isinstance(each, Logged):
                self.say(f"  D{each.written.record.number} {each.written.record.summary}")
            else:
                self.say(f"  Waits for review as #{each.item.pk}: {each.item.summary}")
        return project, any(isinstance(each, Logged) or not each.is_repeat for each in saved)

    def offer_imports(self, folder: Path, project: Project, voice: Voice | None) -> None:
        for path in imports.worth_offering(folder):
            name = path.relative_to(folder).as_posix()
            if voice is None:
                self.say(f"`flowstate import {name}` would bring in what that says.")
            elif voice.agrees(f"Import {name}? It then waits for your review."):
                try:
                    call_command("import", str(path), project=f"#{project.pk}", stdout=self.stdout, stderr=self.stderr)
                except Refusal as refusal:
                    self.say(f"{name} was not imported. {refusal.message}")
