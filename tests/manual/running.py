"""Running a page's examples in order."""

from tests.manual import pages
from tests.manual.chats import Chats
from tests.manual.matching import Matcher

INTERRUPT = "^C"


def differences(page, scene, desk):
    """Yield each step whose real output is not what the page shows, with that output."""
    matcher, chats = Matcher(), Chats(desk)
    if hasattr(scene, "prepare"):
        scene.prepare(desk)
    for step in pages.read(page):
        if step.kind == "scene":
            getattr(scene, step.text)(desk)
            continue
        home = desk.other(step.home or desk.name)
        output = chats.play(matcher.put_in(step.text)) if step.kind == "chat" else _type(step, home, matcher)
        output = home.as_shown(output)
        if not matcher.matches(step.shown, output):
            lines = home.without_host_name(output).strip("\n").splitlines()
            yield step, "\n".join(line.rstrip() for line in lines)


def _type(step, home, matcher):
    unused = list(step.shown)

    def answer(question):
        while unused:
            if (typed := matcher.answer(unused.pop(0), home.as_shown(question))) is not None:
                return typed
        return None

    def is_enough(screen):
        return screen.endswith("\n") and matcher.matches(step.shown[:-1], home.as_shown(screen))

    is_endless = step.shown[-1:] == [INTERRUPT]
    screen, status = home.type(matcher.put_in(step.text), answer, is_enough if is_endless else None)
    assert bool(status) == step.fails, f"Line {step.line + 1}: `{step.text}` ended with {status}:\n{screen}"
    return screen
