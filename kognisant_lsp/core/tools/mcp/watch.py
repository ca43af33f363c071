"""What a transport tells its connection: how much the server has sent, what it printed, and that it is over."""

import asyncio

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.workspace.execution.output import readable

MOST_BYTES = 20_000_000
MOST_MESSAGES = 5000
_KEPT_OUTPUT_BYTES = 4000


class Stalled(Refusal):
    """The server said nothing for as long as it was given."""


class SignInNeeded(Refusal):
    """The server turned a request away until the user signs in."""


class Watch:
    """Keeps track of a server's output and of its end.

    A flood is counted from the last request, so that a server's age is never held against it.
    """

    def __init__(self) -> None:
        self.over: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        """Why the connection ended, in words that follow the server's name. Empty if nothing went wrong."""
        self.refusal: int | None = None
        """The HTTP status of the last request, if it was refused."""
        self._bytes = self._messages = 0
        self._output = b""

    def end(self, reason: str = "") -> None:
        if not self.over.done():
            self.over.set_result(reason)

    def asked(self) -> None:
        self._bytes = self._messages = 0

    def received(self, *, count: int = 0, messages: int = 0) -> None:
        self._bytes += count
        self._messages += messages
        if self._bytes > MOST_BYTES:
            self.end(f"sent over {MOST_BYTES // 1_000_000} MB")
        elif self._messages > MOST_MESSAGES:
            self.end(f"sent over {MOST_MESSAGES:,} messages that answer nothing")

    def printed(self, data: bytes) -> None:
        self._output = (self._output + data)[-_KEPT_OUTPUT_BYTES:]

    def take_output(self) -> str:
        """The end of what it has printed since the last time."""
        output, self._output = self._output, b""
        if len(output) == _KEPT_OUTPUT_BYTES:  # The cut may have left half of a secret, which would not be redacted.
            output = output.split(maxsplit=1)[-1] if output.strip() else b""
        return readable(output).strip()
