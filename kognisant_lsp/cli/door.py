"""The core's front door for a terminal and the disk."""

import asyncio
import json
import os
import sys
import threading
from concurrent.futures import Future
from typing import Any

from kognisant_lsp.cli.terminal import Terminal
from kognisant_lsp.core.base.errors import NobodyToAsk
from kognisant_lsp.core.base.events import Event
from kognisant_lsp.core.base.host import Approval, Decision, Host
from kognisant_lsp.core.base.operations import Operation
from kognisant_lsp.core.facade.disk_changes import write_change
from kognisant_lsp.core.runtime import asks_to_download

_DECISIONS: dict[str, Decision] = {"y": "once", "yes": "once", "a": "always", "always": "always"}


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record), flush=True)


class TerminalDoor(Host):
    def __init__(self, *, as_json: bool = False, may_download: bool = False) -> None:
        self.terminal = Terminal()
        self._as_json = as_json
        self._may_download = may_download

    def emit(self, event: Event) -> None:
        if self._as_json:
            print_json(event.to_wire())
        else:
            self.terminal.show(event)

    async def approve(self, approval: Approval) -> Decision:
        with self.terminal.workers.held():
            return await self._ask(approval)

    async def apply(self, operation: Operation) -> None:
        await asyncio.to_thread(write_change, operation)

    async def _ask(self, approval: Approval) -> Decision:
        is_download = asks_to_download(approval)
        self.terminal.line(approval.detail.rstrip("\n"))
        if is_download and self._may_download:
            self.terminal.line("Yes (--download).", "dim")
            return "once"
        if not sys.stdin.isatty():
            how = "run it in a terminal" + (", or add --download" if is_download else "")
            raise NobodyToAsk(f'Nobody is there to answer "{approval.title}"; {how}.')
        if approval.accept:  # It takes a whole word, so that no habit of typing y or a can accept anything.
            choices = f'Type "accept" to {approval.accept.lower()}, or press Enter to run without.'
            self.terminal.line(f"{approval.title} {choices}", "bold")
            return "accept" if (await _read_line()).strip().lower() == "accept" else "deny"
        always = f", [a]lways allow {approval.always}" if approval.always else ""
        self.terminal.line(f"{approval.title} [y]es, [N]o{always}", "bold")
        return _DECISIONS.get((await _read_line()).strip().lower(), "deny")


async def _read_line() -> str:
    """Read a line on a thread that nothing waits for, so that Ctrl-C need not be followed by Enter."""
    line: Future[bytes] = Future()
    line.set_running_or_notify_cancel()
    threading.Thread(target=lambda: line.set_result(os.read(sys.stdin.fileno(), 200)), daemon=True).start()
    return (await asyncio.wrap_future(line)).decode(errors="replace")
