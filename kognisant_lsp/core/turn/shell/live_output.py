"""A running command's output on its way to the editor, at a rate and in an amount that any editor can take."""

import asyncio
from collections.abc import Callable

from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.workspace.execution.output import readable

_PAUSE_SECONDS = 0.2
_MOST_BYTES_AT_ONCE, _MOST_BYTES_IN_ALL, _BYTES_AFTER_THAT = 16_000, 200_000, 200
_MOST_DETAIL_CHARACTERS = 160


def newest_line(output: str) -> str:
    return clipped(output.strip().rpartition("\n")[2], _MOST_DETAIL_CHARACTERS)


class LiveOutput:
    """Passes a running shell command's output on, at a limited rate."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._waiting = b""
        self._has_gap = False
        self._sent = 0
        self._pause: asyncio.TimerHandle | None = None

    def feed(self, data: bytes) -> None:
        """Take more output. No data means that the command has ended."""
        room = _MOST_BYTES_AT_ONCE if self._sent < _MOST_BYTES_IN_ALL else _BYTES_AFTER_THAT
        self._has_gap |= len(self._waiting) + len(data) > room
        self._waiting = (self._waiting + data)[-room:]
        if not data:
            if self._pause:
                self._pause.cancel()
            self._pause = None
            self._send(len(self._waiting))
        elif self._pause is None:
            self._send_whole_lines()

    def _send_whole_lines(self) -> None:
        """Send only whole lines, so that no character or escape sequence is cut in two.

        A line that stays open goes after a pause.
        """
        whole = max(self._waiting.rfind(b"\n"), self._waiting.rfind(b"\r", 0, -1)) + 1
        has_more = bool(self._waiting)
        self._send(whole or (len(self._waiting) if self._pause else 0))
        loop = asyncio.get_running_loop()
        self._pause = loop.call_later(_PAUSE_SECONDS, self._send_whole_lines) if has_more else None

    def _send(self, count: int) -> None:
        data, self._waiting = self._waiting[:count], self._waiting[count:]
        if data and b"\0" not in data:
            self._sent += count
            text = readable(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
            self._show(f"[…]\n{text}" if self._has_gap else text)
            self._has_gap = False
