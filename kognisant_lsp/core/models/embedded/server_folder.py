"""The folder in which the windows that share one running server meet. All of it blocks on the disk.

A window holds a lock there for as long as it wants the server. The system frees that however the window ends.
"""

import contextlib
import json
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil
from filelock import BaseFileLock, FileLock, Timeout

from kognisant_lsp.core.base.files import write_whole

ProcessMark = tuple[int, float]
"""A process's id and the time at which it started, since an id alone may be reused."""


@dataclass(frozen=True)
class ServerRecord:
    """What the keeper says of the server that it has started."""

    address: str
    engine: str
    context_tokens: int
    server: ProcessMark
    keeper: ProcessMark

    @property
    def is_running(self) -> bool:
        return bool(living_process(self.server) and living_process(self.keeper))


def mark_of(process_id: int) -> ProcessMark:
    return process_id, psutil.Process(process_id).create_time()


def living_process(mark: ProcessMark) -> psutil.Process | None:
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(mark[0])
        # The system works the start time out from its clock, which may have been set since.
        if abs(process.create_time() - mark[1]) < 60 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


@dataclass(frozen=True)
class ServerFolder:
    path: Path

    @property
    def key_file(self) -> Path:
        return self.path / "key"

    @property
    def keeper_lock(self) -> BaseFileLock:
        return FileLock(self.path / "keeper.lock")

    def record(self) -> ServerRecord | None:
        try:
            return ServerRecord(**json.loads((self.path / "server.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def running(self) -> ServerRecord | None:
        return record if (record := self.record()) and record.is_running else None

    def publish(self, record: ServerRecord) -> None:
        write_whole(self.path / "server.json", json.dumps(asdict(record)).encode(), private=True)

    def withdraw(self) -> None:
        (self.path / "server.json").unlink(missing_ok=True)

    def join(self) -> BaseFileLock:
        """Give a lock that keeps the server running until it is released."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self.path / f"{secrets.token_hex(8)}.window", thread_local=False)
        with self._roll_call():
            lock.acquire()
        return lock

    def is_wanted(self) -> bool:
        """Whether any window holds its lock. Those of windows that have gone are removed."""
        try:
            with self._roll_call():
                for path in self.path.glob("*.window"):
                    FileLock(path, timeout=0).acquire().lock.release()
                    path.unlink(missing_ok=True)
        except Timeout:
            return True
        except OSError:  # The folder was deleted.
            return False
        return False

    def _roll_call(self) -> BaseFileLock:
        """Held so that a lock which is being taken is not removed as an abandoned one."""
        return FileLock(self.path / "roll_call.lock")
