"""The project's pipelines as they are on disk. A file with a fault stops no other."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from kognisant_lsp.core.automation.errors import DoesNotCompile, UnknownPipeline, Untrusted
from kognisant_lsp.core.automation.language.errors import PipelineError
from kognisant_lsp.core.automation.language.program import Pipeline, Program
from kognisant_lsp.core.automation.reports import PipelineReport
from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.permissions.actions import LoadPipelineFile
from kognisant_lsp.core.permissions.pipeline_files import digest_of, read_source
from kognisant_lsp.core.storage.files import ProjectState, Warn
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.workspace import disk

FOLDER = ".kognisant/pipelines"
MOST_FILES = 100
WAITS = "It is new or changed, and waits for your approval; /jobs approve asks for it."
Listing = dict[str, tuple[int, int] | None]
"""The signature of each file, by name."""

_DEFINITION = re.compile(r"^[ \t]*pipeline[ \t]+(\w{1,100})", re.MULTILINE)


def is_pipeline_file(path: Path) -> bool:
    return path.suffix.lower() == ".sov"


@dataclass(frozen=True)
class Loaded:
    """A pipeline that may run, with its program and source."""

    pipeline: Pipeline
    program: Program
    source: str


@dataclass(frozen=True)
class UnapprovedFile:
    """A file that compiles, but whose text the user has not approved."""

    file: LoadPipelineFile
    reports: list[PipelineReport]


@dataclass
class Library:
    """What was loaded from the pipelines folder, with the files that have faults or await approval."""

    listing: Listing = field(default_factory=dict)
    loaded: dict[str, Loaded] = field(default_factory=dict)
    faults: list[PipelineReport] = field(default_factory=list)
    waiting: dict[str, UnapprovedFile] = field(default_factory=dict)
    """By the file's name."""

    def find(self, name: str) -> Loaded:
        if name in self.loaded:
            return self.loaded[name]
        if fault := next((each.error for each in self.faults if each.name == name), None):
            raise DoesNotCompile(fault)
        if any(each.name == name for each in self.reports()):
            raise Untrusted(f"{name} does not run. {WAITS}")
        raise UnknownPipeline(f"There is no pipeline {one_line(clipped(name, 100))}; /jobs lists them.")

    def reports(self) -> list[PipelineReport]:
        waiting = (report for each in self.waiting.values() for report in each.reports)
        return [*map(_report, self.loaded.values()), *self.faults, *waiting]


def list_files(project: ProjectState, warn: Warn) -> Listing:
    """List the project's pipeline files. It blocks on the disk."""
    folder = project.readable("pipelines", warn=warn)
    if folder is None:
        return {}
    paths = [folder / name for name in sorted(next(os.walk(folder), ("", [], []))[2]) if not name.startswith(".")]
    paths = [path for path in paths if is_pipeline_file(path)]
    if len(paths) > MOST_FILES:
        warn(f"{FOLDER} may hold {MOST_FILES} files at most, so those from {paths[MOST_FILES].name} on are ignored.")
    return {path.name: disk.signature(path) for path in paths[:MOST_FILES]}


def load_library(project: ProjectState, listing: Listing, may_run: Callable[[LoadPipelineFile], bool]) -> Library:
    """Compile the listed files. It blocks on the disk, and computes."""
    library = Library(listing)
    for name in listing:
        _load_file(library, project, name, may_run)
    return library


def _load_file(library: Library, project: ProjectState, name: str, may_run: Callable[[LoadPipelineFile], bool]) -> None:
    from kognisant_lsp.core.automation.language.compiler import compile_source  # It loads the parser.

    file, source = f"{FOLDER}/{name}", ""
    try:
        source = read_source(project, name)
        program = compile_source(source, name)
    except KognisantError as error:
        line = error.line if isinstance(error, PipelineError) else 1
        names = dict.fromkeys(_DEFINITION.findall(source)[:MOST_FILES] or [Path(name).stem])
        library.faults += [PipelineReport(each, file, line, [], str(error)) for each in names]
        return
    action = LoadPipelineFile(name, source.removeprefix("\ufeff").replace("\r\n", "\n"), digest_of(source))
    if program.pipelines and not may_run(action):
        reports = [PipelineReport(each.name, file, each.line, [], WAITS) for each in program.pipelines]
        library.waiting[name] = UnapprovedFile(action, reports)
        return
    for pipeline in program.pipelines:
        if first := library.loaded.get(pipeline.name):
            twice = PipelineError(name, pipeline.line, 1, f"{first.program.file} has a pipeline {pipeline.name} too.")
            library.faults.append(PipelineReport(pipeline.name, file, pipeline.line, [], str(twice)))
        else:
            library.loaded[pipeline.name] = Loaded(pipeline, program, source)


def _report(loaded: Loaded) -> PipelineReport:
    pipeline = loaded.pipeline
    triggers = [f"{trigger.kind} {trigger.value}" for trigger in pipeline.triggers]
    return PipelineReport(pipeline.name, f"{FOLDER}/{loaded.program.file}", pipeline.line, triggers)
