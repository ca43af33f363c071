"""Watching the editor's diagnostics after an accept, to offer the new errors for fixing."""

import asyncio
import contextlib
import contextvars
from collections import deque
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from kognisant_lsp.core.base.editor import Editor, Problem
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.events import Event, ProposalClosedEvent, ProposalEvent
from kognisant_lsp.core.base.operations import EditFile, Operation
from kognisant_lsp.core.session.new_errors import Baseline, request_to_fix, summary_of
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.folders import Folders

LOOK_EVERY_SECONDS = 1.0
_MOST_LOOKS = 15
_MOST_BASELINE_SECONDS = 3.0
_MOST_TEXTS_REMEMBERED = 200


class ErrorWatch:
    """Calls `offer` with a sentence for the user and a message for the model, if an accept has brought errors."""

    def __init__(self, offer: Callable[[str, str], None], editor: Editor, buffers: Buffers, folders: Folders) -> None:
        self._offer = offer
        self._editor = editor
        self._buffers = buffers
        self._folders = folders
        self._baseline: Baseline | None = None
        self._watching: asyncio.Task[None] | None = None
        self._pending: dict[str, set[str]] = {}
        """The files of each session's proposal."""
        self._half_accepted: set[str] = set()
        """The sessions whose proposals must be settled before the watch begins: half a rename is full of errors."""
        self._replaced: deque[int] = deque(maxlen=_MOST_TEXTS_REMEMBERED)
        self._is_blind = False

    def hear(self, event: Event) -> None:
        if isinstance(event, ProposalEvent):
            self._pending[event.proposal.session_id] = {file.path for file in event.proposal.files}
        elif isinstance(event, ProposalClosedEvent):
            self._pending.pop(event.session_id or "", None)
            if event.session_id in self._half_accepted:
                self._half_accepted.remove(event.session_id)
                self._begin()

    @contextlib.asynccontextmanager
    async def around(self, operation: Operation) -> AsyncIterator[None]:
        try:
            await self._before(operation)
            yield
        finally:
            self._begin()

    async def _before(self, operation: Operation) -> None:
        """Note the errors that precede the first change of a run. If that fails, the run gets no offer."""
        self._stop()
        name = self._folders.name(operation.path)
        self._half_accepted.update(session for session, files in self._pending.items() if name in files)
        if self._baseline is None and not self._is_blind:
            buffers = ((path, self._buffers.get(path)) for path in self._buffers.paths())
            texts = {path: buffer.lines for path, buffer in buffers if buffer}
            try:
                async with asyncio.timeout(_MOST_BASELINE_SECONDS):
                    self._baseline = Baseline(await self._editor.diagnostics(None), texts)
            except (Refusal, TimeoutError):
                self._is_blind = True
        if isinstance(operation, EditFile) and self._is_undo(operation):
            self._baseline, self._is_blind = None, True
        if self._baseline:
            self._baseline.note(operation)

    def _begin(self) -> None:
        self._stop()
        if not self._half_accepted:
            self._watching = asyncio.create_task(self._watch(), context=contextvars.Context())

    def _stop(self) -> None:
        if self._watching:
            self._watching.cancel()

    def _is_undo(self, edit: EditFile) -> bool:
        """Whether an edit brings back an earlier text, whose errors are old ones."""
        lines = list(edit.before)
        for each in reversed(edit.edits):
            lines[each.start : each.end] = [each.text]
        self._replaced.append(hash((edit.path, "".join(edit.before))))
        return hash((edit.path, "".join(lines))) in self._replaced

    async def _watch(self) -> None:
        await asyncio.sleep(LOOK_EVERY_SECONDS)
        with contextlib.suppress(Refusal):
            if self._baseline and (errors := await self._settled_errors(self._baseline)):
                self._offer(summary_of(errors, self._folders), request_to_fix(errors, self._folders))
        self._baseline, self._is_blind = None, False

    async def _settled_errors(self, baseline: Baseline) -> list[Problem]:
        """Give the new errors once two looks agree: a language server checks the files of an accept one by one."""
        last: list[Problem] = []
        for _ in range(_MOST_LOOKS):
            errors = await asyncio.to_thread(baseline.new_errors, await self._editor.diagnostics(None), self._text)
            if errors and errors == last:
                return errors
            last = errors
            await asyncio.sleep(LOOK_EVERY_SECONDS)
        return []

    def _text(self, path: Path) -> Lines:
        try:
            return self._editor.text(path) or ()
        except Refusal:
            return ()
