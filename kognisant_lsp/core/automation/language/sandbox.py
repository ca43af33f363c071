"""Runs programs in pydantic-monty, each run in a process of its own."""

from dataclasses import dataclass

from kognisant_lsp.core.automation.language.host import Host, Value
from kognisant_lsp.core.automation.language.program import Program


@dataclass(frozen=True)
class Finished:
    output: str
    """What was printed, with a line end after each `print`."""
    result: Value


class Sandbox:
    async def run(self, program: Program, name: str, host: Host) -> Finished:
        """Raises PipelineError if the run fails."""
        raise NotImplementedError

    async def close(self) -> None:
        """Ends every run that is in flight."""
        raise NotImplementedError
