"""Our diagnostics, published once the typing pauses: an open `.sov` file's compile error, and a review's findings."""

import asyncio
import contextlib
import contextvars
from pathlib import Path

from lsprotocol import types

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.facade.pipelines import compile_fault, holds_pipelines
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.documents import Documents

_TYPING_PAUSE_SECONDS = 0.3


class Diagnostics:
    def __init__(self, connection: Connection, documents: Documents, runtime: Runtime) -> None:
        self._connection = connection
        self._documents = documents
        self._buffers, self._folders, self._findings = runtime.buffers, runtime.folders, runtime.findings
        self._outdated: set[Path] = set()
        self._checking: dict[Path, asyncio.Task[None]] = {}
        self._published: dict[Path, str] = {}

    def start(self) -> None:
        self._buffers.watchers.append(self._on_change)
        self._findings.watchers.append(self._on_change)
        for path in self._buffers.paths():
            self._on_change(path)

    def close(self) -> None:
        with contextlib.suppress(ValueError):  # It may not have started, or may be closed already.
            self._buffers.watchers.remove(self._on_change)
        for task in self._checking.values():
            task.cancel()

    def _on_change(self, path: Path) -> None:
        if holds_pipelines(path) or path in self._published or self._findings.has_any_in(path):
            self._outdated.add(path)
            if path not in self._checking:
                self._checking[path] = asyncio.create_task(self._check(path), context=contextvars.Context())

    async def _check(self, path: Path) -> None:
        try:
            while path in self._outdated:
                self._outdated.discard(path)
                await asyncio.sleep(_TYPING_PAUSE_SECONDS)
                if path not in self._outdated:
                    diagnostics = await asyncio.to_thread(self._diagnose, path)
            if buffer := self._buffers.get(path):
                self._published[path] = buffer.uri
            elif diagnostics:
                self._published.setdefault(path, self._folders.uri(path))
            if uri := self._published.get(path):
                self._publish(uri, diagnostics, buffer.version if buffer else None)
            if not (diagnostics or (buffer and holds_pipelines(path))):
                self._published.pop(path, None)
        finally:
            del self._checking[path]

    def _diagnose(self, path: Path) -> list[types.Diagnostic]:
        try:
            lines = self._buffers.read(path) or ()
        except Refusal:
            return []
        found = [
            (self._documents.code_of_line(lines, each.line), each.message, types.DiagnosticSeverity.Warning)
            for each in self._findings.standing_in(path, lines)
        ]
        if holds_pipelines(path) and self._buffers.get(path) and (fault := compile_fault("".join(lines), path.name)):
            span = self._documents.word_at(lines, fault.line, fault.column)
            found.append((span, fault.message, types.DiagnosticSeverity.Error))
        return [types.Diagnostic(*each, source="kognisant") for each in found]

    def _publish(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None) -> None:
        params = types.PublishDiagnosticsParams(uri=uri, diagnostics=diagnostics, version=version)
        self._connection.tell(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
