"""A turn's side of the gate for secrets: whom its requests are for, and what becomes of the masks in a reply."""

import contextlib
from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.messages import Reply, ToolCall
from kognisant_lsp.core.permissions.secret_masks import MASK_START, refuse_new_masks
from kognisant_lsp.core.permissions.secrets_gate import Recipient
from kognisant_lsp.core.tools.edit_file import EditFile
from kognisant_lsp.core.tools.write_file import WriteFile
from kognisant_lsp.core.turn.turn_context import Turn


def recipient_of(turn: Turn) -> Recipient:
    return turn.session.id, turn.model.base_url, turn.model.name


def known_text(turn: Turn, path: Path) -> str:
    """The file as the draft has it, and then as the user does. It blocks on the disk."""
    versions = []
    for layer in (turn.fork, turn.services.buffers):
        with contextlib.suppress(Refusal):
            versions.append("".join(layer.read(path) or ()))
    return "\n".join(dict.fromkeys(versions))


def with_values_of(turn: Turn, path: Path, text: str) -> str:
    """`text` with the secrets back that this file holds, or that the user has just typed. It blocks on the disk."""
    if MASK_START not in text:
        return text
    masks = turn.services.gate.masks
    is_users_message = turn.worker_id is None and turn.request.background is None
    typed = masks.values_behind(turn.request.message) if is_users_message else []
    return masks.unmasked(text, [known_text(turn, path), *typed])


def fit_for_file(turn: Turn, path: Path, text: str) -> str:
    """As `with_values_of`, or a `Refusal` if a mask would be left."""
    if MASK_START in (text := with_values_of(turn, path, text)):
        refuse_new_masks(text, known_text(turn, path))
    return text


def has_masked_calls(reply: Reply) -> bool:
    return any(MASK_START in str(call.arguments) for call in reply.message.calls)


def with_calls_unmasked(turn: Turn, reply: Reply) -> Reply:
    """An edit gets its own file's secrets back. Any other call with a mask is refused. It blocks on the disk."""
    calls = tuple(_unmasked_call(turn, call) for call in reply.message.calls)
    return replace(reply, message=replace(reply.message, calls=calls))


def _unmasked_call(turn: Turn, call: ToolCall) -> ToolCall:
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
