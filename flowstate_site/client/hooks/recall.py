"""The hooks that speak unasked: for a prompt, a file, a failed command and a subagent."""

from flowstate_site.client.hooks import failures, prompts, tool_calls, touched_files
from flowstate_site.client.hooks.chats import HAD_A_TASK, PASSAGE, SAVED, Chat
from flowstate_site.client.hooks.events import Event, Moment, text_in
from flowstate_site.client.hooks.marks import digest
from flowstate_site.client.hooks.memories import Memory
from flowstate_site.client.hooks.messages import MOST_FILES, Occasion
from flowstate_site.lib.refusal import Refusal
from memory.git import paths
from memory.text import limits

END_CHARACTERS = 4_000
"""How much is kept of each end of a long prompt or output."""
HAD_THE_RULES = "rules"


def occasion_of(event: Event) -> Occasion:
    if event.moment is Moment.PROMPT:
        return Occasion(prompt=_both_ends(prompts.typed(event)), session=event.session)
    if event.moment is Moment.SUBAGENT:
        return Occasion(starts_subagent=True)
    if failures.was_stopped(event):
        return Occasion()
    files = tuple(map(_encodable, touched_files.of(event)))
    error = failures.error_of(event, reads_files=bool(files))
    command = tool_calls.command_of(event) if error else ""
    return Occasion(files=files, command=_both_ends(command), error=_with_errors_between(error))


def new_to(chat: Chat, occasion: Occasion) -> Occasion:
    """Return the occasion as it stands for this chat, without the files and the rules that it has had."""
    return occasion._replace(
        told=chat.told,
        saved=chat.listed_under(SAVED),
        told_passages=tuple(map(int, chat.listed_under(PASSAGE))),
        is_first_task=HAD_A_TASK not in chat,
        files=tuple(path for path in occasion.files if _word_for(path) not in chat)[:MOST_FILES],
        starts_subagent=occasion.starts_subagent and HAD_THE_RULES not in chat,
    )


def text_for(event: Event, occasion: Occasion, chat: Chat, memory: Memory) -> str:
    """Return what the memory has for the occasion and the chat has not had, and note it in the chat."""
    # Cursor runs its own hook and Claude Code's. The second must not go on to the next best records.
    this_event = _identify(event, occasion) if event.is_from("cursor") else ""
    occasion = new_to(chat, occasion)
    if occasion.is_empty or this_event in chat:
        return ""
    try:
        said = memory.recall(event, occasion)
    except Refusal:  # The brief tells of a memory that cannot be reached. Here it would be told at every step.
        return ""
    chat.note(*said.records, *map(_word_for, occasion.files))
    if said.was_a_task:
        chat.note(HAD_A_TASK)
    if occasion.starts_subagent and event.subagent:
        chat.note(HAD_THE_RULES)
    if this_event and said.text:
        chat.note(this_event)
    return said.text


def _identify(event: Event, occasion: Occasion) -> str:
    """The ids are stored nowhere, so the digest cannot be used to check a guess at the prompt."""
    ids = [text_in(event.sent, name) for name in ("generation_id", "tool_use_id")]
    return f"event-{digest(event.session, ids, occasion.prompt, occasion.command, occasion.error, occasion.files)}"


def _word_for(path: str) -> str:
    return f"file-{digest(paths.key(path))}"


def _both_ends(text: str) -> str:
    return _encodable(limits.both_ends(text, 2 * END_CHARACTERS))


def _with_errors_between(output: str) -> str:
    """Keep both ends of a long output, and what reads as an error between them, as before a long coverage table."""
    if len(output) <= 3 * END_CHARACTERS:
        return _encodable(output)
    between = failures.lines_with_errors(output[END_CHARACTERS:-END_CHARACTERS])[:END_CHARACTERS]
    return _encodable("\n".join([output[:END_CHARACTERS], between, output[-END_CHARACTERS:]]))


def _encodable(text: str) -> str:
    """JSON can carry half of a surrogate pair and NUL, which a database cannot."""
    return text.encode(errors="replace").decode().replace("\0", " ")
