"""The six questions, and their answers as the owner's decisions."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import ValidationError

from flowstate_site.kickoff import state
from flowstate_site.kickoff.state import Interview
from flowstate_site.lib import console, decoding, terminal
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.models import Kind, Project, Record, Source
from memory.text import limits, secrets
from memory.work import edits
from memory.work.records import Draft
from review import intake
from review.intake import Logged
from review.queue import Queued

T = TypeVar("T")

ORIGIN = "kick-off: "
"""The origin of each of the kick-off's records begins with this, so that they can be found again."""
WITHDRAWN = "left open"
MOST_PIPED_BYTES = 100_000


def _percentage(text: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,3})(?:[.,]0+)? ?%?", text)):
        raise ValueError("Give a whole number from 0 to 100")
    return int(found[1])


@dataclass(frozen=True)
class Question:
    key: str
    title: str
    wording: str
    read: Callable[[str], object] = str

    def shown(self, interview: Interview) -> str:
        value = getattr(interview, self.key)
        if isinstance(value, list):
            return "; ".join(filter(None, value))
        return f"{value}%" if isinstance(value, int) else str(value)

    def set_answer(self, text: str, interview: Interview) -> None:
        secrets.check(self.key, text)
        try:
            setattr(interview, self.key, self.read(text))
        except ValueError as error:
            cause = state.describe_error(error) if isinstance(error, ValidationError) else error
            raise Refusal("bad_request", f"That will not do as the {self.title.lower()}.", f"{cause}.") from error


QUESTIONS = (
    Question("research_focus", "Research focus", "What should be researched first? Separate topics with commas"),
    Question("core_problem", "Core problem", "What is the core problem that the project solves?"),
    Question("ten_x_vision", "Ten-times vision", "What would ten times better than today look like?"),
    Question(
        "milestones", "Milestones", "Which milestones lead there? List them in order, with commas", state.split_list
    ),
    Question("test_coverage", "Test coverage target", "How much test coverage do you aim for?", _percentage),
    Question("architecture_pattern", "Architecture", "Which architecture do you have in mind?"),
)


class Prompter:
    """Gets answers from the owner at a terminal, who is asked again after a slip, or from the lines of a pipe."""

    def __init__(self) -> None:
        self._piped: list[str] | None = None

    def ask(self, question: str, default: str, parse: Callable[[str], T]) -> T:
        """Return the parsed answer. An empty one keeps the default, and a lone hyphen means no answer."""
        prompt = terminal.escape(f"{question} [{limits.one_line(default, 60)}]" if default else question)
        while True:
            if (text := self._next_line(f"{prompt}\n>")) is None:
                message = f"The input ended before the question: {question.rstrip('?')}. Nothing was saved."
                raise Refusal("bad_request", message, "Give an answer on each line, or use --skip-interview.")
            try:
                return parse("" if text == "-" else text or default)
            except Refusal as refusal:
                if not console.is_interactive():
                    raise
                print(terminal.escape(str(refusal)))

    def ask_yes_no(self, question: str) -> bool:
        """Ask for yes or no. Enter is yes, and the end of the input is no."""
        text = self._next_line(f"{terminal.escape(question)} [Y/n]")
        return text is not None and text.lower() in ("", "y", "yes")

    def _next_line(self, prompt: str) -> str | None:
        if console.is_interactive():
            try:
                return re.sub("[\ud800-\udfff]", "\ufffd", input(f"{prompt} ")).strip()
            except (EOFError, UnicodeError):
                return None
        if self._piped is None:
            given = sys.stdin.buffer.read(MOST_PIPED_BYTES) if sys.stdin and not sys.stdin.isatty() else b""
            text = decoding.decode_unicode(given).removesuffix("\n").removesuffix("\r")
            self._piped = re.split(r"\r\n|[\r\n]", text) if given else []
        return self._piped.pop(0).strip() if self._piped else None


def ask_all(voice: Prompter, earlier: Interview) -> Interview:
    answers = earlier.model_copy(deep=True)
    for question in QUESTIONS:
        _ask(voice, question, answers)
    return answers


def check_for_secrets(answers: Interview) -> None:
    """Refuse answers that hold a secret. Those that come from the file have not been checked yet."""
    for question in QUESTIONS:
        secrets.check(f"interview.{question.key}", question.shown(answers))


def decision(project: Project, question: Question) -> Record | None:
    """Return the decision that answers a question now. A later one may have replaced the interview's."""
    found = _last_answer(project, question)
    while found and found.replaced_by:
        found = found.replaced_by
    return found


def new_answers(project: Project | None, answers: Interview) -> dict[Question, str]:
    """Return the answers that the memory lacks, each as a decision would word it.

    If an answer is as it was, whatever has been decided since then stands.
    """
    found = {}
    for question in QUESTIONS:
        last = _last_answer(project, question) if project else None
        whole = f"{question.title}: {question.shown(answers) or WITHDRAWN}"
        is_new = whole not in (last.summary, last.details) if last else bool(question.shown(answers))
        if is_new:
            found[question] = whole
    return found


def unconfirmed(project: Project | None, answers: Interview) -> list[Record]:
    """Return the decisions that stand as they were answered, but were piped in and so are not the owner's words."""
    if project is None:
        return []
    changed = new_answers(project, answers)
    kept = [_last_answer(project, question) for question in QUESTIONS if question not in changed]
    return [record for record in kept if record and not (record.is_confirmed or record.replaced_by_id)]


def save(project: Project, answers: Interview, *, actor: Actor) -> list[Logged | Queued]:
    """Save the answers that are new. A changed answer replaces the decision that the earlier one was."""
    saved = []
    with journal.lock(project):
        if actor.is_owner:
            for record in unconfirmed(project, answers):
                edits.set_source(record, Source.USER_STATED, actor=actor)
        for question, whole in new_answers(project, answers).items():
            summary = limits.shorten(whole, limits.SUMMARY)
            standing = decision(project, question)
            draft = Draft(
                kind=Kind.DECISION,
                summary=summary,
                details="" if whole == summary else whole,
                source=Source.USER_STATED if actor.is_owner else None,
                replaces=standing.number if standing else None,
                origin=ORIGIN + question.key,
            )
            saved.append(intake.log(project, draft, actor=actor))
    return saved


def _last_answer(project: Project, question: Question) -> Record | None:
    return project.records.filter(kind=Kind.DECISION, origin=ORIGIN + question.key).order_by("pk").last()


def _ask(voice: Prompter, question: Question, answers: Interview) -> None:
    default = question.shown(answers)

    def keep(text: str) -> None:
        if text != default:  # Parsed anew, a lone milestone with a comma in it would become two.
            question.set_answer(text, answers)

    voice.ask(question.wording, default, keep)
