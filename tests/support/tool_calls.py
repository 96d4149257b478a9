"""Tool calls as Claude Code announces them to the hook, and two rules that forbid some."""

NO_FORCE, FORCE_PUSH = "Never force-push", "git push --force"
NO_EDITS, RELEASED = "Never edit released migrations", "shop/migrations/0001_initial.py"


def claude_code(folder, tool, arguments, **more):
    sent = {"session_id": "s", "cwd": str(folder), "hook_event_name": "PreToolUse", "transcript_path": "/t.jsonl"}
    return {**sent, "tool_name": tool, "tool_input": arguments, **more}


def running(folder, command=FORCE_PUSH, **more):
    return claude_code(folder, "Bash", {"command": command}, **more)


def editing(folder, path=RELEASED):
    return claude_code(folder, "Edit", {"file_path": str(folder / path)})
