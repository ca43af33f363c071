"""Commands on the user's uncommitted changes."""

import asyncio

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.lifecycle_events import ChangesReviewed
from kognisant_lsp.core.slash.command import SlashCall
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.workspace.uncommitted import uncommitted

_NOTHING = "There are no uncommitted changes that a model may read."


async def review(call: SlashCall) -> str | TurnSetup:
    if call.argument.lower() == "clear":
        call.services.reporter.publish(ChangesReviewed(()))
        return "The findings are cleared."
    if not await _has_changes(call):
        call.services.reporter.publish(ChangesReviewed(()))
        return _NOTHING
    message = f"Review my uncommitted changes. {call.argument}".strip()
    return await call.set_up(message=message, focus=None, style="answer", strategy="review_changes")


async def commit(call: SlashCall) -> TurnSetup:
    if not await _has_changes(call):
        raise UsageError(_NOTHING)
    message = f"Write the commit message for this change. {call.argument}".strip()
    return await call.set_up(message=message, focus=None, style="answer", strategy="commit_message")


async def _has_changes(call: SlashCall) -> bool:
    return bool((await asyncio.to_thread(uncommitted, call.services.buffers, call.services.folders)).files)
