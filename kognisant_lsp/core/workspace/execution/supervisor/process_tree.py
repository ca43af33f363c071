"""All the processes that a command has started: measuring them, and ending them."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

_PR_SET_CHILD_SUBREAPER = 36
_THREADS_FOR_EACH_PROCESS = 16
_FEWEST_FREE_BYTES = 200_000_000
# A child that only copies the last output, as in `> >(tee log)`, ends just after its shell.
_GRACE_SECONDS, _GRACE_ROUNDS = 0.002, 50
_GIGABYTE = 1e9


def adopt_orphans() -> None:
    """Become the parent of every descendant that loses its own, so that no daemon slips out of the tree."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def limit_self(processes: int) -> None:
    """Set the kernel's own bounds, which children inherit. They hold between two looks at the tree."""
    if sys.platform != "linux":
        return
    import resource

    with contextlib.suppress(OSError, ValueError):
        # The kernel counts all of the user's threads, so the machine's present ones are added.
        with open("/proc/loadavg") as file:  # noqa: PTH123 - pathlib is slow to import.
            present = int(file.read().split()[3].partition("/")[2])
        resource.setrlimit(resource.RLIMIT_NPROC, (present + processes * _THREADS_FOR_EACH_PROCESS,) * 2)
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:  # noqa: PTH123
        file.write("1000")  # Short of memory, the kernel ends the command and not the editor.


class ProcessTree:
    """The descendants of this process. psutil is imported late, so that a short command never waits for it."""

    def __init__(self, leader: int) -> None:
        self._leader = leader
        self._seen: set[psutil.Process] = set()
        """Only Linux hands orphans to us, so elsewhere a process is known from an earlier look."""
        self._free_at_first: int | None = None

    def passed_limit(self, processes: int, memory_bytes: int | None, folder: str) -> str | None:
        """Say which limit the command has passed, if any. `folder` is where its writes go."""
        import psutil

        alive = self._alive()
        if len(alive) > processes:
            return f"had over {processes:,} processes at once (sandbox_processes)"
        memory_bytes = memory_bytes or psutil.virtual_memory().total // 2
        # The cheap measure counts a shared page once for each process.
        if all(sum(_memory(alive, is_exact=is_exact)) > memory_bytes for is_exact in (False, True)):
            return f"used over {memory_bytes / _GIGABYTE:.3g} GB of memory (sandbox_memory_gb)"
        free = psutil.disk_usage(folder).free
        self._free_at_first = self._free_at_first or free
        return "was about to fill the disk" if free < min(_FEWEST_FREE_BYTES, self._free_at_first // 2) else None

    def left_running(self) -> list[str]:
        """Name the programs that outlive the command's shell."""
        for _ in range(_GRACE_ROUNDS):
            if not self._may_have_members():
                return []
            time.sleep(_GRACE_SECONDS)
        import psutil

        names = set()
        for process in self._alive():
            with contextlib.suppress(psutil.Error):
                names.add(process.name())
        return sorted(names - {"bwrap"}) or ["a process"]

    def end(self) -> None:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._leader, signal.SIGKILL)
        if sys.platform != "win32" and not self._may_have_members():
            return
        import psutil

        for _ in range(_GRACE_ROUNDS):  # One may fork between the look and the kill.
            if not (alive := self._alive()):
                return
            for process in alive:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            time.sleep(_GRACE_SECONDS)

    def _may_have_members(self) -> bool:
        if sys.platform == "win32":
            return bool(self._alive())
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            return True
        with contextlib.suppress(OSError):
            os.killpg(self._leader, 0)
            return True
        return bool(self._seen and self._alive())

    def _alive(self) -> "set[psutil.Process]":
        import psutil

        alive = set()
        for process in self._seen.union(psutil.Process().children(recursive=True)):
            with contextlib.suppress(psutil.Error, ChildProcessError):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    alive.add(process)
                elif sys.platform == "linux" and process.pid != self._leader:
                    os.waitpid(process.pid, os.WNOHANG)  # An adopted one, which a script may be waiting to see gone.
        self._seen = alive
        return alive


def _memory(processes: "set[psutil.Process]", *, is_exact: bool) -> Iterator[int]:
    import psutil

    for process in processes:
        with contextlib.suppress(psutil.Error):
            usage = process.memory_full_info() if is_exact and sys.platform == "linux" else process.memory_info()
            yield getattr(usage, "pss", usage.rss)
