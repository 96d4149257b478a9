"""A chat in an app, as `flowstate hook` hears of it."""

import json
from uuid import uuid4

PROMPT = "Add sqlglot to parse trigger bodies"
DECISION = "Do not add sqlglot to parse trigger bodies"
FILE = "packages/web/app.js"
GOTCHA = "Listeners leak unless they are removed on unmount"
ERROR = "sqlite3.OperationalError: database table is locked"
SOLUTION = "Close the cursor before the migration"


def log_one_for_each_hook(app, project):
    app.log("decision", DECISION, project)
    app.log("learning", GOTCHA, project, category="gotcha", files=[FILE])
    problem = app.log("problem", f"Tests fail with {ERROR}", project)
    app.ok("manage_problems", action="solve", project=project, problem_id=problem, summary=SOLUTION)


class Session:
    def __init__(self, computer, folder):
        self.computer, self.folder, self.id = computer, folder, str(uuid4())

    def another(self):
        return Session(self.computer, self.folder)

    def event(self, app, name, **more):
        snake = {"session_id": self.id, "cwd": str(self.folder), "hook_event_name": name}
        camel = {"sessionId": self.id, "hookEventName": name}
        return {
            "claude-code": {**snake, "transcript_path": "/t.jsonl"},
            "codex": {**snake, "transcript_path": None, "model": "m", "permission_mode": "default"},
            "gemini": {**snake, "timestamp": "2026-01-01T00:00:00Z"},
            "cursor": {"conversation_id": self.id, "hook_event_name": name, "workspace_roots": ["/", str(self.folder)]},
            "vscode": {**camel, "cwd": str(self.folder)},
            "grok": {**camel, "workspaceRoot": str(self.folder)},
        }[app] | more

    def send(self, app="claude-code", name="SessionStart", *arguments, **more):
        done = self.computer.run("hook", *arguments, stdin=json.dumps(self.event(app, name, **more)))
        assert done.stderr == ""
        return json.loads(done.stdout) if done.stdout else None

    def hears(self, app, name, **more):
        """The text that the hook adds to the chat, which is all that its answer may hold."""
        answer = self.send(app, name, "--app", app, **more)
        if answer is None:
            return ""
        if app == "cursor":
            assert answer.keys() == {"additional_context", *(["continue"] if "prompt" in more else [])}
            return answer["additional_context"]
        text = answer["hookSpecificOutput"]["additionalContext"]
        assert answer == {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
        return text

    def prompts(self, prompt, **more):
        return self.hears("claude-code", "UserPromptSubmit", prompt=prompt, **more)

    def reads(self, path, **more):
        return self.hears("claude-code", "PostToolUse", tool_name="Read", tool_input={"file_path": str(path)}, **more)

    def fails(self, error, command="make test", **more):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "error": f"Exit code 1\n{error}"}
        return self.hears("claude-code", "PostToolUseFailure", **call, **more)

    def context(self, *arguments, **more):
        return self.send(*arguments, **more)["hookSpecificOutput"]["additionalContext"]
