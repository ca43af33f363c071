"""What outlives the process, and the lock that makes one process the project's. Both are in the home folder."""

import asyncio
from collections.abc import Callable

from pydantic import Field

from kognisant_lsp.core.services import Services
from kognisant_lsp.core.storage.files import StorageError, read_json, saving, update_json, warning_if_unsaved
from kognisant_lsp.core.storage.records import Amount, Count, Record
from kognisant_lsp.core.storage.trust import project_digest

VERSION = 1
FAILURES_FOR_QUARANTINE = 3


class Health(Record):
    """How a pipeline's runs have gone."""

    digest: str = ""
    """Of the source that it speaks of."""
    runs: Count = 0
    failures: Count = 0
    consecutive_failures: Count = 0
    was_announced: bool = False
    """The `quarantine` decision has been made."""
    last_error: str | None = None
    last_run: str | None = None
    last_seconds: Amount | None = None

    @property
    def is_quarantined(self) -> bool:
        """Whether it may not run.

        That holds from the third failure on, so that no fourth run slips in before the decision.
        """
        return self.consecutive_failures >= FAILURES_FOR_QUARANTINE

    def forgive(self) -> None:
        self.consecutive_failures, self.was_announced = 0, False


class Drafted(Record):
    """A task that the agent has worked on."""

    pipeline: str = ""
    fingerprint: str = ""
    command: str | None = None
    """The one whose failure led to it."""
    proposal_id: str | None = None
    """For as long as that waits as it was drafted."""


class State(Record):
    """What the engine stores for a project."""

    health: dict[str, Health] = Field(default_factory=dict)
    drafted: list[Drafted] = Field(default_factory=list)
    passed_checks: dict[str, Count] = Field(default_factory=dict)


class Ledger:
    """The engine's stored state, and the lock on the project."""

    def __init__(self, services: Services) -> None:
        self._path = services.home / "automation" / f"{project_digest(services.stores.project.root)}.json"
        self._warn = services.reporter.warn_once
        self._release: Callable[[], None] | None = None
        self._saving = asyncio.Lock()
        self.state = State.model_construct()
        self.is_changed = False

    @property
    def is_held(self) -> bool:
        return self._release is not None

    async def claim(self) -> None:
        """Take the project if it is free, and read what its last holder left. The system frees it if we die."""
        release, self.state = await asyncio.to_thread(lambda: (self._lock(), self._read()))
        self._release = release

    async def release(self) -> None:
        await self.save()
        if release := self._release:
            self._release = None
            release()

    async def save(self) -> None:
        async with self._saving:
            if not (self.is_changed and self.is_held):
                return
            document, self.is_changed = self.state.model_dump(), False
            with warning_if_unsaved(self._warn):
                await asyncio.to_thread(
                    update_json, self._path, lambda _: document, self._warn, version=VERSION, is_sound=State.is_sound
                )

    async def read(self) -> None:
        """Read the stored state, for a process that does not hold the project."""
        self.state = await asyncio.to_thread(self._read)

    def _read(self) -> State:
        return State.read(read_json(self._path, self._warn, is_sound=State.is_sound))

    def _lock(self) -> Callable[[], None] | None:
        import filelock

        path = self._path.with_suffix(".lock")
        lock = filelock.FileLock(path, thread_local=False)
        try:
            with saving(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                try:
                    lock.acquire(blocking=False)
                except filelock.Timeout:
                    return None
        except StorageError as error:
            self._warn(f"No pipeline runs, since {error}")
            return None
        return lock.release
