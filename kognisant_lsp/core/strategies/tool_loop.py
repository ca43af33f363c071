"""The step loop: ask the model, run the tools that it calls, and go on until it calls none."""

import re
from collections import deque
from collections.abc import Callable, Sequence

from kognisant_lsp.core.base.errors import Outgrown, TurnFailure
from kognisant_lsp.core.base.events import TextEvent
from kognisant_lsp.core.base.messages import Message, Reply, ToolCall
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.strategies.plan import classify_request, open_conversation, plan_steps
from kognisant_lsp.core.turn.assembly import next_reply
from kognisant_lsp.core.turn.classify import Classification
from kognisant_lsp.core.turn.requests import asks_for_tools
from kognisant_lsp.core.turn.tool_calls import run_calls
from kognisant_lsp.core.turn.turn_context import Turn

_LOOP_ROUNDS = 4
_CALLS_THAT_LED_NOWHERE = 3
_SAYS_YES = re.compile(r"\W*yes\b", re.IGNORECASE)
_OPENING_NO = re.compile(r"^\W*no\b[\s.,:;*—-]*", re.IGNORECASE)


async def run_steps(turn: Turn, gives_up: Callable[[Turn], bool] | None = None) -> str:
    """Gives the last step's answer, or none if the caller `gives_up` after a round of calls."""
    rounds: deque[object] = deque(maxlen=_LOOP_ROUNDS)
    was_nudged = False
    steps = 0
    while True:
        await _take_joining_messages(turn)
        reply = await _step(turn, steps)
        message = reply.message
        if turn.conversation.level is not Classification.COMPLEX and asks_for_tools(reply):
            turn.classification = Classification.COMPLEX
            await plan_steps(turn)
            continue
        steps += 1
        if message.calls:
            turn.say(message)
            _stop_if_looping(turn, rounds, message.calls, await run_calls(turn, message.calls))
            if gives_up and gives_up(turn):
                return ""
        elif message.content.strip():
            turn.say(message)
            if reply.cut_off:
                turn.notice("warning", "The answer was cut off: it hit the token limit, or only repeated itself.")
            if not turn.inbox:
                return message.content.lstrip("\r\n")
        elif turn.tally.tool_uses and not was_nudged:
            was_nudged = True
            turn.say(Message("user", prompts.NUDGE), internal=True)
        else:
            return _end_without_answer(turn, reply)


async def _take_joining_messages(turn: Turn) -> None:
    while turn.inbox:
        request = turn.inbox[0]
        await open_conversation(turn, request)
        del turn.inbox[0]
        if turn.conversation.level is not Classification.COMPLEX:
            classify_request(turn, request)
            await plan_steps(turn)


async def _step(turn: Turn, steps: int) -> Reply:
    """The next reply, once the model has been asked, at each `max_steps`, whether work remains."""
    settings = turn.settings
    if steps >= settings.max_steps_hard or (steps >= settings.max_steps and not settings.step_check):
        failure = Outgrown if steps >= settings.max_steps_hard else TurnFailure
        raise failure(
            f"The turn reached its limit of {steps} steps; /retry goes on, and /keep proposes the edits so far."
        )
    if not steps or steps % settings.max_steps:
        return await next_reply(turn)
    turn.say(Message("user", prompts.STEP_CHECK), internal=True)
    reply = await next_reply(turn, hidden=True)
    if reply.message.calls:
        return reply
    if _SAYS_YES.match(reply.message.content):
        turn.say(reply.message, internal=True)
        turn.say(Message("user", prompts.GO_ON), internal=True)
        return await next_reply(turn)
    answer = _OPENING_NO.sub("", reply.message.content) or "No work remains."
    turn.emit(TextEvent(delta=answer))
    return Reply(Message("assistant", answer))


def _stop_if_looping(turn: Turn, rounds: deque[object], calls: Sequence[ToolCall], results: list[str]) -> None:
    drafted = [(change.path, change.to, change.text) for change in turn.fork.changes()]
    rounds.append(([(call.name, call.arguments) for call in calls], results, drafted, list(turn.current)))
    if len(rounds) == _LOOP_ROUNDS and rounds[0] == rounds[2] and rounds[1] == rounds[3]:
        raise TurnFailure(
            f"{turn.model.name} is stuck in a loop, repeating the same calls with nothing changing; "
            "say more exactly what you want, or switch model."
        )


def _end_without_answer(turn: Turn, reply: Reply) -> str:
    if turn.fork.files and not reply.cut_off:
        turn.say(reply.message, internal=True)
        return ""
    why = "hit the token limit before it answered" if reply.cut_off else "gave an empty reply"
    is_lost = not turn.fork.files and len(turn.tally.tool_uses) >= _CALLS_THAT_LED_NOWHERE
    raise (Outgrown if is_lost else TurnFailure)(f"{turn.model.name} {why}; /retry asks again, and /model switches.")
