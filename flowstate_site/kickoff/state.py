"""flowstate.json: the answers, the remembered flags, and how far the steps have got."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from flowstate_site.kickoff import files
from flowstate_site.lib.refusal import Refusal
from memory.text import limits

Version = Literal["0.2.0"]
NAME = "flowstate.json"
VERSION = get_args(Version)[0]
RENAMED_SINCE_0_1 = {"autoresearch": "research", "gstack": "strategy", "superpowers": "discipline"}
RESEARCH, STRATEGY = "research", "strategy"
STEPS = ("context", RESEARCH, STRATEGY, "gsd", "discipline")
EFFORTS = ("low", "medium", "high", "xhigh", "max")
MODEL = r"^(?:[A-Za-z0-9][A-Za-z0-9_.:/@\[\]-]{0,199})?$"
ANSWER, MILESTONE = 1_500, 200
MOST_MILESTONES, MOST_TOPICS = 30, 10


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("it has a NUL character")
    return text.strip()


def _few_topics(text: str) -> str:
    if len(split_list(text)) > MOST_TOPICS:
        raise ValueError(f"it has more than {MOST_TOPICS} topics, each of which costs a call")
    return text


Text = Annotated[str, Field(max_length=ANSWER), AfterValidator(_storable)]
Milestone = Annotated[str, Field(max_length=MILESTONE), AfterValidator(_storable)]


def split_list(text: str) -> list[str]:
    """Split a list at semicolons or, if it has none, at the commas outside brackets and numbers."""
    separator = r"[;；\n]" if re.search(r"[;；\n]", text) else r"(?:[，、]|,(?!\d{3}\b))(?![^(]*\))"  # noqa: RUF001
    return list(dict.fromkeys(filter(None, (" ".join(part.split()) for part in re.split(separator, text)))))


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class Part(BaseModel):
    model_config = ConfigDict(extra="allow", validate_assignment=True, allow_inf_nan=False)


class Interview(Part):
    research_focus: Annotated[Text, AfterValidator(_few_topics)] = ""
    core_problem: Text = ""
    ten_x_vision: Text = ""
    milestones: list[Milestone] = Field(default=[], max_length=MOST_MILESTONES)
    test_coverage: int = Field(default=80, ge=0, le=100)
    architecture_pattern: Text = ""

    @property
    def topics(self) -> list[str]:
        return split_list(self.research_focus)


class Preferences(Part):
    project_name: str = Field(default="", max_length=limits.NAME)
    dry_run: bool = False
    auto_branch_on_hardening: bool = True
    """Reserved by the format. Nothing acts on it."""
    model: str = Field(default="", pattern=MODEL)
    max_budget_usd: float | None = Field(default=None, gt=0)
    effort: str = Field(default="", pattern=f"^(?:{'|'.join(EFFORTS)})?$")
    skip_interview: bool = False


class Step(Part):
    status: Literal["pending", "ready", "running", "completed", "failed", "blocked"] = "pending"
    artifacts: list[str] = []
    error: str | None = None
    topics: list[str] = []
    """The topics that have been researched, so that a second try does not pay for them again."""


class State(Part):
    version: Version
    created_at: datetime = Field(default_factory=_now)
    updated_at: datetime = Field(default_factory=_now)
    interview: Interview = Field(default_factory=Interview)
    preferences: Preferences = Field(default_factory=Preferences)
    tools: dict[str, Step] = {}
    context_files: list[str] = []

    def step(self, key: str) -> Step:
        return self.tools.setdefault(key, Step())

    @property
    def unfinished(self) -> list[str]:
        return [key for key in STEPS if self.step(key).status != "completed"]


def fresh() -> State:
    return State(version=VERSION)


def load(folder: Path) -> State | None:
    path = folder / NAME
    try:
        if (text := files.read(path)) is None:
            return None
        return State.model_validate(_migrated(json.loads(text)))
    except ValidationError as error:
        cause = describe_error(error)
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno} is not JSON ({error.msg})"
    except (OSError, ValueError, RecursionError) as error:
        cause = getattr(error, "strerror", None) or str(error)
    next_step = "It was left as it is. Mend it, or delete it and run `flowstate init`."
    raise Refusal("bad_state_file", f"Cannot use {path}: {cause}.", next_step)


@contextmanager
def changing(folder: Path) -> Iterator[State]:
    """Load the file, and save it after the block. It is read anew, to keep what the user edited during a long step."""
    state = load(folder) or fresh()
    yield state
    state.updated_at = _now()
    state.tools = {key: state.step(key) for key in STEPS} | state.tools
    saved = state.model_dump(mode="json")
    for step in saved["tools"].values():
        for name in ("error", "topics"):
            if not step[name]:
                del step[name]
    files.write(folder / NAME, json.dumps(saved, indent=2, ensure_ascii=False) + "\n")


def describe_error(error: ValidationError) -> str:
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ")
    return f"`{'.'.join(map(str, first['loc']))}`: {message[:1].lower()}{message[1:]}"


def _migrated(saved: Any) -> dict[str, Any]:
    if not isinstance(saved, dict):
        raise ValueError("it is not a JSON object")
    if saved.get("version") != "0.1.0":
        return saved
    if isinstance(tools := saved.get("tools"), dict):
        saved["tools"] = {RENAMED_SINCE_0_1.get(key, key): step for key, step in tools.items()}
    return saved | {"version": VERSION}
