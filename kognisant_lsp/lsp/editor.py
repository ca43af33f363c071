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
from kognisant_lsp.core.text.lines import Lines, clipped
from kognisant_lsp.core.text.positions import width
from kognisant_lsp.core.workspace import disk
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.file_draft import same_text
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.lsp.client import path_of
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.documents import Documents
from kognisant_lsp.lsp.protocol import LOOK_UP, Finding, LookedUp, LookUp, Position
from kognisant_lsp.lsp.renaming import renaming_of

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
        for _ in range(_RENAME_ATTEMPTS):
            await asyncio.sleep(max(0, self._documents.changed_at + _TYPING_PAUSE_SECONDS - time.monotonic()))
            if renaming := await self._rename_on_still_text(spot, old, new):
                return renaming
        raise Refusal("Nothing was renamed, as the files changed while the editor was answering: try again.")

    async def _rename_on_still_text(self, spot: Spot, old: str, new: str) -> Renaming | None:
        """None if a file changed meanwhile: there is then no telling which text the answer counts in."""
        held: dict[Path, list[Lines]] = {}
        started = time.time_ns()

        def note(path: Path) -> None:
            if buffer := self._buffers.get(path):
                held.setdefault(path, []).append(buffer.lines)

        def read(path: Path) -> Lines | None:
            lines, signature = self._buffers.read(path), disk.signature(path)
            was_saved = not self._buffers.get(path) and signature and started <= signature[0] <= time.time_ns()
            if was_saved or not all(same_text(lines, each) for each in held.get(path, ())):
                raise _Changed
            return lines

        def checked(answer: LookedUp) -> Renaming:
            if not "".join((read(spot.path) or ())[spot.line : spot.line + 1]).startswith(spot.before + old):
                raise _Changed
            try:
                return renaming_of(answer, old, new, self._folders, read)
            except Refusal as refusal:
                raise Refusal(f"The language server's rename was not used: {str(refusal).rstrip('.')}.") from refusal

        for path in self._buffers.paths():
            note(path)
        self._buffers.watchers.append(note)
        try:
            renaming = await asyncio.to_thread(checked, await self._ask("rename", spot.path, spot, new))
        except _Changed:
            return None
        finally:
            self._buffers.watchers.remove(note)
        if not renaming.texts and not renaming.moves:
            raise NothingThere(f"The language server cannot rename {old} there.")
        return renaming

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
        """None for what the model may not hear of. It may hear that a file outside the workspace exists."""
        try:
            spelled, path = path_of(uri), self._documents.path(uri)
            if not spelled or not path or is_secret(spelled) or is_secret(path):
                return None
            return self._folders.resolve(path) if self._folders.root_of(path) else path
        except (Refusal, ValueError):
            return None


class _Changed(Exception):
    pass
