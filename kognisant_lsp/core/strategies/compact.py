"""Having the model summarise the conversation, which then starts anew from that summary."""

from dataclasses import replace

from kognisant_lsp.core.base.errors import TurnFailure
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.budget import message_tokens
from kognisant_lsp.core.turn.assembly import next_reply
from kognisant_lsp.core.turn.summarising import as_summary
from kognisant_lsp.core.turn.turn_context import Outcome, TurnContext
from kognisant_lsp.core.turn.user_messages import plan_steps


async def compact(turn: TurnContext) -> Outcome:
    conversation, asking = turn.conversation, Message("user", prompts.SUMMARISE)
    before = message_tokens(conversation.messages)
    twin = replace(conversation, messages=list(conversation.messages), seen={}, unsaved=[], current=[asking])
    twin.close_stopped_attempt()
    twin.say(asking)
    await plan_steps(aside := replace(turn, conversation=twin), twin.level)
    reply = await next_reply(aside, hidden=True)
    summary = reply.message.content.strip()
    if not summary or reply.cut_off or reply.message.calls:
        raise TurnFailure(f"{turn.model.name} gave no usable summary, so the conversation is as it was.")
    conversation.start_from(as_summary(summary))
    return Outcome(f"Compacted from ~{before:,} to ~{message_tokens(conversation.messages):,} tokens:\n\n{summary}")
