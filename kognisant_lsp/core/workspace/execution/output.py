"""A command's output as a terminal would leave it, in bounded memory."""

import re

from kognisant_lsp.core.base.wording import printable

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_MOST_OPEN_LINE_BYTES = 10_000
_MOST_SHARE_OF_NO_TEXT = 0.02


def readable(output: bytes) -> str:
    """Decode it, without colours and other control characters."""
    return printable(_ESCAPE_SEQUENCE.sub("", output.decode(errors="replace")))


class ClippedOutput:
    """Keeps the start and the end of a stream, and of a line that redraws itself only the last frame."""

    def __init__(self, most_bytes: int) -> None:
        self._head_bytes, self._tail_bytes = most_bytes // 3, most_bytes - most_bytes // 3
        self._head, self._tail, self._open_line = bytearray(), bytearray(), b""
        self._kept_bytes = 0
        self.total_bytes = 0

    def feed(self, data: bytes) -> None:
        self.total_bytes += len(data)
        data = self._open_line + data
        if b"\r" in data:
            data = b"\n".join(map(_last_frame, data.split(b"\n")))
        end = data.rfind(b"\n") + 1
        if len(data) - end > _MOST_OPEN_LINE_BYTES:
            end = len(data)
        self._open_line = data[end:]
        self._keep(data[:end])

    def text(self) -> str:
        """Give all that has come so far."""
        room, kept_bytes = self._head_bytes - len(self._head), self._kept_bytes + len(self._open_line)
        head = bytes(self._head) + self._open_line[:room]
        tail = (bytes(self._tail) + self._open_line[room:])[-self._tail_bytes :]
        if _is_binary(head + tail):
            return f"[{self.total_bytes:,} bytes of binary output.]"
        if kept_bytes > len(head) + len(tail):
            # Cut between lines, since half of a secret's value would not be recognised and masked.
            head, tail = head.rpartition(b"\n")[0] or head, tail.partition(b"\n")[2] or tail
            head += f"\n[{kept_bytes - len(head) - len(tail):,} bytes left out.]\n".encode()
        return readable(head + tail).rstrip()

    def take(self, *, leaves_open_line: bool) -> str:
        """Give the text, and start again with what follows it."""
        left = b""
        if leaves_open_line:
            left, self._open_line = self._open_line, b""
        text = self.text()
        self._head, self._tail, self._open_line = bytearray(), bytearray(), left
        self._kept_bytes, self.total_bytes = 0, len(left)
        return text

    def _keep(self, data: bytes) -> None:
        room = self._head_bytes - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[: -self._tail_bytes]
        self._kept_bytes += len(data)


def _is_binary(output: bytes) -> bool:
    """A stray NUL, as in the name of a test, must not hide all that a command said."""
    if b"\0" not in output:
        return False
    text = output.decode(errors="replace")
    return text.count("\0") + text.count("\ufffd") > len(text) * _MOST_SHARE_OF_NO_TEXT


def _last_frame(line: bytes) -> bytes:
    drawn = line.rstrip(b"\r")
    frame = drawn.rpartition(b"\r")[2]
    return frame if drawn == line else frame + b"\r"  # The next piece may draw over it.
