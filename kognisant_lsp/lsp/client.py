"""What is known of the editor at the other end."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lsprotocol import types

from kognisant_lsp.core.facade.editor_text import Encoding

_ENCODINGS: tuple[Encoding, ...] = ("utf-8", "utf-16", "utf-32")
_DRIVE = re.compile(r"^/+([a-z]:)(?:[/\\]|$)", re.IGNORECASE)


def path_of(uri: str) -> Path | None:
    """Give the path of a URI, or None for a buffer that is no local file."""
    name = file_name_in(uri, has_drives=sys.platform == "win32")
    return Path(name) if name else None


def file_name_in(uri: str, *, has_drives: bool) -> str | None:
    """Give the file name in a `file:` URI.

    `url2pathname` will not do: up to Python 3.11 it misses VS Code's `c%3A`, and from 3.14 it raises for a host.
    """
    parts = urlsplit(uri)
    if parts.scheme != "file" or not parts.path.strip("/") or "%00" in parts.path:
        return None
    host = f"//{parts.netloc}" if parts.netloc.lower() not in ("", "localhost") else ""
    name = unquote(host + parts.path)
    return _DRIVE.sub(r"\1/", name) if has_drives else name


@dataclass(frozen=True)
class Client:
    name: str
    encoding: Encoding
    has_plugin: bool
    shows_progress: bool
    takes_versioned_edits: bool
    file_operations: frozenset[str]
    abilities: frozenset[str] = frozenset()
    """What its plugin can ask the other language servers."""
    saves: bool = False

    @classmethod
    def of(cls, params: types.InitializeParams) -> "Client":
        capabilities = params.capabilities
        offered = (capabilities.general and capabilities.general.position_encodings) or ()
        edits = capabilities.workspace.workspace_edit if capabilities.workspace else None
        operations = frozenset(kind.value for kind in (edits and edits.resource_operations) or ())
        experimental = capabilities.experimental
        plugin = experimental.get("kognisant") if isinstance(experimental, dict) else None
        abilities = plugin.get("editor") if isinstance(plugin, dict) else None
        return cls(
            name=params.client_info.name.lower() if params.client_info else "",
            encoding=next((known for wanted in offered for known in _ENCODINGS if known == wanted), "utf-16"),
            has_plugin=bool(plugin),
            shows_progress=bool(capabilities.window and capabilities.window.work_done_progress),
            # Neovim takes them without saying so, but file operations, which it does announce, imply them.
            takes_versioned_edits=bool(operations or (edits and edits.document_changes)),
            file_operations=operations,
            abilities=frozenset(map(str, abilities if isinstance(abilities, list) else ())),
            saves=isinstance(plugin, dict) and plugin.get("saves") is True,
        )

    @property
    def is_neovim(self) -> bool:
        return self.name == "neovim"

    @property
    def is_helix(self) -> bool:
        return self.name == "helix"

    @property
    def is_eglot(self) -> bool:
        return self.name == "eglot"

    @property
    def hides_some_buffers(self) -> bool:
        """Whether it tells a server only of the buffers in its languages, so that any file may be open unsaved."""
        return self.is_helix or self.is_eglot

    @property
    def breaks_at_lone_cr(self) -> bool:
        """Whether a lone CR ends a line, as LSP says. Some editors keep it inside one, and count positions so."""
        return not (self.is_neovim or self.is_helix or self.is_eglot)
