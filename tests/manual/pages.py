"""Reading the examples out of a page, and writing real output back into it."""

import re
import textwrap
from dataclasses import dataclass, field

from tests.support.environment import ROOT

FENCE = re.compile(r"( *)```(\w*) *(.*)")
SCENE = re.compile(r" *<!-- scene: (\w+) -->")
STARTS = {"console": re.compile(r"(\w*)\$ (.*)"), "chat": re.compile(r"()> (.*)")}


@dataclass
class Step:
    kind: str
    """`console`, `chat` or `scene`."""
    text: str
    line: int
    home: str = ""
    indent: str = ""
    shown: list[str] = field(default_factory=list)
    shown_from: int = 0
    fails: bool = False

    def is_unfinished(self):
        if self.kind == "console":
            return self.text.endswith("\\")
        return bool(re.match(r"[\w ]+ calls \w+\(", self.text)) and not self.text.endswith(")")


def with_examples():
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    return [page for page in pages if re.search("```(console|chat)", page.read_text(encoding="utf-8"))]


def read(page):
    steps = []
    lines = enumerate(page.read_text(encoding="utf-8").splitlines())
    for number, line in lines:
        if scene := SCENE.fullmatch(line):
            steps.append(Step("scene", scene[1], number))
        elif fence := FENCE.fullmatch(line):
            indent, language, flag = fence.groups()
            block = list(_until_the_fence(lines, indent))
            if language in STARTS:
                steps += _read_block(block, language, indent)
                steps[-1].fails = flag == "fails"
    return steps


def _until_the_fence(lines, indent):
    for number, line in lines:
        if line == f"{indent}```":
            return
        yield number, line.removeprefix(indent)


def _read_block(block, language, indent):
    steps = []
    for number, line in block:
        if steps and steps[-1].is_unfinished():
            steps[-1].text += f"\n{line}"
            steps[-1].shown_from += 1
        elif start := STARTS[language].fullmatch(line):
            steps.append(Step(language, start[2], number, start[1], indent, shown_from=number + 1))
        else:
            assert steps, f"Line {number + 1} is output, but no command comes before it."
            steps[-1].shown.append(line)
    for step in steps:
        while step.shown and not step.shown[-1]:  # An empty line may set two steps apart.
            step.shown.pop()
    return steps


def fill(page, outputs):
    """Replace what each step shows by its output. Each is saved at once, since a later step may fail."""
    lines = page.read_text(encoding="utf-8").splitlines()
    length = len(lines)
    for step, output in outputs:
        start = step.shown_from + len(lines) - length
        lines[start : start + len(step.shown)] = textwrap.indent(output, step.indent).splitlines()
        page.write_text("\n".join([*lines, ""]), encoding="utf-8")
