"""A chat in an app, as `flowstate hook` hears of it."""

import json
from uuid import uuid4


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

    def context(self, *arguments, **more):
        return self.send(*arguments, **more)["hookSpecificOutput"]["additionalContext"]
