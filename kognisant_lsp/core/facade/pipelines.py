"""What a front door may ask of the project's pipelines."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from kognisant_lsp.core.automation import errors
from kognisant_lsp.core.automation.engine import AutomationEngine
from kognisant_lsp.core.automation.language.errors import PipelineError
from kognisant_lsp.core.automation.library import is_pipeline_file
from kognisant_lsp.core.automation.notices import BackgroundNotice
from kognisant_lsp.core.automation.reports import EventReport, ReflexReport, RunReport
from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.events import NoticeEvent

RefusalKind = Literal["does_not_compile", "untrusted", "unknown", "held_elsewhere", "failed", "quarantined", "full"]
_REFUSAL_KINDS: dict[type[KognisantError], RefusalKind] = {
    errors.DoesNotCompile: "does_not_compile",
    errors.Untrusted: "untrusted",
    errors.UnknownPipeline: "unknown",
    errors.HeldElsewhere: "held_elsewhere",
    errors.RunFailed: "failed",
    errors.Quarantined: "quarantined",
    errors.QueueFull: "full",
}
LIST_NAMES = ("pipelines", "reflexes", "events", "health", "decisions")


@dataclass(frozen=True)
class CompileFault:
    """Why a pipeline's file does not compile, and where, counted from 0."""

    line: int
    column: int
    message: str


@dataclass(frozen=True)
class RefusedCommand:
    """A command that a pipeline may not run until the user sends the message `allowing`."""

    pipeline: str
    command: str
    allowing: str


class Pipelines:
    """The tick cycle, as a front door drives and reads it. Call it on the event loop."""

    def __init__(self, engine: AutomationEngine) -> None:
        self._engine = engine

    async def start(self) -> None:
        """Begin to tick. On return the pipelines are loaded, if the project is trusted."""
        await self._engine.start()

    def file_saved(self, path: Path) -> None:
        self._engine.file_saved(path)

    def metrics(self) -> dict[str, Any]:
        return self._engine.metrics()

    def lists(self) -> dict[str, Sequence[object]]:
        """Give the engine's reports, by the names in `LIST_NAMES`."""
        engine = self._engine
        reports = engine.pipelines(), engine.reflexes(), engine.events(), engine.health(), engine.decisions()
        return dict(zip(LIST_NAMES, reports, strict=True))

    def why_idle(self) -> str | None:
        """Say why no pipeline runs here. A trusted project with none is held by no process, which is no news."""
        reason = self._engine.why_idle()
        return str(reason) if isinstance(reason, errors.Untrusted) or (reason and self._engine.pipelines()) else None

    def last_refused(self) -> RefusedCommand | None:
        if not self._engine.commands.refused:
            return None
        last = self._engine.commands.refused[-1]
        return RefusedCommand(last.pipeline, last.on_one_line, f"/jobs allow {last.number}")

    async def add_reflex(self, pipeline: str, trigger_type: Literal["every", "on"], value: str) -> ReflexReport:
        return await self._engine.add_reflex(pipeline, trigger_type, value)

    async def emit(self, event: str, data: object) -> EventReport:
        return await self._engine.emit(event, data)

    async def run(self, name: str) -> RunReport:
        return await self._engine.run(name)


def refusal_kind(error: KognisantError) -> RefusalKind | None:
    """Say why `Pipelines` refused a request. Any other error has no kind."""
    return next((kind for raised, kind in _REFUSAL_KINDS.items() if isinstance(error, raised)), None)


def is_from_the_background(notice: NoticeEvent) -> bool:
    """Whether a notice comes unasked, while the user may be typing."""
    return isinstance(notice, BackgroundNotice)


def holds_pipelines(path: Path) -> bool:
    return is_pipeline_file(path)


def compile_fault(source: str, file_name: str) -> CompileFault | None:
    """Compile a pipeline's file, and give its first fault. It blocks, and the first call loads the parser."""
    from kognisant_lsp.core.automation.language.compiler import compile_source

    try:
        compile_source(source, file_name)
    except PipelineError as error:
        return CompileFault(error.line - 1, error.column - 1, error.message)
    return None
