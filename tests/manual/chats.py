"""Playing the lines of a `chat` block, as the app would."""

import ast
import json
import re
import textwrap

from tests.support.hooks import Session

APPS = {"Claude Code": "claude-code", "Cursor": "cursor", "Codex": "codex"}
CURSORS_EVENTS = {
    "SessionStart": "sessionStart",
    "UserPromptSubmit": "beforeSubmitPrompt",
    "PreToolUse": "preToolUse",
    "PostToolUse": "postToolUse",
    "PostToolUseFailure": "postToolUseFailure",
    "Stop": "stop",
}
WIDTH = 110


class Chats:
    def __init__(self, home):
        self._home, self._open = home, {}

    def play(self, line):
        """Return what FlowState says."""
        app = re.search("|".join(APPS), line)
        assert app, f"This line names no app: {line}"
        for form, act in FORMS.items():
            if found := re.fullmatch(form.replace("APP", app[0]), line, re.S):
                if act is Chat.starts or app[0] not in self._open:
                    self._open[app[0]] = Chat(self._home, APPS[app[0]])
                return act(self._open[app[0]], *found.groups())
        raise AssertionError(f"This line has none of the forms that tests/manual/__init__.py lists: {line}")


class Chat:
    def __init__(self, home, app):
        self._home, self._app, self._window = home, app, None
        self._session = Session(home.computer, home.folder)

    def starts(self):
        return self._hook("SessionStart", source="startup")

    def is_told(self, prompt):
        return self._hook("UserPromptSubmit", prompt=prompt)

    def reads(self, path):
        return self._hook("PostToolUse", tool_name="Read", tool_input=self._file(path))

    def edits(self, path):
        call = {"tool_name": "Write", "tool_input": self._file(path)}
        return self._hook("PreToolUse", "--guards", **call) or self._hook("PostToolUse", **call)

    def runs(self, command):
        return self._hook("PreToolUse", "--guards", **self._shell(command))

    def sees_fail(self, command, error):
        report = f"Exit code 1\n{error}"
        return self._hook("PostToolUseFailure", **self._shell(command), error=report, error_message=report)

    def ends_its_turn(self):
        return self._hook("Stop", stop_hook_active=False, status="completed", loop_count=0)

    def calls(self, source):
        call = ast.parse(source.replace("/home/you", str(self._home.path)), mode="eval").body
        arguments = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        self._window = self._window or self._home.computer.window(self._app)
        reply = self._window.call(call.func.id, **arguments)
        answer = laid_out(reply.data) if reply.text.startswith("{") else reply.text
        return "\n".join([answer, *reply.notices])

    def _file(self, path):
        return {"file_path": str(self._session.folder / path)}

    def _shell(self, command):
        return {"tool_name": "Shell" if self._app == "cursor" else "Bash", "tool_input": {"command": command}}

    def _hook(self, event, *flags, **fields):
        name = CURSORS_EVENTS[event] if self._app == "cursor" else event
        answer = self._session.send(self._app, name, *flags, "--app", self._app, **fields) or {}
        answer |= answer.get("hookSpecificOutput", {})
        keys = ["additionalContext", "permissionDecisionReason", "reason"]
        keys += ["additional_context", "agent_message", "followup_message"]
        return next((answer[key] for key in keys if key in answer), "")


FORMS = {
    r"APP starts a chat": Chat.starts,
    r"You tell APP: (.+)": Chat.is_told,
    r"APP reads (\S+)": Chat.reads,
    r"APP edits (\S+)": Chat.edits,
    r"APP runs: (.+)": Chat.runs,
    r"APP sees `(.+?)` fail: (.+)": Chat.sees_fail,
    r"APP ends its turn": Chat.ends_its_turn,
    r"APP calls (.+)": Chat.calls,
}


def laid_out(value, room=WIDTH):
    """Write JSON with each object or list on one line if it fits there, and otherwise with a line for each part."""
    line = json.dumps(value, ensure_ascii=False)
    if len(line) <= room or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        parts = [f'"{key}": {laid_out(part, room - len(key) - 6)}' for key, part in value.items()]
    else:
        parts = [laid_out(part, room - 2) for part in value]
    return "\n".join([line[0], textwrap.indent(",\n".join(parts), "  "), line[-1]])
