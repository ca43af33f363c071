"""Messages on standard input and output, each on a thread so that neither can block the event loop."""

import contextlib
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from typing import BinaryIO

MOST_MESSAGE_BYTES = 64_000_000
MOST_UNREAD_BYTES = 64_000_000
"""A client that leaves more than this unread counts as gone."""
Messages = Callable[[BinaryIO], Iterator[bytes | None]]
"""Cuts a stream into messages, with None for one that is too large."""


class Stdio:
    def __init__(self) -> None:
        # The streams move to private descriptors, so that no stray print or child process can touch the protocol.
        self._input = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._drain, daemon=True)
        self._queued = self._written = 0  # Each is counted by one thread.
        self._ended: Callable[[], object] = lambda: None

    @property
    def unread_bytes(self) -> int:
        return self._queued - self._written

    def start(self, messages: Messages, receive: Callable[[bytes | None], object], ended: Callable[[], object]) -> None:
        """Start reading and writing. The callbacks run on any thread, and `receive` gets None for a huge message."""
        self._ended = ended
        self._writer.start()
        threading.Thread(target=self._read, args=(messages, receive), daemon=True).start()

    def write(self, data: bytes) -> None:
        if self.unread_bytes > MOST_UNREAD_BYTES:
            self._ended()
        else:
            self._queued += len(data)
            self._outbox.put(data)

    def close(self) -> None:
        self._outbox.put(b"")
        self._writer.join(0.3)

    def _drain(self) -> None:
        with contextlib.suppress(OSError):
            while data := self._outbox.get():
                self._written += self._output.write(data)
                if self._outbox.empty():
                    self._output.flush()
            self._output.flush()

    def _read(self, messages: Messages, receive: Callable[[bytes | None], object]) -> None:
        with contextlib.suppress(OSError):
            for message in messages(self._input):
                receive(message)
        self._ended()
