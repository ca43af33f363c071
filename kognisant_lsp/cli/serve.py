"""`serve`: the tick cycle, the HTTP API and the inspector for the current folder, with no editor."""

import asyncio
import signal
from pathlib import Path

from kognisant_lsp.cli import exit_status
from kognisant_lsp.cli.terminal import Terminal
from kognisant_lsp.core.base.errors import NobodyToAsk, Refusal, UsageError
from kognisant_lsp.core.base.events import Event, NoticeEvent, ProposalEvent
from kognisant_lsp.core.base.host import Approval, Decision, Host
from kognisant_lsp.core.base.operations import Operation
from kognisant_lsp.core.facade.editor_text import Folders
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.web.server import WebServer

_TRUSTED = "This project is trusted, so its approved pipelines run. What they draft waits, and is never applied."
_UNTRUSTED = "This project is not trusted, so no pipeline runs. To trust it: kognisant-lsp run /trust"


class _UnattendedDoor(Host):
    """The front door of a server that nobody watches: it asks nothing, and changes no file."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal

    def emit(self, event: Event) -> None:
        if isinstance(event, NoticeEvent):
            self._terminal.show(event)
        elif isinstance(event, ProposalEvent):
            self._terminal.line(
                f"A proposal waits ({event.proposal.line}). The next editor that opens this project offers it, "
                f"and this prints its patch: kognisant-lsp run /sessions --session {event.proposal.session_id}"
            )

    async def approve(self, approval: Approval) -> Decision:
        raise NobodyToAsk(f'Nobody is there to answer "{approval.title}"; allow it from an editor, or in the settings.')

    async def apply(self, operation: Operation) -> None:
        raise Refusal("kognisant-lsp serve changes no file.")


async def serve_http(port: int) -> int:
    if not 0 <= port <= 65535:
        raise UsageError("--port takes a number from 1 to 65535, or 0 for any free port.")
    loop, ended, terminal = asyncio.get_running_loop(), asyncio.Event(), Terminal()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(ended.set))
    runtime = Runtime(_UnattendedDoor(terminal), Folders([Path.cwd()]))
    try:
        await runtime.configure("a flag", {})
        server = WebServer(runtime, port)  # First, so that nothing has run if the port is taken.
        runtime.closers.append(server.close)
        await runtime.pipelines.start()
        terminal.line(_TRUSTED if runtime.settings.trusted else _UNTRUSTED)
        terminal.line(f"{server.token.advice} Ctrl-C stops the server.", "dim")
        print(server.page_address, flush=True)
        await ended.wait()
    finally:
        await runtime.close()
    return exit_status.COMPLETED
