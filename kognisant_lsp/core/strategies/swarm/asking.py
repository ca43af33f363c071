"""The swarm's requests that use no tools: the planner's, the reviewer's and a spec's."""

import asyncio
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from kognisant_lsp.core.base.messages import Message, Reply
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.context.budget import BYTES_PER_TOKEN
from kognisant_lsp.core.context.intent import points_back
from kognisant_lsp.core.session.conversation import STOPPED
from kognisant_lsp.core.storage.drafts import Task
from kognisant_lsp.core.strategies.swarm import prompts
from kognisant_lsp.core.strategies.swarm.plans import PLAN_SCHEMA, VERDICT_SCHEMA, BadPlan, object_with, tasks_in
from kognisant_lsp.core.text.fences import fenced
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.requests import ask_aside
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.workspace.describe import patch_of
from kognisant_lsp.core.workspace.hidden_files import hidden_by
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.visible_files import list_entries

_MOST_FILES_LISTED = 80
_MOST_EARLIER_CHARACTERS = 1500
_LOCAL_TEMPERATURE = 0.1


def share(turn: TurnContext, fraction: float) -> int:
    """A fraction of a request's room, in characters."""
    return int(turn.budget.request * fraction * BYTES_PER_TOKEN)


async def ask_unseen(turn: TurnContext, messages: Sequence[Message], schema: dict[str, Any] | None = None) -> Reply:
    return await ask_aside(turn, messages, _LOCAL_TEMPERATURE, hidden=True, answer_schema=schema)


async def file_list(turn: TurnContext) -> str:
    root = turn.services.folders.first
    names, is_whole = await asyncio.to_thread(list_entries, turn.draft, root, root, _MOST_FILES_LISTED)
    listed = [name for name in names if not name.startswith(".")] + ["…"] * (not is_whole)
    return clipped(f"Files: {', '.join(listed) or 'none'}", share(turn, 0.15))


def job_in_context(turn: TurnContext) -> str:
    """The message, with what "this" and "that" in it may point at."""
    focus, joined = turn.request.focus, [line.typed for line in turn.conversation.unsaved if line.typed]
    lines = list(dict.fromkeys([turn.request.message, *joined]))
    earlier = takewhile(lambda message: message not in turn.conversation.current, turn.conversation.messages)
    answers = [
        each.content for each in earlier if each.role == "assistant" and each.content.strip() not in ("", STOPPED)
    ]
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
    sections = [await file_list(turn), f"Job: {job}", prompts.BEGUN.format(names=begun) if begun else ""]
    messages = [Message("system", prompts.PLAN), Message("user", "\n\n".join(filter(None, sections)))]
    answer = (await ask_unseen(turn, messages, PLAN_SCHEMA)).message.content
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
    messages = [Message("system", prompts.REVIEW), Message("user", "\n\n".join(filter(None, sections)))]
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
