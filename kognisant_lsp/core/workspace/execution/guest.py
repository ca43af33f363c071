"""A program that runs on the draft in place of a command: an outside agent, with a channel and state of its own."""

import os
import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.workspace.execution.toolchains import installed_with
from kognisant_lsp.core.workspace.folders import real_path


@dataclass(frozen=True)
class StartedGuest:
    """What the runner says once the draft is laid out."""

    place_of: Callable[[Path], Path]
    """Where the guest finds a folder of the project."""
    restored: Callable[[str], str]
    """Puts the project's real path in place of its copy's."""
    stop: Callable[[], None]
    """Ends it. Unlike after a cancel, what it wrote is kept."""


@dataclass(frozen=True)
class Guest:
    arguments: Sequence[str]
    """The first is the whole path of its program."""
    channel: socket.socket
    """Its standard input and output. The runner closes this end once it has handed it on."""
    on_start: Callable[[StartedGuest], None]
    variables: Mapping[str, str]
    state: Sequence[Path]
    """The user's folders that it can change."""
    readable: Sequence[Path]

    def installation(self) -> Iterator[Path]:
        """Give what its program needs to run, wherever that was installed."""
        for program in (Path(self.arguments[0]), real_path(Path(self.arguments[0]))):
            yield from installed_with(program.parent) if program.parent.name in ("bin", ".bin") else [program]
            yield from (each for each in program.parents if each.name == "node_modules")

    def lasting_paths(self) -> list[Path]:
        """Give `state`, after making the folders that are missing. It blocks on the disk."""
        for path in self.state:
            if not os.path.lexists(path):
                path.mkdir(0o700, parents=True)
        return list(self.state)
