"""The third check: programs run in pydantic-monty, each run in a process of its own that ends with it."""

import asyncio
import json
import os
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from pydantic_monty import (
    AsyncFunctionSnapshot,
    AsyncMonty,
    ExternalResult,
    MontyComplete,
    MontyCrashedError,
    MontyError,
    MontyRuntimeError,
    MontySyntaxError,
    ResourceLimits,
)

from kognisant_lsp.core.automation.language.errors import PipelineError
from kognisant_lsp.core.automation.language.host import SandboxHost, Value
from kognisant_lsp.core.automation.language.host_calls import HostCalls
from kognisant_lsp.core.automation.language.limits import RunLimits
from kognisant_lsp.core.automation.language.prelude import prelude
from kognisant_lsp.core.automation.language.program import Pipeline, Program
from kognisant_lsp.core.base.errors import KognisantError, UsageError

# The program watches its own time, to name the line. Monty steps in this much later, and soon after kills the process.
_GRACE_SECONDS = 0.5

_callers: ContextVar[frozenset[asyncio.Task[Any] | None]] = ContextVar("callers", default=frozenset())


@dataclass(frozen=True)
class Finished:
    """What a successful run printed and returned."""

    output: str
    """What was printed, with a line end after each `print`."""
    result: Value


class PipelineSandbox:
    """Runs compiled pipelines, each in a process of its own and within limits."""

    def __init__(self, limits: RunLimits | None = None) -> None:
        self._limits = limits or RunLimits()
        self._runs: set[asyncio.Task[Finished]] = set()
        self._closed = False

    async def run(self, program: Program, name: str, host: SandboxHost) -> Finished:
        """Run one pipeline of a program.

        Raises PipelineError if the run fails, and UsageError if the program has no such pipeline.
        """
        pipeline = next((pipeline for pipeline in program.pipelines if pipeline.name == name), None)
        if pipeline is None:
            raise UsageError(f"{program.file} has no pipeline {name}.")
        if self._closed:
            raise UsageError("Pipelines have been shut down.")
        task = asyncio.create_task(self._run(program, pipeline, host))
        self._runs.add(task)
        task.add_done_callback(self._runs.discard)
        return await task

    async def close(self) -> None:
        """Cancels every run that is in flight."""
        self._closed = True
        for task in self._runs:
            task.cancel()
        await asyncio.gather(*self._runs, return_exceptions=True)

    async def _run(self, program: Program, pipeline: Pipeline, host: SandboxHost) -> Finished:
        # Tasks inherit the context, and may outlive the run that started them.
        callers = _callers.get() & self._runs | {asyncio.current_task()}
        _callers.set(callers)
        calls = HostCalls(host, self._limits, len(callers))
        return await _Run(program, pipeline, calls, self._limits).finish()


class _Run:
    def __init__(self, program: Program, pipeline: Pipeline, calls: HostCalls, limits: RunLimits) -> None:
        self._program = program
        self._pipeline = pipeline
        self._calls = calls
        self._limits = limits
        self._refusal: KognisantError | None = None

    async def finish(self) -> Finished:
        limits = self._limits
        resources: ResourceLimits = {
            "max_feed_duration_secs": limits.computing_seconds + _GRACE_SECONDS,
            "max_memory": limits.memory_megabytes * 1_000_000,
            "max_recursion_depth": limits.call_depth,
            "max_suspensions": limits.host_calls + 1,
        }
        entry = f"start(p{self._program.pipelines.index(self._pipeline)}, {limits.computing_seconds})"
        code = f"{await asyncio.to_thread(prelude)}{self._program.python}\n{entry}"
        process = None
        try:
            async with (
                AsyncMonty(max_processes=1, min_processes=0, feed_duration_limit_grace=_GRACE_SECONDS) as pool,
                pool.checkout(limits=resources, os_policy={"process_time": "elapsed"}) as session,
            ):
                process = session.worker_pid
                step = await session.feed_start(code)
                while isinstance(step, AsyncFunctionSnapshot) and step.function_name == "ask_host":
                    step = await step.resume(await self._answer(*step.args))
                if not isinstance(step, MontyComplete):
                    raise self._error_at_pipeline("The pipeline reached for something outside its sandbox.")
                return Finished(self._calls.output, json.loads(step.output))
        except MontyError as error:
            raise self._located(error) from self._refusal
        except asyncio.CancelledError:
            # Monty kills the process, but may leave it a zombie until the next run.
            if process and os.name == "posix":
                with suppress(ChildProcessError):
                    await asyncio.to_thread(os.waitpid, process, 0)
            raise

    async def _answer(self, name: str, arguments: str) -> ExternalResult:
        try:
            return {"return_value": await self._calls.answer(name, arguments)}
        except KognisantError as error:
            # The language cannot catch, so this comes straight back, with the call's line.
            self._refusal = error
            return {"exc_type": "RuntimeError"}

    def _located(self, error: MontyError) -> PipelineError:
        message = str(self._refusal) if self._refusal else self._explain(error)
        places = self._program.places
        frames = error.traceback() if isinstance(error, MontyRuntimeError | MontySyntaxError) else []
        first_line = prelude().count("\n") + 1
        for frame in reversed(frames):
            if 0 <= frame.line - first_line < len(places):
                return PipelineError(self._program.file, *places[frame.line - first_line], message)
        return self._error_at_pipeline(message)

    def _error_at_pipeline(self, message: str) -> PipelineError:
        return PipelineError(self._program.file, self._pipeline.line, 1, message)

    def _explain(self, error: MontyError) -> str:
        limits = self._limits
        cause = error.exception()
        if isinstance(cause, TimeoutError) or (isinstance(error, MontyCrashedError) and error.timed_out):
            return f"The run was stopped after {limits.computing_seconds:g} s of computing."
        if isinstance(error, MontyCrashedError):
            return "The sandbox's process ended unexpectedly."
        match cause:
            case MemoryError():
                return f"The run needs more than {limits.memory_megabytes} MB of memory."
            case RecursionError():
                return f"Calls or values nest more than {limits.call_depth} deep."
            case OverflowError():
                return "The number is too large."
            case TypeError() if "positional argument" in str(cause):
                return "The function is called with the wrong number of arguments."
            case SyntaxError():
                return f"This is too large for the sandbox ({cause}). Split it up."
        return str(cause)
