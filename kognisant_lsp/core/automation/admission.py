"""Asking about pipeline files whose text the user has not approved."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from kognisant_lsp.core.automation.library import FOLDER, Library, is_pipeline_file
from kognisant_lsp.core.automation.notices import notify
from kognisant_lsp.core.automation.tasks import Tasks
from kognisant_lsp.core.base.errors import NobodyToAsk
from kognisant_lsp.core.permissions.actions import LoadPipelineFile
from kognisant_lsp.core.permissions.asker import Asker
from kognisant_lsp.core.permissions.pipeline_files import digest_of
from kognisant_lsp.core.permissions.rulings import Allow, Circumstances
from kognisant_lsp.core.permissions.table import decide
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.storage.files import warning_if_unsaved


class Admission:
    """Decides which pipeline files may run, and asks the user about the others."""

    def __init__(self, services: Services, tasks: Tasks) -> None:
        self._services = services
        self._tasks = tasks
        self._asked: set[str] = set()
        """Digests. A no holds until the process ends."""
        self._own_saves: dict[str, str] = {}
        self._asking: asyncio.Task[None] | None = None

    def note_save(self, path: Path, library: Library) -> None:
        """Approve a pipeline file saved in the editor, unless it builds on a text that awaits approval."""
        services = self._services
        is_in_folder = is_pipeline_file(path) and path.parent == services.folders.first / FOLDER
        buffer = services.buffers.get(path)
        if buffer and is_in_folder and services.loaded.settings.trusted and path.name not in library.waiting:
            self._own_saves[path.name] = digest_of("".join(buffer.lines))

    async def judge(self) -> Callable[[LoadPipelineFile], bool]:
        """Gives a test of whether a file may run, by what is stored now."""
        services, saved, self._own_saves = self._services, self._own_saves, {}
        with warning_if_unsaved(services.reporter.warn_once):
            if saved:
                await asyncio.to_thread(services.stores.permits.add, "pipelines", *saved.values())
        given = Circumstances(
            services.loaded.settings, permits=await asyncio.to_thread(services.stores.permits.everything)
        )
        return lambda file: isinstance(decide(file, given), Allow)

    def ask_about_next(self, library: Library, on_answer: Callable[[], None]) -> None:
        """Ask about the next unapproved file, one at a time. The tick goes on with the approved files meanwhile."""
        file = next((each.file for each in library.waiting.values() if each.file.digest not in self._asked), None)
        if file and (self._asking is None or self._asking.done()):
            self._asking = self._tasks.start(self._ask(file, on_answer))

    async def _ask(self, file: LoadPipelineFile, on_answer: Callable[[], None]) -> None:
        services = self._services
        asker = Asker(
            services.loaded.settings, services.stores.permits, services.host.approve, services.reporter.warn_once
        )
        try:
            if not await asker.allows(file):
                services.reporter.log(f"{FOLDER}/{file.name} does not run; /jobs approve asks again.")
        except NobodyToAsk:
            how = 'To read and approve it: kognisant-lsp run "/jobs approve"'
            notify(services, "warning", f"{FOLDER}/{file.name} is new or changed, so it does not run. {how}")
        self._asked.add(file.digest)
        on_answer()
