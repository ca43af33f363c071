"""Hears when a command starts and pauses, and by which method it ran, as no message of the server's tells at once."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any
from unittest import mock

from benchmarks.faults.commands import PAUSED
from benchmarks.faults.record import Record
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.process import Ended, Launch, Supervisor
from kognisant_lsp.core.workspace.execution.runner import CommandResult, CommandSpec, Runner


@contextlib.contextmanager
def watching_commands(
    record: Record, note_start: Callable[[str], None], note_pause: Callable[[], None]
) -> Iterator[None]:
    supervise, run_on_draft = Supervisor.run, Runner.run_on_draft

    async def noting_start(supervisor: Supervisor, launch: Launch, seconds: float) -> Ended:
        note_start(launch.arguments[-1])
        return await supervise(supervisor, launch, seconds)

    async def noting_result(runner: Runner, spec: CommandSpec, draft: Draft, **options: Any) -> CommandResult:
        def on_output(output: bytes) -> None:
            spec.on_output(output)
            if PAUSED.encode() in output:
                note_pause()

        result = await run_on_draft(runner, replace(spec, on_output=on_output), draft, **options)
        taken = [path.name for path in result.files.taken]
        record.note(f"command by {result.method}", f"the draft takes {taken} from {result.method}: {result.ended}")
        record.tally.update({"file taken from a command": len(taken), "file dropped": len(result.files.dropped)})
        return result

    with mock.patch.object(Supervisor, "run", noting_start), mock.patch.object(Runner, "run_on_draft", noting_result):
        yield
