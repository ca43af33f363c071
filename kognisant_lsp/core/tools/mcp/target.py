"""A server's settings with their variables filled in: what is really started or contacted."""

import os.path
import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.programs import find_program
from kognisant_lsp.core.base.settings import McpServerSettings
from kognisant_lsp.core.base.variables import VARIABLE
from kognisant_lsp.core.models.servers.address import Address

_SHORTEST_SECRET = 6


@dataclass(frozen=True)
class Surroundings:
    """The environment and folders from which a server's settings are filled in."""

    environ: Mapping[str, str]
    model_keys: Collection[str]
    """The variables that no server may be given."""
    project: Path
    folder: Path
    """Where a server runs unless it says otherwise."""


@dataclass(frozen=True)
class McpTarget:
    """What is started or connected to for a server, with its variables filled in."""

    settings: McpServerSettings
    folder: Path
    environ: Mapping[str, str]
    """The user's own, without the models' keys. A server inherits only a few of its variables."""
    secrets: Mapping[str, str]
    """By the words that stand for them."""

    def redacted(self, text: str) -> str:
        for words, secret in self.secrets.items():
            text = text.replace(secret, words)
        return text


def target_of(settings: McpServerSettings, around: Surroundings) -> McpTarget:
    secrets: dict[str, str] = {}
    model_keys = {name.upper() for name in around.model_keys}  # On Windows their case does not count.

    def value_of(found: re.Match[str]) -> str:
        name, default = found.groups()
        if name == "workspaceFolder":
            return str(around.project)
        if name.upper() in model_keys:
            raise Refusal(f"asks for {name}, a model's key, which no server is given")
        if not (value := around.environ.get(name)):
            if default is None:
                raise Refusal(f"needs the variable {name}, which is not set")
            return str(default)
        if len(value) >= _SHORTEST_SECRET:
            secrets[f"${{{name}}}"] = value
        return value

    def filled(text: str) -> str:
        return VARIABLE.sub(value_of, text)

    changes = {
        "command": settings.command and filled(settings.command),
        "args": [*map(filled, settings.args)],
        "env": {name: filled(text) for name, text in settings.env.items()},
        "url": settings.url and filled(settings.url),
        "headers": {name: filled(text).strip() for name, text in settings.headers.items()},
    }
    folder = around.project / _at_home(filled(settings.cwd)) if settings.cwd else around.folder
    environ = {name: value for name, value in around.environ.items() if name.upper() not in model_keys}
    return McpTarget(settings.model_copy(update=changes), folder, environ, secrets)


def program_of(target: McpTarget) -> str:
    """The path of the server's program. It blocks on the disk."""
    name, search_path = target.settings.command or "", target.settings.env.get("PATH", target.environ.get("PATH"))
    if target.settings.cwd and not os.path.isdir(target.folder):  # noqa: PTH112 - Path.is_dir raises for a long name.
        raise Refusal(target.redacted(f"has no folder {target.folder} to run in"))
    if found := find_program(name if Path(name).name == name else target.folder / _at_home(name), search_path):
        return found
    hint = " (its arguments belong in args)" if " " in name else ""
    raise Refusal(target.redacted(f"has no program {name} to run") + hint)


def place_of(settings: McpServerSettings) -> str:
    """A server's program or address, for lists. It has no arguments or query, which may hold a key."""
    return Address(settings.url).shown if settings.url else settings.command or ""


def spelled_out(settings: McpServerSettings) -> str:
    """A server's settings as text, with all that a user must see to judge it."""
    lines = [
        settings.url or shlex.join([settings.command or "", *settings.args]),
        *([f"in {settings.cwd}"] if settings.cwd else []),
        *(f"with {name}={value}" for name, value in settings.env.items()),
        *(f"with {name}: {value}" for name, value in settings.headers.items()),
    ]
    return "\n".join(map(escaped, lines))


def escaped(text: str) -> str:
    """`text` with every character that a reader would not see written as its code."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _at_home(text: str) -> Path:
    return Path(text).expanduser() if Path(text).parts[:1] == ("~",) else Path(text)
