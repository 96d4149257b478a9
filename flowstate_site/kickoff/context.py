"""The five files that tell an AI, or a person, about the project. All come from the memory."""

from pathlib import Path

from django.db.models import QuerySet

from flowstate_site.kickoff import files, interview, milestones, state, wording
from flowstate_site.kickoff.interview import ORIGIN, QUESTIONS
from memory.models import Kind, Project, Record
from memory.text import limits

RESEARCH_ORIGIN = f"{ORIGIN}research"
TEMPLATE_FOR_FILE = {
    ".planning/PROJECT.md": "PROJECT.md",
    ".planning/ROADMAP.md": "ROADMAP.md",
    ".claude/CLAUDE.md": "instructions.md",
    "research/brief.md": "brief.md",
}
CONFIG = ".planning/config.json"
ROADMAP = ".planning/ROADMAP.md"
MOST_LINES = 50


def write(folder: Path, project: Project) -> dict[str, bool]:
    """Write the files, and return for each whether it was written. A file without our mark is left alone."""
    decided = {question.key: record for question in QUESTIONS if (record := interview.decision(project, question))}
    answers = _answers(decided)
    others = project.records.current().exclude(pk__in=[record.pk for record in decided.values()])
    roadmap = _roadmap(project, answers.get("milestones", ""))
    template_values = {
        **wording.project_lines(project),
        "description": wording.quoted("About", project.description) if project.description else "",
        "answers": {key: _line(decided[key], answer) for key, answer in answers.items()},
        "decisions": _lines(others.filter(kind=Kind.DECISION).newest_first()),
        "milestones": [(todo.status == Record.Status.DONE, _line(todo)) for todo in roadmap],
        "todos": _lines(others.filter(kind=Kind.TODO).open().exclude(origin=milestones.ORIGIN).most_pressing_first()),
        "findings": _lines(others.filter(origin=RESEARCH_ORIGIN).order_by("pk")),
    }
    contents: dict[str, str | dict[str, object]] = {
        name: wording.render(template, **template_values) for name, template in TEMPLATE_FOR_FILE.items()
    }
    coverage = answers.get("test_coverage", "").removesuffix("%")
    contents[CONFIG] = {
        "project_name": project.name,
        **answers,
        "test_coverage": int(coverage) if coverage.isascii() and coverage.isdigit() else None,
        "milestones": [todo.summary for todo in roadmap],
    }
    return {name: files.write_marked(folder, name, content) for name, content in sorted(contents.items())}


def _answers(decided: dict[str, Record]) -> dict[str, str]:
    """Return the text of each answer that has not been withdrawn, by its question's key."""
    titles = {question.key: question.title for question in QUESTIONS}
    answers = {key: record.summary.removeprefix(f"{titles[key]}: ") for key, record in decided.items()}
    return {key: answer for key, answer in answers.items() if answer != interview.WITHDRAWN}


def _roadmap(project: Project, answer: str) -> list[Record]:
    """Return the milestones in the order in which the answer lists them, and any others last."""
    order = {name: place for place, name in enumerate(state.split_list(answer))}
    planned = milestones.in_project(project).current().exclude(status=Record.Status.CANCELLED)
    return sorted(planned, key=lambda todo: order.get(todo.summary, len(order)))


def _lines(records: QuerySet[Record]) -> list[str]:
    shown = list(records[: MOST_LINES + 1])
    more = ["More are in the memory."] if len(shown) > MOST_LINES else []
    return [*map(_line, shown[:MOST_LINES]), *more]


def _line(record: Record, text: str = "") -> str:
    tag = "" if record.kind == Kind.TODO or record.is_confirmed else " (not confirmed by the user)"
    return wording.quoted(record.reference + tag, text or limits.shorten(record.summary, 400))
