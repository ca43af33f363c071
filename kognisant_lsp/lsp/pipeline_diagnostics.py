"""The compile error of each open `.sov` file, as a diagnostic, once the typing pauses."""

import asyncio
import contextlib
import contextvars
from pathlib import Path

from lsprotocol import types

from kognisant_lsp.core.facade.editor_text import Buffer, Buffers
from kognisant_lsp.core.facade.pipelines import compile_fault, holds_pipelines
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.documents import Documents

_TYPING_PAUSE_SECONDS = 0.3


class PipelineDiagnostics:
    def __init__(self, connection: Connection, documents: Documents, buffers: Buffers) -> None:
        self._connection = connection
        self._documents = documents
        self._buffers = buffers
        self._checking: dict[Path, asyncio.Task[None]] = {}
        self._published: dict[Path, str] = {}

    def start(self) -> None:
        self._buffers.watchers.append(self._on_change)
        for path in self._buffers.paths():
            self._on_change(path)

    def close(self) -> None:
        with contextlib.suppress(ValueError):  # It may not have started, or may be closed already.
            self._buffers.watchers.remove(self._on_change)
        for task in self._checking.values():
            task.cancel()

    def _on_change(self, path: Path) -> None:
        if holds_pipelines(path) and path not in self._checking:
            self._checking[path] = asyncio.create_task(self._check(path), context=contextvars.Context())

    async def _check(self, path: Path) -> None:
        try:
            while buffer := self._buffers.get(path):
                await asyncio.sleep(_TYPING_PAUSE_SECONDS)
                if buffer is self._buffers.get(path):
                    diagnostics = await asyncio.to_thread(self._diagnose, buffer, path.name)
                    if buffer is self._buffers.get(path):
                        self._published[path] = buffer.uri
                        self._publish(buffer.uri, diagnostics, buffer.version)
                        return
            if uri := self._published.pop(path, None):
                self._publish(uri, [], None)
        finally:
            del self._checking[path]

    def _diagnose(self, buffer: Buffer, name: str) -> list[types.Diagnostic]:
        if (fault := compile_fault("".join(buffer.lines), name)) is None:
            return []
        span = self._documents.word_at(buffer.lines, fault.line, fault.column)
        return [types.Diagnostic(span, fault.message, types.DiagnosticSeverity.Error, source="kognisant")]

    def _publish(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None) -> None:
        params = types.PublishDiagnosticsParams(uri=uri, diagnostics=diagnostics, version=version)
        self._connection.tell(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
