"""The editor's unsaved text. ACP has no list of it and tells of no change, so each file is asked for as it is read."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path

from kognisant_lsp.acp.channel import SessionChannel
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.json_rpc import RpcError
from kognisant_lsp.core.facade.editor_text import Buffer, Buffers, Folders, Lines, saved_lines
from kognisant_lsp.core.facade.whole_texts import as_saved

ANSWER_SECONDS = 20
_MOST_SAVED_FILES = 200


class ClientBuffers(Buffers):
    """The files that were read lately, which a command must also see as the editor has them."""

    def __init__(self, channel: SessionChannel, folders: Folders, *, can_read: bool) -> None:
        super().__init__()
        self._channel, self._folders, self._can_read = channel, folders, can_read
        self._loop, self._loop_thread = asyncio.get_running_loop(), threading.current_thread()
        self._current: set[Path] = set()
        self._may_ask = False

    def outdate(self) -> None:
        """Have each file asked for again when it is next read, since the user may have typed."""
        self._current = set()

    @contextlib.contextmanager
    def asking(self) -> Iterator[None]:
        """Ask the editor for texts meanwhile. Outside a prompt, a client expects no request."""
        self._may_ask = self._can_read
        self.outdate()
        try:
            yield
        finally:
            self._may_ask = False

    def read(self, path: Path) -> Lines | None:
        """On a worker thread, this waits for the editor."""
        is_due = self._may_ask and path not in self._current and self._folders.root_of(path)
        if is_due and threading.current_thread() is not self._loop_thread:
            asyncio.run_coroutine_threadsafe(self.fetch(path, saved_lines(path)), self._loop).result()
        return super().read(path)

    async def fetch(self, path: Path, on_disk: Lines | None) -> str | None:
        """Take in the editor's text, and give it as the editor spelled it. With None, the disk counts."""
        # Some editors give an empty text for a missing file, so only the disk can say that there is none.
        text = await self.text_of(path) if on_disk is not None else None
        lines = None if text is None or on_disk is None else as_saved(text, on_disk)
        self.hold(path, lines, is_saved=lines == on_disk)
        self._current.add(path)
        saved = [each for each, buffer in self._open.items() if buffer.is_saved and each != path]
        for each in saved[:-_MOST_SAVED_FILES]:
            self.hold(each, None)
        return text

    def hold(self, path: Path, lines: Lines | None, *, is_saved: bool = False) -> None:
        """Take `lines` for the editor's text until the file is next read, or with None the disk's."""
        self._current.discard(path)
        buffer = None if lines is None else Buffer(self._folders.uri(path), 0, lines, is_saved)
        if buffer != self._open.get(path):
            self.update(path, buffer)

    async def text_of(self, path: Path) -> str | None:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                answer = await self._channel.ask("fs/read_text_file", path=str(self._folders.as_spelled(path)))
        except RpcError:
            return None
        except TimeoutError:
            raise Refusal(f"The editor did not give the text of {path.name}.") from None
        return text if isinstance(text := answer.get("content"), str) else None
