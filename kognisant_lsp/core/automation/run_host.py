"""What the built-ins do, for one run of one pipeline."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from kognisant_lsp.core.automation.background_commands import BackgroundCommands
from kognisant_lsp.core.automation.drafter import Drafter
from kognisant_lsp.core.automation.errors import QueueFull
from kognisant_lsp.core.automation.event_queue import EventQueue, Queued, checked_event
from kognisant_lsp.core.automation.language.host import Value
from kognisant_lsp.core.automation.notices import notify
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.turn.shell.report import verdict
from kognisant_lsp.core.workspace import disk
from kognisant_lsp.core.workspace.secret_files import is_secret

MOST_NOTICES = 10
MOST_EVENTS = 50


@dataclass(frozen=True)
class RunServices:
    """What all runs share."""

    services: Services
    queue: EventQueue
    commands: BackgroundCommands
    drafter: Drafter


class RunHost:
    """Carries out the built-ins for one run of one pipeline."""

    def __init__(
        self, shared: RunServices, name: str, event: Queued | None, run_another: Callable[[str], Awaitable[Value]]
    ) -> None:
        self._shared = shared
        self._services = shared.services
        self._name = name
        self._event = event
        self._run_another = run_another
        self._notices = 0
        self._failed_command: str | None = None
        self.generation = event.generation + 1 if event else 0
        self.emitted: list[Queued] = []
        """They join the queue when the run ends."""

    async def print(self, text: str, /) -> None:
        self._notices += 1
        if self._notices <= MOST_NOTICES:
            notify(self._services, "info", f"{self._name}: {text}")
        elif self._notices == MOST_NOTICES + 1:
            notify(self._services, "info", f"{self._name}: only {MOST_NOTICES} prints of a run are shown.")

    async def cx_remember(self, content: str, tags: list[str], importance: float, /) -> None:
        await asyncio.to_thread(self._services.stores.journal.add, content, tags, importance)

    async def cx_recall(self, query: str, limit: int, /) -> Sequence[Value]:
        entries = await asyncio.to_thread(self._services.stores.journal.recall, query, limit)
        return [
            {
                "content": each.content,
                "tags": list(each.tags),
                "importance": each.importance,
                "kind": each.kind,
                "created": each.created.isoformat(),
            }
            for each in entries
        ]

    async def cx_has_seen(self, text: str, /) -> bool:
        return await asyncio.to_thread(self._services.stores.journal.has_seen, text)

    async def sov_emit(self, event: str, data: Value, /) -> None:
        if len(self.emitted) >= MOST_EVENTS:
            raise QueueFull(f"A run may emit {MOST_EVENTS} events at most.")
        self._shared.queue.check_room(len(self.emitted) + 1)
        self.emitted.append(checked_event(event, data, self._name, self.generation))

    async def sov_event(self) -> Value:
        data: Value = self._event.data if self._event else {}
        return data

    async def sov_run(self, name: str, /) -> Value:
        return await self._run_another(name)

    async def read(self, path: str, /) -> str:
        return await asyncio.to_thread(self._read, path)

    async def run(self, command: str, /) -> Mapping[str, Value]:
        command = command.strip()
        ended = await self._shared.commands.run(self._name, command)
        if ended.exit_code == 0:
            self._shared.drafter.note_pass(command)
        if ended.exit_code != 0 or command == self._failed_command:
            self._failed_command = command if ended.exit_code != 0 else None
        output = f"{ended.output}\n[{verdict(ended)}]" if ended.stopped_for else ended.output
        return {"ok": ended.exit_code == 0, "output": output}

    async def agent(self, task: str, /) -> Value:
        task = await asyncio.to_thread(self._services.gate.for_storage, task)
        return self._shared.drafter.take(self._name, task, self._failed_command)

    def _read(self, name: str) -> str:
        folders = self._services.folders
        self._services.gate.refresh()
        path = folders.resolve(name)
        if is_secret(path) or is_secret(folders.first / name):
            raise Refusal(f"{name} may hold secrets, which a pipeline does not read.")
        if (lines := disk.read_lines(path)) is None:
            raise Refusal(f"{name} does not exist.")
        return "".join(lines).replace("\r\n", "\n")
