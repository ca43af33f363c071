"""A rewrite: one request with no tools gives a block's new text, and the runtime works out the hunks."""

import asyncio
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

from kognisant_lsp.core.base.errors import Refusal, TurnFailure
from kognisant_lsp.core.base.messages import ChatRequest, Message
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.attachments import close_stopped_attempt, may_read
from kognisant_lsp.core.context.budget import Budget, message_tokens, tokens_in
from kognisant_lsp.core.context.masking import fit_for_file, with_values_of
from kognisant_lsp.core.strategies.rewrite_target import RewriteTarget, find_target
from kognisant_lsp.core.text.afterword import talks_after_rewriting
from kognisant_lsp.core.text.lines import clipped, content
from kognisant_lsp.core.text.passage import CURSOR, NoCode, Passage
from kognisant_lsp.core.text.reply_code import fenced
from kognisant_lsp.core.tools.tool import draftable
from kognisant_lsp.core.turn.requests import ask_model, asks_for_tools, silence_seconds
from kognisant_lsp.core.turn.tool_calls import take_if_allowed
from kognisant_lsp.core.turn.turn_context import Turn

_LINES_ABOVE_CURSOR, _LINES_BELOW_CURSOR = 30, 10
_MOST_EARLIER_CHARACTERS = 1200
_MOST_REWRITTEN_TOKENS = 5000
_SPARE_REPLY_TOKENS = 700
_TEMPERATURES = (0.1, 0.7)
"""For the first request, and for the one that follows an unusable reply."""


@dataclass(frozen=True)
class Rewrite:
    target: RewriteTarget
    messages: tuple[Message, Message]


async def prepare_rewrite(turn: Turn, *, is_last_resort: bool = False) -> Rewrite | None:
    """None if there is no clear target, or if it is too long to be sent and come back whole."""
    target = await asyncio.to_thread(find_target, turn)
    if target is None:
        return None
    code_tokens = tokens_in(target.passage.code)
    if code_tokens > min(_MOST_REWRITTEN_TOKENS, turn.model.window / 3):
        return None
    if not await may_read(turn, target.path):
        raise Refusal(f"{target.passage.name} was not sent to the model.")
    focus = turn.request.focus
    if not is_last_resort and focus and target.path != focus.path:
        return None
    if target.about and focus and not await may_read(turn, focus.path):
        raise Refusal(f"{target.about.name} was not sent to the model.")
    system = prompts.REWRITE if target.passage.code else prompts.INSERT if target.passage.lines else prompts.CREATE
    if turn.request.style != "rewrite" and not is_last_resort:
        system += prompts.MAY_ASK_FOR_TOOLS
    earlier = "" if is_last_resort else _earlier(turn)
    code = [_shown(target.passage), f"The selected code, in {_shown(target.about)}" if target.about else ""]
    user = "\n\n".join(filter(None, [earlier, *code, _pointer(target), turn.request.message]))
    return Rewrite(target, (Message("system", system), Message("user", user)))


async def run_rewrite(turn: Turn, rewrite: Rewrite, temperatures: Sequence[float] = _TEMPERATURES) -> str | None:
    """Gives the model's reply, or None if it asked for tools."""
    messages = list(rewrite.messages)
    for temperature in temperatures:
        reply = await ask_model(turn, request_for_code(turn, messages, rewrite.target.passage.code, temperature))
        if asks_for_tools(reply):
            return None
        if reply.cut_off:
            raise TurnFailure(f"The reply of {turn.model.name} was cut off, so nothing is proposed; select less code.")
        try:
            text = await asyncio.to_thread(_file_with, turn, rewrite.target, reply.message.content)
        except NoCode:
            if not reply.message.content.strip():
                raise TurnFailure(f"{turn.model.name} gave an empty reply; try again, or switch model.") from None
        except Refusal as refusal:
            fault = str(refusal)
            turn.services.reporter.log(fault, reply.message.content)
            messages += [reply.message, Message("user", prompts.REWRITE_AGAIN.format(fault=fault))]
            continue
        else:
            await _draft(turn, rewrite.target, text)
        return reply.message.content
    raise TurnFailure(f"{turn.model.name} gave no usable code, so nothing is proposed: {fault}")


def record_rewrite(turn: Turn, rewrite: Rewrite, reply: str) -> None:
    """So that a later message in this session can refer to it."""
    if not turn.current:
        close_stopped_attempt(turn)
    is_first = not turn.current
    user = Message("user", f"{_shown(rewrite.target.passage)}\n\n{turn.request.message}" if is_first else prompts.GO_ON)
    turn.say(user, typed=turn.request.message if is_first else None, internal=not is_first)
    turn.say(Message("assistant", reply))


def _file_with(turn: Turn, target: RewriteTarget, reply: str) -> str:
    """The secrets go back in first, so that the reply's unchanged lines are known as such."""
    return fit_for_file(turn, target.path, target.file_with(with_values_of(turn, target.path, reply)))


async def _draft(turn: Turn, target: RewriteTarget, text: str) -> None:
    if text == "".join(target.passage.lines):
        return
    work = turn.fork.fork()
    await asyncio.to_thread(work.revise, target.path, target.seen, draftable(text))
    await take_if_allowed(turn, work, f"Edit {target.passage.name}")


def request_for_code(
    turn: Turn, messages: Sequence[Message], code: str, temperature: float, spare_tokens: int | None = None
) -> ChatRequest:
    """A request with no tools, whose reply is a new version of `code`."""
    skip_reasoning = not turn.settings.rewrite_reasoning
    most = Budget(turn.model.window).reply(message_tokens(messages))
    if (
        skip_reasoning
        and turn.model.is_local
        and not turn.self_model.capabilities(turn.model.name).get("always_reasons")
    ):
        # A small model that runs on would otherwise hold the user for minutes.
        most = min(most, tokens_in(code) + (spare_tokens or 2 * tokens_in(code) + _SPARE_REPLY_TOKENS))
    return ChatRequest(
        messages=list(messages),
        max_tokens=most,
        silence_seconds=silence_seconds(turn),
        skip_reasoning=skip_reasoning,
        temperature=temperature if turn.model.is_local else None,
        priority=turn.priority,
        is_afterword=partial(talks_after_rewriting, code) if turn.model.is_local else None,
    )


def _shown(passage: Passage) -> str:
    if not passage.lines:
        return f"{passage.name} is empty."
    at = passage.span.start
    around = [
        *passage.lines[max(0, at - _LINES_ABOVE_CURSOR) : at],
        CURSOR,
        *passage.lines[at : at + _LINES_BELOW_CURSOR],
    ]
    code = passage.code or "\n".join(clipped(content(line), 200) for line in around)
    return f"{passage.name}:\n" + fenced(code, PurePath(passage.name).suffix.lstrip("."))


def _pointer(target: RewriteTarget) -> str:
    return "The selected part:\n" + fenced(textwrap.dedent(target.pointed_at)) if target.pointed_at else ""


def _earlier(turn: Turn) -> str:
    """The last answer, unless it was a rewrite, whose result is in the code already. "Do that" needs it."""
    messages = turn.session.messages
    if not messages or messages[-1].role != "assistant" or turn.review.draft.files:
        return ""
    return "You said before:\n" + clipped(messages[-1].content, _MOST_EARLIER_CHARACTERS)
