"""The swarm's requests that use no tools: the planner's, the reviewer's and a spec's."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.messages import Message, Reply
from kognisant_lsp.core.base.wording import listed_so_far, one_line, paragraphs, without_middle
from kognisant_lsp.core.context.budget import BYTES_PER_TOKEN, message_tokens
from kognisant_lsp.core.context.instructions import project_instructions
from kognisant_lsp.core.context.intent import points_back
from kognisant_lsp.core.context.mentions import mentioned_files
from kognisant_lsp.core.session.conversation import STOPPED, Conversation
from kognisant_lsp.core.storage.drafts import Task
from kognisant_lsp.core.strategies.swarm import prompts
from kognisant_lsp.core.strategies.swarm.plans import PLAN_SCHEMA, VERDICT_SCHEMA, BadPlan, object_with, tasks_in
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.tool import schema_of
from kognisant_lsp.core.turn.requests import ask_aside
from kognisant_lsp.core.turn.tool_calls import run_calls
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.turn.user_messages import attachments_of
from kognisant_lsp.core.workspace.describe import patch_of
from kognisant_lsp.core.workspace.hidden_files import hidden_by
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.visible_files import list_entries

_MOST_FILES_LISTED = 80
_MOST_EARLIER_CHARACTERS = 1500
_LOCAL_TEMPERATURE = 0.1
_MOST_READING_STEPS = 12


def share(turn: TurnContext, fraction: float) -> int:
    """A fraction of a request's room, in characters."""
    return int(turn.budget.request * fraction * BYTES_PER_TOKEN)


async def ask_unseen(turn: TurnContext, messages: Sequence[Message], schema: dict[str, Any] | None = None) -> Reply:
    return await ask_aside(turn, messages, _LOCAL_TEMPERATURE, hidden=True, answer_schema=schema)


async def ask_after_reading(turn: TurnContext, messages: list[Message], schema: dict[str, Any] | None = None) -> Reply:
    """As `ask_unseen`, but a strong model may first look at the code. What it read is added to `messages`."""
    if not turn.has_full_profile:
        return await ask_unseen(turn, messages, schema)
    tools = [tool for tool in turn.tools if tool.only_looks]
    schemas = [schema_of(tool, is_full_profile=True) for tool in tools]
    aside = replace(turn, conversation=Conversation(messages=messages))
    for _ in range(_MOST_READING_STEPS):
        reply = await ask_aside(turn, messages, _LOCAL_TEMPERATURE, hidden=True, tools=schemas)
        if not reply.message.calls:
            return reply
        messages.append(reply.message)
        await run_calls(aside, reply.message.calls, tools)
        if message_tokens(messages) > turn.budget.request / 2:
            break
    messages.append(Message("user", prompts.ANSWER_NOW))
    return await ask_aside(turn, messages, _LOCAL_TEMPERATURE, hidden=True, tools=schemas)


async def opening_messages(turn: TurnContext, prompt: str, job: str) -> tuple[Message, str]:
    """Give a planner's system message, and what precedes its job: the files, and the code that the job names."""
    if turn.model.profile == "small":  # It takes whatever else it is shown for more work to do.
        return Message("system", prompt), await _file_list(turn)
    instructions = await asyncio.to_thread(project_instructions, turn.services, turn.model.window)
    system = [prompt, prompts.MAY_READ if turn.has_full_profile else "", instructions]
    mentions = await asyncio.to_thread(mentioned_files, job, turn.draft, turn.services.folders)
    shown = [each for each in mentions if not hidden_by(turn.services.folders, each.path) and not is_secret(each.path)]
    attachments = replace(attachments_of(turn), conversation=Conversation(), room=share(turn, 0.25))
    sections = [await _file_list(turn), *await attachments.texts(None, shown), _conversation_so_far(turn)]
    return Message("system", paragraphs(*system)), paragraphs(*sections)


def _said_in_earlier_turns(conversation: Conversation) -> list[Message]:
    earlier = takewhile(lambda message: message not in conversation.current, conversation.messages)
    return [each for each in earlier if each.role != "tool" and each.content.strip() not in ("", STOPPED)]


def _conversation_so_far(turn: TurnContext) -> str:
    """Give the end of what the user and the model have said, without the tools' calls and results."""
    rows = [
        f"{each.role.capitalize()}: "
        + without_middle(each.content.strip(), _MOST_EARLIER_CHARACTERS, _MOST_EARLIER_CHARACTERS)
        for each in _said_in_earlier_turns(turn.conversation)
    ]
    while sum(map(len, rows)) > share(turn, 0.2):
        del rows[0]
    return prompts.CONVERSATION.format(rows="\n".join(rows)) if rows else ""


async def _file_list(turn: TurnContext) -> str:
    root = turn.services.folders.first
    names, is_whole = await asyncio.to_thread(list_entries, turn.draft, root, root, _MOST_FILES_LISTED)
    listed = listed_so_far([name for name in names if not name.startswith(".")], is_whole=is_whole)
    return clipped(f"Files: {listed or 'none'}", share(turn, 0.15))


def job_in_context(turn: TurnContext) -> str:
    """The message, with what "this" and "that" in it may point at."""
    focus, joined = turn.request.focus, [line.typed for line in turn.conversation.unsaved if line.typed]
    lines = list(dict.fromkeys([turn.request.message, *joined]))
    lines[0] = turn.request.with_attachments
    answers = [each.content for each in _said_in_earlier_turns(turn.conversation) if each.role == "assistant"]
    # Only where it may be meant: a small planner takes it for more work to do.
    if answers and points_back(turn.request.message):
        lines.append(f"(You said before: {clipped(answers[-1], _MOST_EARLIER_CHARACTERS)})")
    if focus:
        where = f", lines {focus.span.start + 1}-{focus.span.stop}" if focus.span else ""
        lines.append(f"(The user is in {turn.services.folders.name(focus.path)}{where}.)")
    return "\n".join(lines)


async def ask_planner(turn: TurnContext, job: str) -> list[Task]:
    """The tasks into which the planner splits the job. Raises `BadPlan`."""
    turn.events.progress("Planning the tasks")
    begun = ", ".join(sorted(map(turn.services.folders.name, turn.draft.own_paths())))
    system, opening = await opening_messages(
        turn, prompts.PLAN_BY_FILE if turn.model.profile == "small" else prompts.PLAN, job
    )
    sections = [opening, f"Job: {job}", prompts.BEGUN.format(names=begun) if begun else ""]
    messages = [system, Message("user", paragraphs(*sections))]
    answer = (await ask_after_reading(turn, messages, PLAN_SCHEMA)).message.content
    try:
        return tasks_in(object_with("tasks", answer).get("tasks"))
    except BadPlan as fault:
        turn.services.reporter.log(f"The plan is not used: {fault}.", answer)
        raise


async def ask_reviewer(turn: TurnContext, job: str, findings: str, earlier: Sequence[Task]) -> list[Task]:
    """The tasks that the reviewer asks for: none if it finds the job done. Raises `BadPlan`."""
    turn.events.progress("Reviewing the merged draft")
    diff = await asyncio.to_thread(_diff, turn, share(turn, 0.5))
    sections = [f"Job: {clipped(job, share(turn, 0.2))}", fenced(diff, "diff"), clipped(findings, share(turn, 0.2))]
    messages = [Message("system", prompts.REVIEW), Message("user", paragraphs(*sections))]
    answer = (await ask_unseen(turn, messages, VERDICT_SCHEMA)).message.content
    verdict = object_with("done", answer)
    try:
        return [] if verdict.get("done") is True else tasks_in(verdict.get("tasks"), {task.id for task in earlier})
    except BadPlan as fault:
        turn.services.reporter.log(f"The reviewer's answer is not used: {fault}.", answer)
        raise


def _diff(turn: TurnContext, room: int) -> str:
    """The draft's patches, in `room` characters.

    Short patches are whole and long ones share the rest: a file left out would look like a task not done.
    """
    folders = turn.services.folders
    patches = [
        f"{one_line(folders.name(change.path))} is changed too, and not shown.\n"
        if is_secret(change.path) or hidden_by(folders, change.path)
        else patch_of(change, folders)
        for change in turn.draft.changes()
    ]
    shown = []
    for index, patch in enumerate(sorted(patches, key=len)):
        shown.append(clipped(patch.rstrip("\n"), max(room // (len(patches) - index), 1)))
        room -= len(shown[-1])
    return "\n".join(shown) or "(nothing has changed)"
