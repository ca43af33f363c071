"""One run's calls of its host: counted, measured and answered. Values cross the sandbox's wall as JSON."""

import json
from collections.abc import Mapping
from typing import Any

from kognisant_lsp.core.automation.language.host import SandboxHost
from kognisant_lsp.core.automation.language.limits import RunLimits
from kognisant_lsp.core.automation.language.triggers import event_name
from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.wording import encodable

_BUILT_INS = {name for name in vars(SandboxHost) if not name.startswith("_")}


class HostCalls:
    """Answers one run's calls of its host, within the run's limits."""

    def __init__(self, host: SandboxHost, limits: RunLimits, depth: int) -> None:
        """Start with no calls made. `depth` counts this run and those that wait for it in `sov_run`."""
        self.output = ""
        self._host = host
        self._limits = limits
        self._depth = depth
        self._calls = 0
        self._prints = 0

    async def answer(self, name: str, encoded_arguments: str) -> str:
        """Make a call, and give its result as JSON. Raises KognisantError if the call is refused or fails."""
        arguments = json.loads(encoded_arguments)
        self._admit(name, arguments)
        answer = json.dumps(await getattr(self._host, name)(*arguments), ensure_ascii=False, default=_plain)
        if len(answer) > self._limits.answer_characters:
            raise UsageError(f"{name} gave more than {self._limits.answer_characters:,} characters.")
        return encodable(answer)

    def _admit(self, name: str, arguments: list[Any]) -> None:
        limits = self._limits
        if name not in _BUILT_INS:
            raise UsageError(f"{name} is not a built-in.")
        self._calls += 1
        if self._calls > limits.host_calls:
            raise UsageError(f"A run calls print, run and the like {limits.host_calls:,} times at most.")
        if name == "sov_run" and self._depth >= limits.nested_runs:
            raise UsageError(f"Pipelines run each other {limits.nested_runs} deep at most.")
        if name == "sov_emit":
            event_name(arguments[0])
        if name == "print":
            self._prints += 1
            self.output += arguments[0] + "\n"
            if self._prints > limits.prints or len(self.output) > limits.output_characters:
                most = f"{limits.prints:,} times and {limits.output_characters:,} characters"
                raise UsageError(f"A run prints {most} at most.")


def _plain(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else list(value)
