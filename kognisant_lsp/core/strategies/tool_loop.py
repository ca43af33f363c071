"""The step loop: ask the model, run the tools that it calls, and go on until it calls none."""

import asyncio
import re
from collections import deque
from collections.abc import Sequence

from kognisant_lsp.core.base.errors import Outgrown, TurnFailure
from kognisant_lsp.core.base.events import TextEvent
from kognisant_lsp.core.base.messages import Message, Reply, ToolCall
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.instruction_comment import without_comment
from kognisant_lsp.core.tools.edit_file import EditFile
from kognisant_lsp.core.turn.assembly import next_reply
from kognisant_lsp.core.turn.attaching import with_attachments_gathered
from kognisant_lsp.core.turn.checks import CheckResult
from kognisant_lsp.core.turn.reply_display import asks_for_tools
from kognisant_lsp.core.turn.sampling import checked_with_corrections, drafted_texts
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.tool_calls import run_calls
from kognisant_lsp.core.turn.turn_context import Outcome, TurnContext, intent_of
from kognisant_lsp.core.turn.user_messages import open_exchange, plan_steps, say_with_attachments

_LOOP_ROUNDS = 4
_CALLS_THAT_LED_NOWHERE = _MISSED_EDITS = 3
_SAYS_YES = re.compile(r"\W*yes\b", re.IGNORECASE)
_OPENING_NO = re.compile(r"^\W*no\b[\s.,:;*—-]*", re.IGNORECASE)


async def run(turn: TurnContext, *, may_give_up: bool) -> Outcome | None:
    """Step to an answer, and send a failed check back. With `may_give_up`, it declines if the edits keep missing."""
    follows_another = len(turn.activity.strategies) > 1
    await open_exchange(turn)
    await plan_steps(turn, Classification.COMPLEX if follows_another else turn.intent.classification)
    if (answer := await _step_to_an_answer(turn, may_give_up=may_give_up)) is None:
        turn.events.progress("The edits keep missing, so whole functions are asked for instead")
        return None
    await remove_instruction_comment(turn)  # Before the check, which holds for one text only.

    async def correct(result: CheckResult | None) -> None:
        nonlocal answer
        if result and not result.check.passed:
            turn.conversation.say(Message("user", result.for_model), internal=True)
            answer = await _step_to_an_answer(turn)

    result = await checked_with_corrections(turn, correct)
    turn.inbox.close()
    return Outcome(answer or "", result)


def keeps_missing(turn: TurnContext) -> bool:
    edits = [succeeded for name, succeeded in turn.activity.tool_uses if name == EditFile.tool_name]
    return len(edits) >= _MISSED_EDITS and not any(edits) and not turn.activity.denials and not turn.draft.files


async def remove_instruction_comment(turn: TurnSetup) -> None:
    """Take the `kognisant:` comment out. A turn that changed nothing leaves it, so that the user can ask again."""
    focus, comment = turn.request.focus, turn.request.instruction_line
    if turn.draft.files and focus and comment and (lines := await asyncio.to_thread(turn.draft.read, focus.path)):
        await asyncio.to_thread(turn.draft.revise, focus.path, lines, without_comment(lines, comment)[0])


async def _step_to_an_answer(turn: TurnContext, *, may_give_up: bool = False) -> str | None:
    conversation = turn.conversation
    rounds: deque[object] = deque(maxlen=_LOOP_ROUNDS)
    was_nudged = False
    while True:
        await _take_joining_messages(turn)
        reply = await _step(turn)
        message = reply.message
        if conversation.level is not Classification.COMPLEX and asks_for_tools(reply):
            await plan_steps(turn, Classification.COMPLEX)
            continue
        turn.steps.take()
        if message.calls:
            conversation.say(message)
            await _stop_if_looping(turn, rounds, message.calls, await run_calls(turn, message.calls))
            if may_give_up and len(conversation.current) == 1 and keeps_missing(turn):
                return None
        elif message.content.strip():
            conversation.say(message)
            if reply.cut_off:
                turn.events.notice(
                    "warning", "The answer was cut off: it hit the token limit, or only repeated itself."
                )
            if not turn.inbox.next():
                return message.content.lstrip("\r\n")
        elif turn.activity.tool_uses and not was_nudged:
            was_nudged = True
            conversation.say(Message("user", prompts.NUDGE), internal=True)
        else:
            return _end_without_answer(turn, reply)


async def _take_joining_messages(turn: TurnContext) -> None:
    while request := turn.inbox.next():
        intent = intent_of(request, turn.conversation.last_answer, turn.model)
        await say_with_attachments(turn, await with_attachments_gathered(turn, request))
        turn.inbox.unread.pop(0)
        if turn.conversation.level is not Classification.COMPLEX:
            await plan_steps(turn, intent.classification)


async def _step(turn: TurnContext) -> Reply:
    """Give the next reply, once the model has been asked, at each `max_steps`, whether work remains."""
    settings, steps = turn.settings, turn.steps.used
    turn.steps.require_one()
    if steps >= settings.max_steps and not settings.step_check:
        raise TurnFailure(turn.steps.limit_sentence)
    if not steps or steps % settings.max_steps:
        return await next_reply(turn)
    turn.conversation.say(Message("user", prompts.STEP_CHECK), internal=True)
    reply = await next_reply(turn, hidden=True)
    if reply.message.calls:
        return reply
    if _SAYS_YES.match(reply.message.content):
        turn.conversation.say(reply.message, internal=True)
        turn.conversation.say(Message("user", prompts.GO_ON), internal=True)
        return await next_reply(turn)
    answer = _OPENING_NO.sub("", reply.message.content) or "No work remains."
    turn.events.emit(TextEvent(delta=answer))
    return Reply(Message("assistant", answer))


async def _stop_if_looping(
    turn: TurnContext, rounds: deque[object], calls: Sequence[ToolCall], results: list[str]
) -> None:
    drafted = await drafted_texts(turn.draft)
    rounds.append(([(call.name, call.arguments) for call in calls], results, drafted, list(turn.conversation.current)))
    if len(rounds) == _LOOP_ROUNDS and rounds[0] == rounds[2] and rounds[1] == rounds[3]:
        raise TurnFailure(
            f"{turn.model.name} is stuck in a loop, repeating the same calls with nothing changing; "
            "say more exactly what you want, or switch model."
        )


def _end_without_answer(turn: TurnContext, reply: Reply) -> str:
    if turn.draft.files and not reply.cut_off:
        turn.conversation.say(reply.message, internal=True)
        return ""
    why = "hit the token limit before it answered" if reply.cut_off else "gave an empty reply"
    is_lost = not turn.draft.files and len(turn.activity.tool_uses) >= _CALLS_THAT_LED_NOWHERE
    raise (Outgrown if is_lost else TurnFailure)(f"{turn.model.name} {why}; /retry asks again, and /model switches.")
