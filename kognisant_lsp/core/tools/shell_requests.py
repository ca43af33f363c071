"""What the tools for commands and processes ask of the turn's shell, once their arguments are checked."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CommandRequest:
    command: str
    folder: Path
    seconds: float
    in_project: bool


@dataclass(frozen=True)
class Wait:
    seconds: float
    for_text: str | None = None
    """It ends the wait as soon as it is printed."""


@dataclass(frozen=True)
class StartProcessRequest:
    command: str
    folder: Path
    wait: Wait


@dataclass(frozen=True)
class ReadProcessRequest:
    number: int
    wait: Wait
    stops_it: bool


ShellRequest = CommandRequest | StartProcessRequest | ReadProcessRequest
