"""Getting Eglot to report its typing before an edit.

It counts typing in a document's version only once it has sent it, which is when Emacs has been idle for half a second.
Until then a stale edit passes its check. No request makes it send, so the server gives it a change to report.
"""

import asyncio
from pathlib import Path

from lsprotocol import types

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.facade.editor_text import Buffer, Buffers
from kognisant_lsp.lsp.connection import Connection

_MOST_WAITING_SECONDS = 8.0


async def wait_for_unreported_typing(connection: Connection, buffers: Buffers, path: Path, buffer: Buffer) -> None:
    # The start of a buffer is the one place that typing cannot move.
    start = types.Position(0, 0)
    there_and_back = (
        types.TextEdit(types.Range(start, start), " "),
        types.TextEdit(types.Range(start, types.Position(0, 1)), ""),
    )
    document = types.OptionalVersionedTextDocumentIdentifier(uri=buffer.uri, version=None)
    edit = types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, [each]) for each in there_and_back])
    with buffers.watching(path) as texts:
        texts.get_nowait()  # The text as it is known already.
        reply = await connection.ask(types.WORKSPACE_APPLY_EDIT, types.ApplyWorkspaceEditParams(edit))
        if not reply.get("applied"):
            raise Refusal(f"The editor did not change {path.name}: accept it again.")
        try:
            await asyncio.wait_for(texts.get(), _MOST_WAITING_SECONDS)
        except TimeoutError as error:
            raise Refusal(f"Emacs has not said what {path.name} holds: stop typing, and accept it again.") from error
