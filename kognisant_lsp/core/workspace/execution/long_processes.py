"""The long-running processes of one turn, such as a dev server, and what they have printed since they were read."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.output import ClippedOutput
from kognisant_lsp.core.workspace.execution.process import Ended
from kognisant_lsp.core.workspace.execution.runner import CommandSpec, Runner
from kognisant_lsp.core.workspace.execution.shared_loopback import SharedLoopback

MOST_AT_ONCE = 3
_LOOK_SECONDS = 0.1


class LongProcess:
    def __init__(self, number: int, runner: Runner, spec: CommandSpec, draft: Draft) -> None:
        self.number = number
        self._unread = ClippedOutput(spec.most_bytes)
        self._restored: asyncio.Future[Callable[[str], str]] = asyncio.get_running_loop().create_future()
        """Done once the draft is laid out. It puts the project's real path in place of its copy's."""
        self._task = asyncio.create_task(
            runner.keep_running(replace(spec, on_output=self._unread.feed), draft, self._restored.set_result)
        )

    @property
    def is_running(self) -> bool:
        return not self._task.done()

    @property
    def ended(self) -> Ended | None:
        if not self._task.done():
            return None
        return Ended("", None, "was stopped") if self._task.cancelled() else self._task.result()

    async def started(self) -> None:
        """Wait until it has its own view of the draft, or raise why it cannot have one."""
        either: list[asyncio.Future[Any]] = [self._restored, self._task]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not self._restored.done():
            self._task.result()

    async def read(self, seconds: float, wanted: str | None = None) -> str:
        """Give the new output after `seconds`, or sooner if it holds `wanted` or the process ends."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.is_running and not (wanted and wanted in self._restored.result()(self._unread.text())):
                    await asyncio.wait([self._task], timeout=_LOOK_SECONDS)
        before = self._unread.total_bytes
        await asyncio.wait([self._task], timeout=_LOOK_SECONDS)
        # Half of a secret's value would not be recognised and masked.
        is_mid_line = self.is_running and self._unread.total_bytes != before
        return self._restored.result()(self._unread.take(leaves_open_line=is_mid_line))

    def begin_to_stop(self) -> None:
        if not self._task.cancelling():  # A second cancel would cut its clearing up short.
            self._task.cancel()

    async def stop(self) -> None:
        self.begin_to_stop()
        await asyncio.wait([self._task])
        if not self._task.cancelled():
            self._task.exception()  # Nobody may ask for it any more.


class LongProcesses:
    """Whoever runs the turn must `stop_all` at its end."""

    def __init__(self) -> None:
        self._by_number: dict[int, LongProcess] = {}
        self._numbers = itertools.count(1)
        self._loopback: SharedLoopback | None = None
        self._held = contextlib.AsyncExitStack()

    @property
    def loopback(self) -> SharedLoopback | None:
        """What a command needs to reach them, while any is running."""
        return self._loopback if self._running() else None

    def require_room(self) -> None:
        if len(running := self._running()) >= MOST_AT_ONCE:
            numbers = ", ".join(str(each.number) for each in running)
            raise Refusal(f"At most {MOST_AT_ONCE} processes run at once: stop one of {numbers}.")

    async def start(self, runner: Runner, spec: CommandSpec, draft: Draft) -> LongProcess:
        self.require_room()
        self._loopback = self._loopback or await self._held.enter_async_context(runner.shared_loopback(spec))
        process = LongProcess(next(self._numbers), runner, replace(spec, loopback=self._loopback), draft)
        self._by_number[process.number] = process
        try:
            await process.started()
        except BaseException:
            await process.stop()
            del self._by_number[process.number]
            raise
        return process

    def get(self, number: int) -> LongProcess:
        if number not in self._by_number:
            raise Refusal(f"There is no process {number}: a process ends with its turn, so start it again.")
        return self._by_number[number]

    async def stop_all(self) -> None:
        for process in self._by_number.values():
            process.begin_to_stop()
        self._loopback = None
        async with self._held:
            for process in list(self._by_number.values()):
                await process.stop()

    def _running(self) -> list[LongProcess]:
        return [each for each in self._by_number.values() if each.is_running]
