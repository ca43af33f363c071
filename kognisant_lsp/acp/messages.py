"""The parts of a client's messages that we read. All else in them is passed over."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from kognisant_lsp.core.base.wire import WireModel


def _folder(path: Path) -> Path:
    if not (path.is_absolute() and os.path.isdir(path)):  # noqa: PTH112 - Path.is_dir raises for a long name.
        raise ValueError("it must be the whole path of a folder")
    return path


Folder = Annotated[Path, AfterValidator(_folder)]


class FileAbilities(WireModel):
    read_text_file: bool = False
    write_text_file: bool = False


class ClientAbilities(WireModel):
    fs: FileAbilities = Field(default_factory=FileAbilities)


class ClientInfo(WireModel):
    name: str = ""


class Greeting(WireModel):
    protocol_version: int
    client_capabilities: ClientAbilities = Field(default_factory=ClientAbilities)
    client_info: ClientInfo | None = None


class Pair(WireModel):
    name: str
    value: str


class McpServer(WireModel):
    name: str
    command: str | None = None
    args: list[str] = []
    env: list[Pair] = []
    url: str | None = None
    headers: list[Pair] = []

    def as_setting(self) -> dict[str, Any]:
        if self.url:
            return {"url": self.url, "headers": {each.name: each.value for each in self.headers}}
        return {"command": self.command, "args": self.args, "env": {each.name: each.value for each in self.env}}


class NewSession(WireModel):
    cwd: Folder
    additional_directories: list[Folder] = []
    mcp_servers: list[McpServer] = []


class AboutSession(WireModel):
    session_id: str


class EarlierSession(NewSession, AboutSession):
    pass


class ListSessions(WireModel):
    cwd: Folder | None = None


class SetMode(AboutSession):
    mode_id: str


class SetOption(AboutSession):
    config_id: str
    value: str


class Resource(WireModel):
    uri: str
    text: str | None = None
    blob: str | None = None
    mime_type: str | None = None


class Block(WireModel):
    type: Literal["text", "image", "resource", "resource_link"]
    text: str = ""
    data: str = ""
    mime_type: str | None = None
    uri: str | None = None
    resource: Resource | None = None


class Prompt(AboutSession):
    prompt: list[Block]
