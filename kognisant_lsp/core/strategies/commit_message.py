"""Having the model write a commit message for the user's changes."""

import asyncio

from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.base.wording import counted, listed, paragraphs
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.instructions import project_instructions
from kognisant_lsp.core.strategies.respondent import Respondent
from kognisant_lsp.core.text.fences import outermost
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.turn_context import Outcome
from kognisant_lsp.core.workspace.git import ask_git
from kognisant_lsp.core.workspace.uncommitted import uncommitted

_MOST_NAMED, _FEWEST_CHARACTERS_OF_A_FILE, _MOST_LOCAL_REPLY_TOKENS = 30, 400, 160


async def commit_message(turn: TurnSetup, respondent: Respondent) -> Outcome:
    messages, count = await asyncio.to_thread(_request, turn, respondent)
    turn.events.plan(Classification.CONTEXT, f"a commit message for {counted(count, 'changed file')}")
    reply = await respondent.ask(messages, _MOST_LOCAL_REPLY_TOKENS)
    lines = reply.message.content.strip().splitlines()
    if block := outermost(lines) if lines and lines[0].startswith("```") else None:
        lines = lines[block[1].start : block[1].stop]
    text = "\n".join(lines[:1] if reply.cut_off else lines).strip()
    turn.events.answer(text)
    return Outcome(text)


def _request(turn: TurnSetup, respondent: Respondent) -> tuple[list[Message], int]:
    services, room = turn.services, 2 * respondent.budget.result_characters
    changes = uncommitted(services.buffers, services.folders, prefers_staged=True)
    shown = changes.files[: max(1, room // _FEWEST_CHARACTERS_OF_A_FILE)]
    patches = "".join(clipped(file.patch, room // len(shown)).rstrip("\n") + "\n" for file in shown)
    others = [*(file.name for file in changes.files[len(shown) :]), *changes.left_out]
    # A small model might copy an earlier subject instead of its manner.
    subjects = None if respondent.profile == "small" else _recent_subjects(turn)
    user = [
        f"Follow the manner of the project's last subjects:\n{fenced(subjects)}" if subjects else "",
        fenced(patches.rstrip("\n"), "diff"),
        f"Also changed: {listed(others, _MOST_NAMED)}." if others else "",
        turn.request.message,
    ]
    system = [prompts.COMMIT_MESSAGE, project_instructions(services, respondent.budget.window, [])]
    messages = [Message("system", paragraphs(*system)), Message("user", paragraphs(*user))]
    return messages, len(shown) + len(others)


def _recent_subjects(turn: TurnSetup) -> str:
    listing = ("rev-list", "--max-count=8", "--no-merges", "--no-commit-header", "--format=%s", "HEAD")
    return (ask_git(turn.services.folders.first, *listing) or "").strip()
