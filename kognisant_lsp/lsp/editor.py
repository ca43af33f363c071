"""The user's other language servers, asked through the plugin with `kognisant/lookUp`."""

import asyncio
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from kognisant_lsp.core.base.editor import Ability, Diagnosis, Editor, NothingThere, Place, Problem, Renaming, Spot
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.facade import editor_text
from kognisant_lsp.core.facade import renaming as renames
from kognisant_lsp.core.facade.editor_text import Buffers, Folders, Lines, clipped, width
from kognisant_lsp.lsp.client import path_of
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.documents import Documents
from kognisant_lsp.lsp.protocol import LOOK_UP, Finding, LookedUp, LookUp, Position, TextEdit

PATIENCE_SECONDS = 30.0
# Editors hold typing back from their language servers for a moment.
_TYPING_PAUSE_SECONDS = 0.3
_RENAME_ATTEMPTS = 2
_MOST_REASON_CHARACTERS = 200
_STALLED = "The language server did not answer in time: use search and edit_file."


def editor_of(connection: Connection, documents: Documents, buffers: Buffers, folders: Folders) -> Editor | None:
    return PluginEditor(connection, documents, buffers, folders) if documents.client.abilities else None


class PluginEditor:
    def __init__(self, connection: Connection, documents: Documents, buffers: Buffers, folders: Folders) -> None:
        self._connection = connection
        self._documents = documents
        self._buffers = buffers
        self._folders = folders
        self.abilities = documents.client.abilities

    def text(self, path: Path) -> Lines | None:
        return self._buffers.read(path)

    async def diagnostics(self, path: Path | None) -> Diagnosis:
        return await asyncio.to_thread(self._diagnosis, await self._ask("diagnostics", path))

    async def places(self, ability: Literal["definition", "references"], spot: Spot) -> list[Place]:
        return await asyncio.to_thread(self._places, (await self._ask(ability, spot.path, spot)).findings)

    async def symbols(self, path: Path) -> list[Place]:
        return await asyncio.to_thread(self._places, (await self._ask("symbols", path)).findings)

    async def rename(self, spot: Spot, old: str, new: str) -> Renaming:
        async def ask() -> renames.WorkspaceEdit:
            return await asyncio.to_thread(_workspace_edit, await self._ask("rename", spot.path, spot, new))

        for _ in range(_RENAME_ATTEMPTS):
            await asyncio.sleep(max(0, self._documents.changed_at + _TYPING_PAUSE_SECONDS - time.monotonic()))
            if renaming := await renames.rename_on_still_text(ask, spot, old, new, self._buffers, self._folders):
                return renaming
        raise Refusal("Nothing was renamed, as the files changed while the editor was answering: try again.")

    async def _ask(
        self, ability: Ability, path: Path | None, spot: Spot | None = None, new_name: str | None = None
    ) -> LookedUp:
        buffer = self._buffers.get(path) if path else None
        uri = buffer.uri if buffer else self._folders.uri(path) if path else None
        at = Position(line=spot.line, character=width(spot.before, self._documents.client.encoding)) if spot else None
        question = LookUp(ability=ability, uri=uri, position=at, new_name=new_name)
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                # Shielded, since pygls takes a late answer to a cancelled request for an error.
                reply = await asyncio.shield(self._connection.ask(LOOK_UP, question.to_wire()))
            answer = await asyncio.to_thread(LookedUp.model_validate, reply)
        except TimeoutError as error:
            raise Refusal(_STALLED) from error
        except ValidationError as error:
            raise Refusal("The editor's answer could not be read: use search and edit_file.") from error
        if answer.outcome == "timedOut":
            raise Refusal(_STALLED)
        if answer.outcome == "noServer":
            name = self._folders.name(path) if path else "the project"
            raise Refusal(f"No language server offers {ability} for {name}: use search and edit_file.")
        if answer.outcome == "declined":
            raise NothingThere(f"The language server says: {clipped(one_line(answer.reason), _MOST_REASON_CHARACTERS)}")
        return answer

    def _places(self, findings: Iterable[Finding]) -> list[Place]:
        shown = cache(self._shown_path)
        return sorted({Place(path, each.line) for each in findings if (path := shown(each.uri))})

    def _diagnosis(self, answer: LookedUp) -> Diagnosis:
        shown = cache(self._shown_path)
        problems = {
            Problem(path, each.line, each.severity, each.message, each.code)
            for each in answer.diagnostics
            if (path := shown(each.uri)) and self._folders.root_of(path)
        }
        return Diagnosis(sorted(problems), frozenset(filter(None, map(shown, answer.checked))))

    def _shown_path(self, uri: str) -> Path | None:
        """Give the file behind a URI, or None if the model may not hear of it."""
        try:
            spelled, path = path_of(uri), self._documents.path(uri)
            return renames.path_for_the_model(spelled, path, self._folders) if spelled and path else None
        except (Refusal, ValueError):
            return None


def _workspace_edit(answer: LookedUp) -> renames.WorkspaceEdit:
    def path(uri: str | None) -> Path | None:
        try:
            return path_of(uri or "")
        except ValueError:
            return None

    def edit(each: TextEdit) -> renames.RangeEdit:
        start, end = (editor_text.Position(at.line, at.character) for at in (each.range.start, each.range.end))
        return renames.RangeEdit(start, end, each.new_text)

    steps = [
        renames.WorkspaceStep(step.kind, path(step.uri), [*map(edit, step.edits)], path(step.new_uri))
        for step in answer.steps
    ]
    return renames.WorkspaceEdit(steps, answer.encoding)
