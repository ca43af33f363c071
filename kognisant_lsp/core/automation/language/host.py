"""All that a pipeline can reach outside its sandbox."""

from collections.abc import Mapping, Sequence
from typing import Protocol, TypeAlias

Value: TypeAlias = "bool | int | float | str | Sequence[Value] | Mapping[str, Value] | None"
"""What JSON can hold. From a pipeline it comes as plain lists and dicts, within the limits of size and depth."""


class SandboxHost(Protocol):
    """The built-ins that reach outside the sandbox.

    Arguments come checked, positional and with their defaults. A KognisantError fails the run at the call's line.
    """

    async def print(self, text: str, /) -> None: ...

    async def cx_remember(self, content: str, tags: list[str], importance: float, /) -> None:
        """Store an entry in the journal. `importance` is from 0 to 1."""

    async def cx_recall(self, query: str, limit: int, /) -> Sequence[Value]:
        """The journal's matching entries, best first.

        Each is a dict with at least `content`, `tags` and `importance`.
        """

    async def cx_has_seen(self, text: str, /) -> bool: ...

    async def sov_emit(self, event: str, data: Value, /) -> None:
        """Queue an event. `event` is a valid name; `data` is an empty dict if none was given."""

    async def sov_event(self) -> Value: ...

    async def sov_run(self, name: str, /) -> Value:
        """Run another pipeline, and give its result."""

    async def read(self, path: str, /) -> str: ...

    async def run(self, command: str, /) -> Mapping[str, Value]:
        """Run a shell command, and give `ok` and `output`."""

    async def agent(self, task: str, /) -> Value: ...
