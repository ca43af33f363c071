"""A compiled `.sov` file."""

from dataclasses import dataclass

from kognisant_lsp.core.automation.language.triggers import Trigger


@dataclass(frozen=True)
class Pipeline:
    """One pipeline that a file defines."""

    name: str
    line: int
    triggers: tuple[Trigger, ...]
    digest: str
    """Changes when the file's source does, apart from its BOM and line ends."""


@dataclass(frozen=True)
class Program:
    """A file's pipelines, with the Python that they were compiled to."""

    file: str
    pipelines: tuple[Pipeline, ...]
    python: str
    places: tuple[tuple[int, int], ...]
    """For each line of `python`, the line and column in the file that it came from."""
