"""Keeping up with the project's trust and its pipelines folder, and holding the project for this process."""

import asyncio

from kognisant_lsp.core.automation.admission import Admission
from kognisant_lsp.core.automation.errors import HeldElsewhere, Untrusted
from kognisant_lsp.core.automation.ledger import Ledger
from kognisant_lsp.core.automation.library import FOLDER, Library, Listing, list_files, load_library
from kognisant_lsp.core.automation.notices import notify
from kognisant_lsp.core.automation.reasoning import Reasoning
from kognisant_lsp.core.automation.reflexes import Reflexes
from kognisant_lsp.core.automation.run_host import RunServices
from kognisant_lsp.core.automation.runs import Runs
from kognisant_lsp.core.automation.tasks import Tasks
from kognisant_lsp.core.base.wording import counted


class Loader:
    """Keeps the loaded pipelines in step with the disk and with the project's trust."""

    def __init__(
        self, shared: RunServices, ledger: Ledger, runs: Runs, reflexes: Reflexes, reasoning: Reasoning, tasks: Tasks
    ) -> None:
        self._shared = shared
        self._services = shared.services
        self._ledger = ledger
        self._runs = runs
        self._reflexes = reflexes
        self._reasoning = reasoning
        self._tasks = tasks
        self.admission = Admission(shared.services, tasks)
        self._scanning = asyncio.Lock()
        self._was_trusted = self._has_ticked = self._has_told_of_trust = False
        self.is_active = False
        """Whether this process may run pipelines. Otherwise it only lists them."""
        self.should_scan = False
        """The folder may have changed, so the next tick looks."""

    async def on_tick(self, *, may_start_a_run: bool) -> None:
        """Refresh if there is a sign of a change. An idle tick reads nothing."""
        self._has_ticked = True
        if may_start_a_run:  # Another window may have taken the trust back.
            await asyncio.to_thread(self._services.reload_settings)
        is_waiting_for_project = bool(self._runs.library.listing) and not self._ledger.is_held
        awaits_approval = bool(self._runs.library.waiting)  # It may come from another process.
        if self.should_scan or is_waiting_for_project or awaits_approval or self._is_trusted != self._was_trusted:
            await self.refresh()

    async def before_reasoning(self) -> None:
        if self._runs.library.listing or self._has_told_of_trust:  # Another window may have changed the trust.
            await asyncio.to_thread(self._services.reload_settings)
        await self.refresh(claims=bool(self._reasoning.passed_checks))

    async def refresh(self, *, claims: bool = False) -> None:
        """Catch up with the project's trust and its pipelines, and take it if it has any and is free."""
        async with self._scanning:
            self.should_scan, self._was_trusted = False, self._is_trusted
            listing = await asyncio.to_thread(
                list_files, self._services.stores.project, self._services.reporter.warn_once
            )
            if not self._was_trusted:
                await self._ignore_project(has_pipelines=bool(listing))
                return
            if listing != self._runs.library.listing or self._runs.library.waiting:
                await self._load(listing)
            if (listing or claims) and not self._ledger.is_held:
                await (self._ledger.claim() if self.is_active else self._ledger.read())
            if self._ledger.is_held:
                self.admission.ask_about_next(self._runs.library, self._scan_now)

    def why_idle(self) -> Untrusted | HeldElsewhere | None:
        if not self._is_trusted:
            return Untrusted("Pipelines do not run until you trust this project, in the editor or with /trust.")
        if not self.is_active:
            return HeldElsewhere("Pipelines run only in an editor, or under kognisant-lsp serve.")
        if not self._ledger.is_held:
            return HeldElsewhere("Another process runs this project's pipelines; this one takes over when that ends.")
        return None

    async def require_project(self) -> None:
        await self.refresh(claims=True)
        if error := self.why_idle():
            raise error

    async def close(self) -> None:
        async with self._scanning:
            await self._let_go()

    @property
    def _is_trusted(self) -> bool:
        return self._services.loaded.settings.trusted

    async def _load(self, listing: Listing) -> None:
        library, may_run = self._runs.library, await self.admission.judge()
        if listing != library.listing or any(may_run(each.file) for each in library.waiting.values()):
            self._adopt(await asyncio.to_thread(load_library, self._services.stores.project, listing, may_run))

    def _scan_now(self) -> None:
        self._tasks.start(self.refresh())

    def _adopt(self, library: Library) -> None:
        earlier, self._runs.library = self._runs.library, library
        self._reflexes.follow(library)
        if self._has_ticked and self._is_trusted:
            self._reasoning.decide("scan", FOLDER, f"It changed, and holds {counted(len(library.loaded), 'pipeline')}.")
        told = {each.error for each in earlier.faults}
        for error in dict.fromkeys(each.error for each in library.faults if self.is_active):
            if error and error not in told:
                self._tasks.errors += 1
                notify(self._services, "warning", error)
        names = {each.name for each in library.reports()}
        state = self._ledger.state
        state.health = {name: health for name, health in state.health.items() if name in names}
        commands = self._shared.commands
        commands.refused = [each for each in commands.refused if each.pipeline in names]

    async def _ignore_project(self, *, has_pipelines: bool) -> None:
        await self._let_go()
        self._adopt(Library())
        if has_pipelines and self.is_active and not self._has_told_of_trust:
            self._has_told_of_trust = True
            notify(
                self._services,
                "warning",
                f"{FOLDER} is ignored until you trust this project, in the editor or with /trust.",
            )

    async def _let_go(self) -> None:
        self._runs.library = Library()  # Nothing can start from here on.
        await self._tasks.cancel()
        self._shared.drafter.reset()
        await self._runs.close()
        self._ledger.is_changed |= self._runs.executed > 0
        await self._ledger.release()
