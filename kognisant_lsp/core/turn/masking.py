"""A turn's side of the gate for secrets: whom its requests are for, and what becomes of the masks in a reply."""

import asyncio
import contextlib
from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.messages import Reply, ToolCall
from kognisant_lsp.core.permissions.actions import SendSecretsFile
from kognisant_lsp.core.permissions.secret_masks import MASK_START, refuse_new_masks
from kognisant_lsp.core.permissions.secrets_gate import Recipient
from kognisant_lsp.core.tools.edit_file import EditFile
from kognisant_lsp.core.tools.write_file import WriteFile
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.workspace.secret_files import is_secret


def recipient_of(turn: TurnContext) -> Recipient:
    return turn.session.id, turn.model.base_url, turn.model.name


async def may_read(turn: TurnContext, path: Path) -> bool:
    """Whether the turn's model may have this file. A yes is for that model alone, and a no lasts the whole turn."""
    gate, model = turn.services.gate, turn.model
    await asyncio.to_thread(gate.refresh)
    if not is_secret(path):
        return True
    action = SendSecretsFile(turn.services.folders.name(path), model.name, model.base_url)
    if path in turn.activity.denied_reads or not await turn.approvals.allows(action):
        turn.activity.denied_reads.add(path)
        return False
    await asyncio.to_thread(lambda: gate.allow(recipient_of(turn), known_text(turn, path)))
    return True


def known_text(turn: TurnContext, path: Path) -> str:
    """The file as the draft has it, and then as the user does. It blocks on the disk."""
    versions = []
    for layer in (turn.draft, turn.services.buffers):
        with contextlib.suppress(Refusal):
            versions.append("".join(layer.read(path) or ()))
    return "\n".join(dict.fromkeys(versions))


def with_values_of(turn: TurnContext, path: Path, text: str) -> str:
    """`text` with the secrets back that this file holds, or that the user has just typed. It blocks on the disk."""
    if MASK_START not in text:
        return text
    masks = turn.services.gate.masks
    typed = masks.values_behind(turn.request.message) if turn.is_users_own else []
    return masks.unmasked(text, [known_text(turn, path), *typed])


def fit_for_file(turn: TurnContext, path: Path, text: str) -> str:
    """As `with_values_of`, or a `Refusal` if a mask would be left."""
    if MASK_START in (text := with_values_of(turn, path, text)):
        refuse_new_masks(text, known_text(turn, path))
    return text


def has_masked_calls(reply: Reply) -> bool:
    return any(MASK_START in str(call.arguments) for call in reply.message.calls)


def with_calls_unmasked(turn: TurnContext, reply: Reply) -> Reply:
    """An edit gets its own file's secrets back. Any other call with a mask is refused. It blocks on the disk."""
    calls = tuple(_unmasked_call(turn, call) for call in reply.message.calls)
    return replace(reply, message=replace(reply.message, calls=calls))


def _unmasked_call(turn: TurnContext, call: ToolCall) -> ToolCall:
    arguments = dict(call.arguments)
    if MASK_START not in str(arguments):
        return call
    try:
        file_name = arguments.get("path")
        if call.name in (EditFile.tool_name, WriteFile.tool_name) and isinstance(file_name, str):
            refuse_new_masks(file_name, "")
            path = turn.services.folders.resolve(file_name)
            arguments |= {
                name: fit_for_file(turn, path, text) for name, text in arguments.items() if isinstance(text, str)
            }
        else:
            refuse_new_masks(str(arguments), "")
    except Refusal as refusal:
        return replace(call, arguments={}, fault=str(refusal))
    return replace(call, arguments=arguments)
