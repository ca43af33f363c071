"""The one gate that all text passes on its way to a model or into storage."""

import contextlib
import os
import stat
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.messages import ChatRequest, Message, ToolSchema
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.permissions.secret_masks import MASK, SecretMasks
from kognisant_lsp.core.permissions.secret_shapes import prints_secrets_file, without_likely_keys
from kognisant_lsp.core.permissions.secret_values import (
    SecretValues,
    is_placeholder,
    values_in_environment,
    values_in_file,
)
from kognisant_lsp.core.storage.files import with_texts_changed
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.secrets_index import SecretsIndex

Recipient = tuple[str, str, str]
"""A session's id, and the address and name of a model."""

STAND_IN = "[key]"
"""For a secret in text that is never turned back."""
_MOST_FILE_BYTES = 1_000_000
_MOST_NOTE_CHARACTERS = 2000
_SHORTEST_MODEL_KEY = 8


class SecretsGate:
    """Learns the user's secrets, and masks them in text that goes to a model or into storage."""

    def __init__(self, folders: Folders, buffers: Buffers, home: Path, salt: Callable[[], bytes]) -> None:
        self.index = SecretsIndex()
        self.masks = SecretMasks(salt)
        self._folders = folders
        self._buffers = buffers
        self._terminal_pool = home / "models_pool.json"
        self._refreshing = threading.Lock()
        self._must_search = True
        self._files: list[Path] = []
        self._read_stamps: dict[Path, object] = {}
        self._read_buffers: dict[Path, object] = {}
        self._model_keys: set[str] = set()
        self._allowed: dict[Recipient, frozenset[str]] = {}

    def configure(self, environments: Iterable[Mapping[str, str]], model_keys: Iterable[str]) -> None:
        """Take the secrets that come with the settings."""
        self.learn_keys(model_keys)
        for values in map(values_in_environment, environments):
            self.masks.learn(values)

    def search_again(self) -> None:
        """Have the next `refresh` look for secrets files anew."""
        self._must_search = True

    def learn_keys(self, given: Iterable[str]) -> None:
        """Take keys and tokens that no model may be shown, whatever the user allows."""
        keys = {key for key in map(str.strip, given) if len(key) >= _SHORTEST_MODEL_KEY and not is_placeholder(key)}
        self._model_keys = self._model_keys | keys
        self.masks.learn(SecretValues(keys))

    def refresh(self) -> None:
        """Learn the values of the secrets files that have changed, saved or not. It blocks on the disk."""
        with self._refreshing:
            if self._must_search:
                self._must_search = False
                self._files = [*self._search()]
            for path in (*self._files, self._terminal_pool):
                self._learn_from_disk(path)
            for path in filter(is_secret, self._buffers.paths()):
                if (buffer := self._buffers.get(path)) and self._read_buffers.get(path) is not buffer:
                    self._read_buffers[path] = buffer
                    self.masks.learn(values_in_file("".join(buffer.lines)[:_MOST_FILE_BYTES]))

    def allow(self, recipient: Recipient, text: str) -> None:
        """Record that the user lets this model read a secrets file, whose text this is.

        Models' keys stay masked even so.
        """
        values = self.masks.learn_whole_file(text)
        keyless = {value for value in values if not any(key in value for key in self._model_keys)}
        self._allowed[recipient] = self._allowed.get(recipient, frozenset()) | keyless

    def for_model(self, request: ChatRequest, recipient: Recipient) -> ChatRequest:
        """The request as that model may have it. It blocks on the disk."""
        self.refresh()
        self.learn_from_commands(request.messages)
        shown = self._allowed.get(recipient, frozenset())

        def masked(text: str) -> str:
            return self.masks.masked(text, shown)

        def masked_message(message: Message) -> Message:
            calls = tuple(replace(call, arguments=with_texts_changed(call.arguments, masked)) for call in message.calls)
            content = masked(message.content)
            is_same = content == message.content and calls == message.calls
            return message if is_same else replace(message.with_content(content), calls=calls)

        def masked_tool(tool: ToolSchema) -> ToolSchema:
            description = masked(tool.description)
            return tool if description == tool.description else replace(tool, description=description)

        messages, tools = [*map(masked_message, request.messages)], [*map(masked_tool, request.tools)]
        return replace(request, messages=messages, tools=tools)

    def for_storage(self, text: str) -> str:
        """`text` with every secret masked, whatever the user has allowed. It may block on the disk."""
        if self._must_search:
            self.refresh()
        return self.masks.masked(text)

    def for_note(self, text: str, limit: int) -> str:
        """The start of `text` on one line, also without what only looks like a key. It may block on the disk."""
        line = MASK.sub(STAND_IN, one_line(self.for_storage(text)))
        return clipped(without_likely_keys(line[:_MOST_NOTE_CHARACTERS], STAND_IN), limit)

    def learn_from_commands(self, messages: Sequence[Message]) -> None:
        """Learn the values in the old versions of secrets files that git has printed."""
        printing: set[str] = set()
        for message in messages:
            if message.calls:
                commands = {call.id: str(call.arguments.get("command", "")) for call in message.calls}
                printing = {call_id for call_id, command in commands.items() if prints_secrets_file(command)}
            elif message.call_id in printing:
                self.masks.learn(values_in_file(message.content))

    def _search(self) -> Iterator[Path]:
        for root in self._folders.roots:
            for path in self.index.find_with_outside_targets(root):
                yield path
                yield from (Path(folder, name) for folder, _, names in os.walk(path) for name in names)

    def _learn_from_disk(self, path: Path) -> None:
        with contextlib.suppress(OSError):
            status = path.stat()
            stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size
            if stat.S_ISREG(status.st_mode) and self._read_stamps.get(path) != stamp:
                with path.open("rb") as file:
                    text = _decoded(file.read(_MOST_FILE_BYTES))
                self.masks.learn(values_in_file(text, named_only=path == self._terminal_pool))
                self._read_stamps[path] = stamp


def _decoded(data: bytes) -> str:
    """A file's text, or nothing for a binary file. PowerShell writes UTF-16."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", errors="replace")
    return "" if b"\0" in data else data.decode("utf-8-sig", errors="replace")
